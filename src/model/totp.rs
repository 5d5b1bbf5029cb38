//! The step that makes a one-time code, and the secrets that it takes.

use std::collections::HashMap;

use totp_rs::{Algorithm, Builder, Secret, Totp};
use url::Url;

use super::template::Template;

#[derive(Debug)]
pub struct TotpStep {
    pub secret: Template,
    pub save: String,
}

/// Takes a secret or an `otpauth://` address, as apps show them. An error never quotes it.
pub fn generator(shown: &str) -> Result<Totp, &'static str> {
    let Some(address) = Url::parse(shown.trim()).ok().filter(|address| address.scheme() == "otpauth") else {
        return Ok(Builder::new().with_secret(secret(shown)?).build_noncompliant());
    };
    if !address.host_str().is_some_and(|kind| kind.eq_ignore_ascii_case("totp")) {
        return Err("its address does not start with `otpauth://totp/`");
    }
    // The crate's own reader refuses what authenticators take, such as lower case, or two spellings of the issuer.
    let query: HashMap<_, _> = address.query_pairs().collect();
    let given = |name: &str, usual| query.get(name).map_or(usual, |value| &**value);
    let algorithm = match &*given("algorithm", "SHA1").to_uppercase() {
        "SHA1" => Algorithm::SHA1,
        "SHA256" => Algorithm::SHA256,
        "SHA512" => Algorithm::SHA512,
        _ => return Err("its `algorithm` is not SHA1, SHA256 or SHA512"),
    };
    let digits = given("digits", "6").parse().ok().filter(|digits| (6..=8).contains(digits));
    let period = given("period", "30").parse().ok().filter(|seconds| (1..=86_400).contains(seconds));
    Ok(Builder::new()
        .with_secret(secret(given("secret", ""))?)
        .with_algorithm(algorithm)
        .with_digits(digits.ok_or("its `digits` is not 6, 7 or 8")?)
        .with_step_duration(period.ok_or("its `period` is not a number of seconds, up to a day")?)
        .build_noncompliant())
}

fn secret(shown: &str) -> Result<Secret, &'static str> {
    let letters: String = shown.chars().filter(|c| !c.is_whitespace() && !matches!(c, '-' | '=')).collect();
    let secret = Secret::try_from_base32(letters.to_uppercase());
    let secret = secret.map_err(|_| "it has characters other than the letters and the digits 2 to 7")?;
    if secret.as_bytes().is_empty() { Err("it is empty") } else { Ok(secret) }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The vectors are those of RFC 6238.
    #[test]
    fn a_secret_is_read_however_it_is_shown() {
        let key = "GEZDGNBVGY3TQOJQ".repeat(2);
        let long_key = "GEZDGNBVGY3TQOJQ".repeat(3) + "GEZA====";
        for (shown, code) in [
            (key.clone(), "287082"),
            ("gezd gnbv gy3t qojq\u{a0}gezd-gnbv-gy3t-qojq\n".into(), "287082"),
            (format!("otpauth://totp/A%20B:ann?secret={}&issuer=AB&digits=8", key.to_lowercase()), "94287082"),
            (format!("otpauth://totp/ann?secret={long_key}&algorithm=sha256&digits=8"), "46119246"),
            (format!("otpauth://totp/ann?secret={key}&period=60"), "755224"),
        ] {
            assert_eq!(generator(&shown).unwrap().generate(59).to_string(), code, "{shown}");
        }
        for (shown, why) in [
            ("Key: ABCD", "characters other than"),
            ("otpauth://totp/ann", "empty"),
            ("otpauth://hotp/ann?secret=ABCD", "otpauth://totp/"),
            ("otpauth://totp/ann?secret=ABCD&period=0", "period"),
        ] {
            assert!(generator(shown).err().unwrap().contains(why), "{shown}");
        }
    }
}

//! A name and a password, for HTTP's basic authentication.

use base64::Engine;
use base64::engine::general_purpose::STANDARD as BASE64;
use reqwest::header::HeaderValue;

use crate::sys::secrets;

#[derive(Clone, PartialEq)]
pub struct Credentials {
    pub user: String,
    pub password: String,
}

impl Credentials {
    /// From `"user:password"`.
    pub fn new(written: &str) -> Self {
        let (user, password) = written.split_once(':').unwrap_or((written, ""));
        secrets::hide_if_secret_within(&format!("{user}:{password}"));
        Self { user: user.to_owned(), password: password.to_owned() }
    }

    /// For `Authorization`.
    pub fn header(&self) -> HeaderValue {
        let encoded = BASE64.encode(format!("{}:{}", self.user, self.password));
        HeaderValue::try_from(format!("Basic {encoded}")).expect("base64 is ASCII")
    }
}

//! One-time codes and days.

use super::{all_fail, all_pass, app, features};

/// Says whether its argument is the code of the bytes `Hello!\xde\xad\xbe\xef`, now or a moment ago.
const CHECK_CODE: &str = r#"const at = (time) => {
  const counter = Buffer.alloc(8);
  counter.writeUInt32BE(Math.floor(time / 30000), 4);
  const hash = require("crypto").createHmac("sha1", Buffer.from("48656c6c6f21deadbeef", "hex")).update(counter).digest();
  return String((hash.readUInt32BE(hash[19] & 15) & 0x7fffffff) % 1e6).padStart(6, "0");
};
console.log([at(Date.now()), at(Date.now() - 30000)].includes(process.argv[2]) ? "right" : "wrong");"#;

#[test]
fn a_one_time_code_is_the_one_that_the_app_expects() {
    let steps = "{ run = 'echo jbsw y3dp ehpk 3pxp', save = 'secret' }, { totp = '{{secret}}', save = 'code' },
        { run = 'node check.js {{code}}', stdout = 'right' }";
    app(&features([steps])).write("check.js", CHECK_CODE).verify(&[]).exits(0);
    all_fail("", &[(&steps.replace("jbsw", "key: jbsw"), "`totp` was given no secret")]);
    app(&features(["{ totp = '0189', save = 'code' }"])).verify(&[]).exits(2).says("not a TOTP secret");
    app(&features(["{ totp = 'JBSWY3DP' }"])).verify(&[]).exits(2).says("`save` is missing");
}

#[test]
fn days_are_counted_from_today() {
    let between = "node -p '(new Date(process.argv[2]) - new Date(process.argv[1])) / 864e5'";
    all_pass(
        "",
        &[
            &format!("{{ run = \"{between} {{{{today-1}}}} {{{{today+40}}}}\", stdout = {{ equals = '41' }} }}"),
            "{ run = 'echo own', save = 'today' }, { run = 'cat', stdin = '{{today}} {{a+b}}', stdout = 'own {{a+b}}' }",
        ],
    );
    app(&features(["{ run = 'app {{today+3d}}' }"])).verify(&[]).exits(2).says("unknown variable `today+3d`");
}

#[test]
fn today_is_that_of_the_time_zone() {
    // One of the two always differs from UTC.
    for zone in ["AAA-14", "BBB+12"] {
        let steps = "{ run = 'date +%F', stdout = '{{today}}' }";
        app(&features([steps])).env("TZ", zone).verify(&[]).exits(0);
    }
}

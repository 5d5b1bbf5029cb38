//! Makes headless Chromium name itself as it does for a person.

use serde_json::{Value, json};

use crate::drivers::browser::socket::string;
use crate::drivers::browser::transport::with_a_head;

/// The parameters of `Network.setUserAgentOverride`, from what `/json/version` says.
pub fn override_for(version: &Value) -> Value {
    let product = string(&version["Browser"]);
    let full = product.rsplit('/').next().unwrap_or_default();
    let major = full.split('.').next().unwrap_or_default();
    // Without these, an override takes the client hints away, and that would tell too.
    let hints = json!({
        "brands": [{ "brand": "Chromium", "version": major }],
        "fullVersionList": [{ "brand": "Chromium", "version": full }],
        "platform": if cfg!(target_os = "macos") { "macOS" } else { "Linux" },
        "platformVersion": "",
        "architecture": "",
        "model": "",
        "mobile": false,
    });
    json!({ "userAgent": with_a_head(&string(&version["User-Agent"])), "userAgentMetadata": hints })
}

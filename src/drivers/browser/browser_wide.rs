//! What Firefox can only set for a whole browser, so that paths that differ in it need browsers of their own.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::{Context, Result};
use fantoccini::Client;
use fantoccini::wd::WebDriverCompatibleCommand;
use reqwest::Method;
use serde_json::{Value, json};
use url::Url;

use super::session::Session;
use crate::manifest::settings::BrowserKind;
use crate::model::surroundings::{ColorScheme, Device};

#[derive(Clone, Copy, Default, PartialEq)]
pub struct BrowserWide {
    pub color_scheme: Option<ColorScheme>,
    pub has_passkeys: bool,
}

impl BrowserWide {
    pub fn of(device: &Device, kind: BrowserKind) -> Self {
        match kind {
            BrowserKind::Chromium => Self::default(),
            BrowserKind::Firefox => Self { color_scheme: device.color_scheme, has_passkeys: device.has_passkeys() },
        }
    }

    /// Two people with one authenticator would have each other's passkeys.
    pub fn may_use(self, session: &Rc<Session>) -> bool {
        session.wide == self && !(self.has_passkeys && Rc::strong_count(session) > 1)
    }

    pub fn add_preferences(self, preferences: &mut Value) {
        if let Some(scheme) = self.color_scheme {
            preferences["layout.css.prefers-color-scheme.content-override"] =
                u8::from(scheme == ColorScheme::Light).into();
        }
        if self.has_passkeys {
            preferences["security.webauth.webauthn_enable_softtoken"] = true.into();
            preferences["security.webauth.webauthn_enable_usbtoken"] = false.into();
        }
    }
}

/// The id of a session's virtual authenticator.
#[derive(Default)]
pub struct Authenticator(Cell<Option<String>>);

impl Authenticator {
    /// Puts an empty one in the place of the last path's.
    pub async fn renew(&self, client: &Client) -> Result<()> {
        if let Some(id) = self.0.take() {
            client.issue_cmd(Command::Remove(id)).await.context("the browser could not forget its passkeys")?;
        }
        let id = client.issue_cmd(Command::Add).await.context("this browser cannot do `passkeys`")?;
        self.0.set(id.as_str().map(str::to_owned));
        Ok(())
    }
}

/// One that is built into the device, and whose owner always agrees. DevTools and WebDriver take the same keys.
pub fn authenticator() -> Value {
    json!({
        "protocol": "ctap2", "transport": "internal",
        "hasResidentKey": true, "hasUserVerification": true, "isUserVerified": true,
    })
}

#[derive(Debug)]
enum Command {
    Add,
    Remove(String),
}

impl WebDriverCompatibleCommand for Command {
    fn endpoint(&self, base: &Url, session: Option<&str>) -> Result<Url, url::ParseError> {
        let all = format!("session/{}/webauthn/authenticator", session.unwrap_or_default());
        match self {
            Self::Add => base.join(&all),
            Self::Remove(id) => base.join(&format!("{all}/{id}")),
        }
    }

    fn method_and_body(&self, _: &Url) -> (Method, Option<String>) {
        match self {
            Self::Add => (Method::POST, Some(authenticator().to_string())),
            Self::Remove(_) => (Method::DELETE, None),
        }
    }
}

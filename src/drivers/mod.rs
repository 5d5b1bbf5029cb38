//! Each driver does one step of its kind, and says what it observed.

pub mod browser;
pub mod command;
mod conditions;
mod content;
pub mod credentials;
pub mod file;
pub mod http;
pub mod interceptor;
pub mod mail;
mod refusal;
pub mod terminal;
pub mod totp;
pub mod values;

use std::path::Path;
use std::time::Duration;

use url::Url;

use self::interceptor::Interceptor;
use self::values::Values;
use crate::model::failure::Failure;
use crate::model::template::Template;
use crate::sys::net;

/// What a driver needs to know of a step, beyond how it is written.
pub struct StepContext<'a> {
    /// As a `StepTrace` counts it.
    pub number: usize,
    pub values: Values<'a>,
    /// The feature's service, which relative addresses are taken from.
    pub base: Option<Url>,
    /// The manifest's folder, which files to send are taken from.
    pub root: &'a Path,
    /// The step's own `timeout`, and that of `[settings]`.
    pub own_limit: Option<Duration>,
    pub usual_limit: Duration,
    /// How long a page must have been at rest for the step to stop waiting. With none, it waits in real time and in full.
    pub least_rest: Option<Duration>,
    /// Only a walk that is noted or broken has one.
    pub interceptor: Option<&'a Interceptor>,
}

impl StepContext<'_> {
    pub fn limit(&self) -> Duration {
        self.own_limit.unwrap_or(self.usual_limit)
    }

    pub fn address(&self, written: &Template) -> Result<Url, Failure> {
        self.values.url(written, self.base.as_ref()).map(net::as_the_browser_reaches)
    }
}

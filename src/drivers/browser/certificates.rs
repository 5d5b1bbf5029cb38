//! Checks other servers' certificates for a browser that has been told to take any.
//!
//! WebDriver cannot trust one server alone. So where a service has a certificate of its own, the browser takes all,
//! and each other server that has answered a page is asked for its certificate here.

use std::collections::HashMap;
use std::time::Duration;

use url::Url;

use super::faults::{self, Rules};
use super::page::Page;
use super::settle::Call;
use crate::model::failure::Fault;
use crate::sys::{certificates, net};

const LIMIT: Duration = Duration::from_secs(10);

#[derive(Default)]
pub struct Strangers {
    /// Otherwise the browser checks for itself.
    pub are_checked_here: bool,
    /// The first request to each since the last check.
    unchecked: HashMap<Url, Call>,
    /// What is wrong with each one's certificate, if anything.
    checked: HashMap<Url, Option<String>>,
}

impl Strangers {
    pub fn note_answer(&mut self, call: &Call, rules: &Rules) {
        if self.are_checked_here
            && call.url.starts_with("https:")
            && !rules.interceptor.as_ref().is_some_and(|it| it.has_stubbed(&call.url))
            && let Ok(server) = Url::parse(&call.url).and_then(|url| url.join("/"))
            && !certificates::is_trusted(&server)
        {
            self.unchecked.entry(server).or_insert_with(|| call.clone());
        }
    }
}

/// A bad certificate is a fault of the page.
pub async fn check_certificates(page: &Page) {
    let unchecked = std::mem::take(&mut page.watch.state().strangers.unchecked);
    for (server, Call { method, url }) in unchecked {
        let known = page.watch.state().strangers.checked.get(&server).cloned();
        let flaw = match known {
            Some(flaw) => flaw,
            None => flaw_of(&server).await,
        };
        let mut state = page.watch.state();
        state.strangers.checked.insert(server, flaw.clone());
        if let Some(error) = flaw {
            faults::add(&mut state, Fault::RequestFailed { method, url, error });
        }
    }
}

/// A server that only a remote browser can reach has shown no bad certificate.
async fn flaw_of(server: &Url) -> Option<String> {
    let client = match net::client_for(server) {
        Ok(client) => client,
        Err(error) => return Some(format!("its certificate cannot be checked: {}", error.root_cause())),
    };
    let error = client.head(server.clone()).timeout(LIMIT).send().await.err()?;
    net::is_about_a_certificate(&error).then(|| net::cause(&error))
}

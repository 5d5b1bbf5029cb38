//! Answers a server that asks a browser for a name and a password.

use std::collections::HashSet;

use super::page::Page;
use super::surroundings;
use super::transport::Emulated;
use super::watch::State;
use crate::drivers::credentials::Credentials;
use crate::model::failure::RunError;

#[derive(Default)]
pub struct Passwords {
    credentials: Option<Credentials>,
    /// The requests that have had them. One that asks again has refused them.
    answered: HashSet<String>,
}

pub async fn use_credentials(page: &Page, credentials: Credentials) -> Result<(), RunError> {
    page.watch.state().passwords.credentials = Some(credentials);
    surroundings::emulate(page, "basic_auth", &Emulated::Passwords).await
}

/// Only a server of the manifest's, or one that a step has opened, may have them.
pub fn are_for(state: &State, url: &str) -> bool {
    state.passwords.credentials.is_some() && state.rules.is_own(url)
}

/// With `None` the person gives up, and the page gets the 401.
pub fn answer(state: &mut State, request: &str, url: &str) -> Option<Credentials> {
    let is_due = are_for(state, url) && state.passwords.answered.insert(request.to_owned());
    state.passwords.credentials.clone().filter(|_| is_due)
}

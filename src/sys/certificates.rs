//! The servers whose certificates are taken on trust. The list is process-wide, so no client can miss it.

use std::sync::{PoisonError, RwLock};

use url::Url;

use super::net;

static TRUSTED: RwLock<Vec<Url>> = RwLock::new(vec![]);

/// Trusts the server at one address until it is dropped, since another may get that port later.
pub struct Trust(Url);

impl Trust {
    pub fn in_server(url: Url) -> Self {
        TRUSTED.write().unwrap_or_else(PoisonError::into_inner).push(url.clone());
        Self(url)
    }
}

impl Drop for Trust {
    fn drop(&mut self) {
        let mut trusted = TRUSTED.write().unwrap_or_else(PoisonError::into_inner);
        if let Some(index) = trusted.iter().position(|url| *url == self.0) {
            trusted.swap_remove(index);
        }
    }
}

pub fn is_trusted(url: &Url) -> bool {
    TRUSTED.read().unwrap_or_else(PoisonError::into_inner).iter().any(|server| net::same_server(server, url))
}

//! One person's cookies, which HTTP steps and the browser share.

use cookie_store::{CookieDomain, CookieExpiration, CookieStore, RawCookie};
use url::Url;

use crate::drivers::browser::Cookie;
use crate::sys::net;

/// For a cookie's name and value together.
const MAX_BYTES: usize = 4096;

#[derive(Clone, Default)]
pub struct Jar {
    store: CookieStore,
    /// What responses have set or removed, and the browser has not been told.
    news: Vec<Cookie>,
}

impl Jar {
    pub fn header_for(&self, url: &Url) -> Option<String> {
        let url = &as_trusted(url);
        let pairs: Vec<_> = self.store.get_request_values(url).map(|(name, value)| format!("{name}={value}")).collect();
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    pub fn receive(&mut self, set_cookie: &str, url: &Url) {
        let url = &as_trusted(url);
        let Ok(cookie) = cookie_store::Cookie::parse(set_cookie.to_owned(), url) else { return };
        if !is_taken_by_a_browser(&cookie, url) {
            return;
        }
        let domain = match &cookie.domain {
            CookieDomain::Suffix(domain) if url.domain().is_some() => format!(".{domain}"),
            _ => url.host_str().unwrap_or_default().to_owned(),
        };
        self.news.push(Cookie {
            name: cookie.name().to_owned(),
            value: cookie.value().to_owned(),
            domain,
            path: String::from(&cookie.path),
            secure: cookie.secure() == Some(true),
            http_only: cookie.http_only() == Some(true),
            same_site: cookie.same_site().map(|same_site| same_site.to_string().to_lowercase()),
            expires: if let CookieExpiration::AtUtc(at) = cookie.expires { Some(at.unix_timestamp()) } else { None },
        });
        drop(self.store.insert(cookie, url));
    }

    /// As the server at `url` would for its whole site, and removes one that has no `value`. Says whether it could.
    pub fn set(&mut self, name: &str, value: Option<&str>, url: &Url) -> bool {
        let pair = format!("{name}={}", value.unwrap_or_default());
        let lifetime = if value.is_some() { "" } else { "; Max-Age=0" };
        let secure = if has_a_secure_prefix(name) { "; Secure" } else { "" };
        let before = self.news.len();
        if !name.contains('=') && !pair.contains(|c: char| c == ';' || c.is_control()) {
            self.receive(&format!("{pair}; Path=/{lifetime}{secure}"), url);
        }
        self.news.len() > before
    }

    pub fn is_empty(&self) -> bool {
        self.store.iter_any().next().is_none()
    }

    /// By name, whatever their values have become.
    pub fn has_all_of(&self, other: &Self) -> bool {
        let has = |name: &str| self.store.iter_unexpired().any(|own| own.name() == name && !own.value().is_empty());
        other.store.iter_unexpired().all(|theirs| theirs.value().is_empty() || has(theirs.name()))
    }

    /// For a person who has no browser yet, and is to have these in it.
    pub fn holding(cookies: Vec<Cookie>) -> Self {
        let mut jar = Self { news: cookies.clone(), ..Self::default() };
        jar.replace_with(cookies);
        jar
    }

    pub fn take_news(&mut self) -> Vec<Cookie> {
        std::mem::take(&mut self.news)
    }

    /// Once a person has a browser, what it holds is the truth.
    pub fn replace_with(&mut self, cookies: Vec<Cookie>) {
        self.store.clear();
        for Cookie { name, value, domain, path, secure, .. } in cookies {
            let Ok(url) = Url::parse(&format!("https://{}/", domain.trim_start_matches('.'))) else { continue };
            let mut cookie = RawCookie::build((name, value)).path(path).secure(secure).build();
            if domain.starts_with('.') {
                cookie.set_domain(domain);
            }
            drop(self.store.insert_raw(&cookie, &url));
        }
    }
}

/// Browsers trust this machine as they trust HTTPS.
fn as_trusted(url: &Url) -> Url {
    let mut url = url.clone();
    if net::is_loopback(&url) {
        _ = url.set_scheme("https");
    }
    url
}

fn has_a_secure_prefix(name: &str) -> bool {
    ["__secure-", "__host-"].iter().any(|prefix| name.to_ascii_lowercase().starts_with(prefix))
}

/// The rules that RFC 6265bis and CHIPS add to RFC 6265.
fn is_taken_by_a_browser(cookie: &cookie_store::Cookie, url: &Url) -> bool {
    let is_secure = cookie.secure() == Some(true);
    let has_prefix = |prefix: &str| cookie.name().to_ascii_lowercase().starts_with(prefix);
    let must_be_secure = has_a_secure_prefix(cookie.name())
        || cookie.same_site().is_some_and(|same_site| same_site.is_none())
        || cookie.partitioned() == Some(true);
    let is_for_the_whole_host = cookie.domain().is_none() && cookie.path() == Some("/");
    let has_a_fitting_domain = match &cookie.domain {
        CookieDomain::Suffix(domain) => {
            let is_public = psl::domain_str(domain).is_none();
            cookie.domain.matches(url) && (!is_public || url.host_str() == Some(domain))
        }
        _ => true,
    };
    (if is_secure { url.scheme() == "https" } else { !must_be_secure })
        && (is_for_the_whole_host || !has_prefix("__host-"))
        && has_a_fitting_domain
        && cookie.name().len() + cookie.value().len() <= MAX_BYTES
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_sent_back(set_cookie: &str, address: &str) -> bool {
        let url = Url::parse(address).unwrap();
        let mut jar = Jar::default();
        jar.receive(set_cookie, &url);
        assert_eq!(jar.take_news().len(), usize::from(jar.header_for(&url).is_some()), "{set_cookie}");
        jar.header_for(&url).is_some()
    }

    #[test]
    fn a_cookie_is_kept_only_if_a_browser_would_keep_it() {
        let large = format!("id={}", "x".repeat(4095));
        for (refused, kept, address) in [
            ("id=1; SameSite=None", "id=1; SameSite=None; Secure", "http://127.0.0.1/"),
            ("id=1; Partitioned", "id=1; Partitioned; Secure", "http://localhost/"),
            ("__Secure-id=1", "__Secure-id=1; Secure", "http://acme.localhost/"),
            ("__Host-id=1; Path=/", "__Host-id=1; Secure; Path=/", "http://127.0.0.1/"),
            ("__Host-id=1; Secure", "__Host-id=1; Secure; Path=/", "http://127.0.0.1/"),
            ("__Host-id=1; Secure; Path=/; Domain=shop.example", "id=1; Domain=shop.example", "https://shop.example/"),
            ("id=1; Secure", "id=1", "http://shop.example/"),
            ("id=1; Domain=co.uk", "id=1; Domain=shop.co.uk", "https://www.shop.co.uk/"),
            ("id=1; Domain=localhost", "id=1; Domain=acme.localhost", "http://acme.localhost/"),
            ("id=1; Domain=shop.example", "id=1; Domain=localhost", "http://localhost/"),
            (&large, &large[..4097], "http://127.0.0.1/"),
        ] {
            assert!(!is_sent_back(refused, address), "{refused}");
            assert!(is_sent_back(kept, address), "{kept}");
        }
    }
}

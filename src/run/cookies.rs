//! One person's cookies, which HTTP steps and the browser share.

use cookie_store::{CookieDomain, CookieExpiration, CookieStore, RawCookie};
use url::Url;

use crate::browser::Cookie;

#[derive(Default)]
pub struct Jar {
    store: CookieStore,
    /// What responses have set or removed, and the browser has not been told.
    news: Vec<Cookie>,
}

impl Jar {
    pub fn header_for(&self, url: &Url) -> Option<String> {
        let pairs: Vec<_> = self.store.get_request_values(url).map(|(name, value)| format!("{name}={value}")).collect();
        (!pairs.is_empty()).then(|| pairs.join("; "))
    }

    pub fn receive(&mut self, set_cookie: &str, url: &Url) {
        let Ok(cookie) = cookie_store::Cookie::parse(set_cookie.to_owned(), url) else { return };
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

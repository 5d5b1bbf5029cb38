//! The assertions `url` and `title`.

use std::time::Duration;

use percent_encoding::percent_decode_str;
use serde_json::json;
use url::Url;

use super::look::Deadline;
use super::page::Page;
use super::protocol::{self, Answer, Whereabouts};
use super::see::SecondLook;
use super::settle::Calm;
use crate::model::failure::{PageFailure, RunError};
use crate::model::text::Wanted;
use crate::model::trace::Awaited;
use crate::sys::{net, text};

pub async fn expect_url(page: &Page, expected: Wanted, limit: Duration) -> Result<(), RunError> {
    let holds = |place: &Whereabouts| Url::parse(&place.url).is_ok_and(|url| is_at(&url, &expected));
    let last = expect(page, None, limit, holds).await?;
    last.map_err(|last| PageFailure::WrongAddress { expected, seen: text::start_of(&last.url), limit }.into())
}

pub async fn expect_title(page: &Page, expected: Wanted, limit: Duration) -> Result<(), RunError> {
    let last = expect(page, Some(&expected), limit, |place| place.title_matches).await?;
    last.map_err(|last| PageFailure::WrongTitle { expected, seen: text::start_of(&last.title), limit }.into())
}

/// The inner error is what was last seen.
async fn expect(
    page: &Page,
    title: Option<&Wanted>,
    limit: Duration,
    holds: impl Fn(&Whereabouts) -> bool,
) -> Result<Result<(), Whereabouts>, RunError> {
    let mut deadline = Deadline::new(limit);
    let mut last = Whereabouts::default();
    let mut second_look = SecondLook::NotYet;
    while second_look == SecondLook::Due || !deadline.has_passed() {
        page.await_commit().await?;
        let patience = deadline.patience(json!({ "title": title.map(protocol::wanted) }));
        let answer: Option<Answer<Whereabouts>> =
            page.waiting_for(Awaited::Target, page.call(&page.tab()?, "where", patience)).await?;
        let Some(Answer { seen }) = answer else {
            second_look.fail();
            continue;
        };
        if !holds(&seen) {
            second_look.fail();
        } else if second_look == SecondLook::Due || !seen.is_old {
            return Ok(Ok(()));
        } else {
            second_look.settle(page, Calm::Timers, &mut deadline).await?;
        }
        last = seen;
    }
    Ok(Err(last))
}

/// Compares the path, and the origin, query and fragment where `wanted` gives them.
fn is_at(url: &Url, wanted: &Wanted) -> bool {
    let decoded = |text: &str| percent_decode_str(text).decode_utf8_lossy().into_owned();
    let text = match wanted {
        Wanted::Plain(text) | Wanted::Equals(text) => text,
        Wanted::Matches(pattern) => {
            return [url.path(), &url[url::Position::BeforePath..], url.as_str()]
                .iter()
                .any(|it| pattern.is_match(&decoded(it)));
        }
    };
    let base = if text.starts_with(['?', '#']) { Ok(url.clone()) } else { url.join("/") };
    let Ok(expected) = base.and_then(|base| base.join(text)) else { return false };
    let pairs = |url: &Url| {
        let mut pairs: Vec<_> = url.query_pairs().into_owned().collect();
        pairs.sort();
        pairs
    };
    net::same_site(url, &expected)
        && decoded(url.path()) == decoded(expected.path())
        && (expected.query().is_none() || pairs(url) == pairs(&expected))
        && expected.fragment().is_none_or(|fragment| decoded(fragment) == decoded(url.fragment().unwrap_or_default()))
}

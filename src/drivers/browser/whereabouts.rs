//! The assertions `url` and `title`.

use percent_encoding::percent_decode_str;
use serde_json::json;
use url::Url;

use super::claim::{Held, Look};
use super::look::Deadline;
use super::page::Page;
use super::protocol::{self, Answer, Whereabouts};
use crate::model::failure::{PageFailure, RunError};
use crate::model::text::Wanted;
use crate::model::trace::Awaited;
use crate::sys::{net, text};

pub async fn look_at_url(
    page: &Page,
    expected: &Wanted,
    deadline: &mut Deadline,
    step: Option<usize>,
) -> Result<Look, RunError> {
    let place = ask(page, None, deadline, step).await?;
    let holds = Url::parse(&place.url).is_ok_and(|url| is_at(&url, expected));
    let failure = PageFailure::WrongAddress {
        expected: expected.clone(),
        seen: text::start_of(&place.url),
        limit: deadline.limit,
    };
    judge(page, &place, deadline, (!holds).then_some(failure))
}

pub async fn look_at_title(
    page: &Page,
    expected: &Wanted,
    deadline: &mut Deadline,
    step: Option<usize>,
) -> Result<Look, RunError> {
    let place = ask(page, Some(expected), deadline, step).await?;
    let failure = PageFailure::WrongTitle {
        expected: expected.clone(),
        seen: text::start_of(&place.title),
        limit: deadline.limit,
    };
    judge(page, &place, deadline, (!place.title_matches).then_some(failure))
}

/// A page that is being replaced is nowhere.
async fn ask(
    page: &Page,
    title: Option<&Wanted>,
    deadline: &mut Deadline,
    step: Option<usize>,
) -> Result<Whereabouts, RunError> {
    deadline.prepare(page).await?;
    page.await_commit().await?;
    let patience = deadline.patience(json!({ "title": title.map(protocol::wanted), "step": step }));
    let answer: Option<Answer<Whereabouts>> =
        page.waiting_for(Awaited::Target, page.call(&page.tab()?, "where", patience)).await?;
    Ok(answer.map(|answer| answer.seen).unwrap_or_default())
}

fn judge(
    page: &Page,
    place: &Whereabouts,
    deadline: &Deadline,
    failure: Option<PageFailure>,
) -> Result<Look, RunError> {
    Ok(match failure {
        None => Look::Holds(Held {
            kept: String::new(),
            mark: place.mark.unwrap_or_default(),
            frame: page.tab()?,
            has_frames: false,
        }),
        Some(failure) if deadline.has_passed() => Look::Failed(failure),
        Some(_) => Look::NotYet { has_too_many: false },
    })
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

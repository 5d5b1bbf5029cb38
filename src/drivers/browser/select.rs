//! The action `select`, on a native list or on one that the page draws.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::attempt::Attempt;
use super::controls::end_without_input;
use super::fill;
use super::input::{self, CLICK};
use super::look::Sight;
use super::protocol::{self, OptionState, Purpose};
use crate::model::failure::RunError;
use crate::model::target::{Query, Target};
use crate::model::text::Wanted;

/// How long a list has to show an option, before its words are typed to search for it.
const BEFORE_SEARCHING: Duration = Duration::from_millis(400);

pub async fn select(mut attempt: Attempt<'_>, options: &[Wanted]) -> Result<(), RunError> {
    attempt.question.options = Some(options.iter().map(protocol::wanted).collect());
    let list = loop {
        let ready = attempt.ready().await?;
        if ready.is_native {
            if choose_natively(&attempt, ready.sight.frame()).await? {
                return Ok(());
            }
        } else if ready.is_open {
            end_without_input(attempt.page, &ready.sight).await?;
            break ready.sight;
        } else if attempt.press(&ready, &CLICK).await? {
            break ready.sight;
        }
        attempt.try_again()?;
    };
    for (index, option) in options.iter().enumerate() {
        choose(&attempt, &list, option, index > 0).await?;
    }
    Ok(())
}

/// `false` means that the list has changed, and nothing was chosen.
async fn choose_natively(attempt: &Attempt<'_>, frame: &str) -> Result<bool, RunError> {
    let mut is_chosen = false;
    let choosing = async {
        is_chosen = attempt.page.call(frame, "choose", json!(attempt.question.options)).await? != Some(false);
        Ok(())
    };
    input::follow(attempt.page, frame, choosing).await?;
    Ok(is_chosen)
}

/// Brings the option up as a person would, and clicks it. `may_reopen` if an earlier choice may have shut the list.
async fn choose(attempt: &Attempt<'_>, list: &Sight, option: &Wanted, mut may_reopen: bool) -> Result<(), RunError> {
    let page = attempt.page;
    let mut choice = within_list(attempt, list, option, Purpose::Option);
    let mut since = Instant::now();
    let mut may_search = true;
    while !choice.deadline.has_passed() {
        choice.deadline.count_a_look();
        let is_overdue = since.elapsed() > BEFORE_SEARCHING;
        match page.call(list.frame(), "optionState", protocol::wanted(option)).await? {
            Some(OptionState::Chosen) => return Ok(()),
            Some(OptionState::Shown) | None => break,
            // Not every list keeps `aria-expanded` true to the facts.
            Some(OptionState::Fading) if is_overdue || !may_reopen => break,
            Some(OptionState::Closed) if may_reopen => {
                may_reopen = false;
                within_list(attempt, list, option, Purpose::Reopen).point(&CLICK).await?;
                since = Instant::now();
            }
            Some(OptionState::Closed | OptionState::Missing) if is_overdue && may_search => {
                may_search = !search(attempt, list.frame(), option).await?;
            }
            Some(_) => {}
        }
    }
    choice.point(&CLICK).await
}

fn within_list<'a>(attempt: &Attempt<'a>, list: &Sight, option: &Wanted, purpose: Purpose) -> Attempt<'a> {
    let levels = &attempt.question.target;
    let way_to_frame = &levels[..levels.len() - list.question.target.len()];
    let query = Query { role: Some("option".to_owned()), name: Some(option.clone()), ..Query::default() };
    let mut inner =
        Attempt::new(attempt.page, "choose", Target::Query(Box::new(query)), purpose, attempt.deadline.limit);
    inner.question.target.splice(..0, way_to_frame.iter().cloned());
    inner
}

/// `false` means that there is nowhere to type, or nothing to.
async fn search(attempt: &Attempt<'_>, frame: &str, option: &Wanted) -> Result<bool, RunError> {
    let page = attempt.page;
    let (Wanted::Plain(words) | Wanted::Equals(words)) = option else { return Ok(false) };
    if page.call(frame, "beginSearch", Value::Null).await? != Some(true) {
        return Ok(false);
    }
    input::follow(page, frame, fill::replace_selection(page, frame, words)).await?;
    Ok(true)
}

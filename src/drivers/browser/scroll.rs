//! The action `scroll`: through a list that loads or draws only what is in view, until the target shows.

use serde_json::json;

use super::attempt::Attempt;
use super::look::{self, Sight};
use super::page::Page;
use super::readable::Readable;
use super::settle::{self, Calm};
use crate::model::failure::{Hindrance, RunError};

/// An end gets this many looks to load more, before the search turns round.
const LOOKS_AT_AN_END: usize = 2;

#[derive(Default)]
struct Search {
    is_backwards: bool,
    looks_at_the_end: usize,
}

pub async fn until_it_shows(mut attempt: Attempt<'_>) -> Result<(), RunError> {
    let page = attempt.page;
    let mut search = Search::default();
    attempt.question.readable = Some(Readable::Any);
    loop {
        match look::look(page, &attempt.question, &mut attempt.deadline).await? {
            Ok(sight) if sight.matches.count > 0 => return Ok(()),
            Ok(sight) if attempt.deadline.has_passed() => {
                return Err(attempt.failure(Hindrance::NoMatch(sight.found(page).await)));
            }
            Ok(sight) => {
                if search.go_on(page, &sight).await? {
                    attempt.deadline.answer_at_once();
                }
            }
            Err(why) if attempt.deadline.has_passed() => return Err(attempt.failure(Hindrance::NoDocument(why))),
            Err(_) => {}
        }
    }
}

impl Search {
    /// Says whether anything moved.
    async fn go_on(&mut self, page: &Page, sight: &Sight) -> Result<bool, RunError> {
        let asked = json!({ "target": sight.question.target, "isBackwards": self.is_backwards });
        let has_moved = page.call(sight.frame(), "scrollFurther", asked).await? == Some(true);
        if has_moved {
            self.looks_at_the_end = 0;
            // Rows that are still on their way would be scrolled past.
            Box::pin(settle::settle(page, Calm::Soon)).await?;
        } else if self.looks_at_the_end < LOOKS_AT_AN_END {
            self.looks_at_the_end += 1;
        } else {
            *self = Self { is_backwards: !self.is_backwards, looks_at_the_end: 0 };
        }
        Ok(has_moved)
    }
}

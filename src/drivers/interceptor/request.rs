//! The requests of the last action, and the `request` step, which asserts them.

use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};

use super::pattern::Pattern;
use crate::drivers::StepContext;
use crate::drivers::content::Content;
use crate::drivers::values::Values;
use crate::model::failure::{Failure, NetworkFailure, Stream};
use crate::model::network_step::RequestStep;
use crate::model::write::Sent;
use crate::sys::net::Backoff;
use crate::sys::text::excerpt;

/// A dev server sends thousands of modules for one page.
const MOST_KEPT: usize = 20_000;
const MOST_NAMED: usize = 6;

pub struct Made {
    pub sent: Sent,
    pub is_own: bool,
    pub status: Cell<Option<u16>>,
}

#[derive(Default)]
pub struct Requests {
    made: RefCell<Vec<Rc<Made>>>,
    /// The counts that have been asserted since the last action, each with its step.
    counts: RefCell<Vec<(usize, Pattern, usize)>>,
    /// Some of those of the whole path, for someone whose stub has missed.
    named: RefCell<indexmap::IndexSet<String>>,
}

impl Requests {
    pub fn add(&self, made: Rc<Made>) {
        if made.sent.is_data && self.named.borrow().len() < 100 {
            self.named.borrow_mut().insert(name(&made));
        }
        if self.made.borrow().len() < MOST_KEPT {
            self.made.borrow_mut().push(made);
        }
    }

    pub fn latest_of_the_path(&self) -> Vec<String> {
        self.named.borrow().iter().rev().take(MOST_NAMED).cloned().collect()
    }

    /// For when the page has settled: a count must last as any assertion does.
    pub fn end_row(&self) -> Result<(), Failure> {
        self.counts
            .take()
            .iter()
            .try_for_each(|(step, pattern, count)| self.matching(*step, pattern, Some(*count)).map(drop))
    }

    pub fn begin_action(&self) {
        self.made.take();
    }

    pub async fn check(&self, step: &RequestStep, context: &StepContext<'_>) -> Result<(), Failure> {
        let pattern = Pattern::new(&context.values.string(&step.pattern)?);
        let started = Instant::now();
        let mut backoff = Backoff::up_to(Duration::from_millis(20));
        while let Err(failure) = self.look(step, &pattern, context) {
            if started.elapsed() >= context.limit() {
                return Err(failure);
            }
            backoff.pause().await;
        }
        self.counts.borrow_mut().extend(step.count.map(|count| (context.number, pattern, count)));
        Ok(())
    }

    /// One of the requests has to be as the step says.
    fn look(&self, step: &RequestStep, pattern: &Pattern, context: &StepContext) -> Result<(), Failure> {
        let matching = self.matching(context.number, pattern, step.count)?;
        let verdicts = matching.iter().rev().map(|made| check_one(made, step, pattern, context.values));
        verdicts.reduce(|latest, earlier| earlier.or(latest)).unwrap_or(Ok(()))
    }

    fn matching(&self, step: usize, pattern: &Pattern, expected: Option<usize>) -> Result<Vec<Rc<Made>>, Failure> {
        let made = self.made.borrow();
        let matching: Vec<_> = made.iter().filter(|it| pattern.matches(&it.sent, it.is_own)).cloned().collect();
        let seen = matching.len();
        if expected.map_or(seen > 0, |expected| expected == seen) {
            return Ok(matching);
        }
        let others = made.iter().rev().filter(|it| it.sent.is_data).take(MOST_NAMED).map(|it| name(it)).collect();
        Err(NetworkFailure::WrongCount { step, pattern: excerpt(&pattern.written, 200), expected, seen, others }.into())
    }
}

fn check_one(made: &Made, step: &RequestStep, pattern: &Pattern, values: Values) -> Result<(), Failure> {
    let pattern = excerpt(&pattern.written, 200);
    let seen = made.status.get();
    if let Some(expected) = step.status.filter(|expected| Some(*expected) != seen) {
        return Err(NetworkFailure::WrongStatus { pattern, expected, seen }.into());
    }
    // `expect` reads a form as a table of its fields.
    let body = made.sent.form_as_json().filter(|_| !step.sent.json.is_empty()).unwrap_or_else(|| made.sent.text());
    let checked =
        Content::new(Stream::Body, body.as_bytes(), None).and_then(|content| content.check(&step.sent, values));
    checked.map_err(|cause| NetworkFailure::WrongBody { pattern, cause }.into())
}

fn name(made: &Made) -> String {
    format!(
        "{} {}",
        made.sent.method,
        excerpt(&if made.is_own { made.sent.path() } else { made.sent.url.clone() }, 100)
    )
}

//! Looks at the page again and again, until what is there satisfies a step or its time is up.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::time::sleep;

use super::page::{NAVIGATION_LIMIT, Page};
use super::protocol::{Answer, Matches, Question, Seen};
use super::{departure, readable, rest, settle};
use crate::model::failure::RunError;
use crate::model::page::{Found, Miss, NoDocument};
use crate::model::trace::Awaited;

/// The longest that one call waits in the page, so that a new tab is not overlooked.
const SLICE: Duration = Duration::from_millis(200);
/// Several such looks fit in a slice, and the page script itself pauses between those.
const QUICK_LOOK: Duration = Duration::from_millis(100);

/// The time that a step has for looking.
pub struct Deadline {
    pub limit: Duration,
    ends: Instant,
    looks: usize,
    awaits_change: bool,
    /// How long the last look kept a large page from its own work.
    held_up: Duration,
}

impl Deadline {
    pub fn new(limit: Duration) -> Self {
        Self { limit, ends: Instant::now() + limit, looks: 0, awaits_change: false, held_up: Duration::ZERO }
    }

    /// On a slow machine one look can use up the time, and it may have come too early.
    pub fn has_passed(&self) -> bool {
        self.looks >= 2 && Instant::now() >= self.ends
    }

    /// Time that the page spent on something else is not time for looking.
    pub async fn excluding<T>(&mut self, other: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let result = other.await;
        self.ends += started.elapsed().min(NAVIGATION_LIMIT);
        result
    }

    /// `fields`, and how long the page may wait for a different answer from its last.
    pub fn patience(&mut self, mut fields: Value) -> Value {
        let wait = self.unused().min(SLICE);
        fields["again"] = json!(std::mem::replace(&mut self.awaits_change, true));
        fields["wait"] = json!(wait.as_millis());
        self.looks += 1;
        fields
    }

    /// For before each look. It spares the step a wait for a timer, or for a page that will stay as it is.
    pub async fn prepare(&mut self, page: &Page) -> Result<(), RunError> {
        self.excluding(departure::let_go(page)).await?;
        let is_a_quick_retry = self.awaits_change && self.held_up <= QUICK_LOOK;
        let Some(least_rest) = page.least_rest.get().filter(|_| is_a_quick_retry) else { return Ok(()) };
        if page.waiting_for(Awaited::Timers, Box::pin(settle::hurry_a_timer(page))).await? {
            self.answer_at_once();
        } else if self.looks >= 2 && rest::nothing_will_change(page, least_rest, self.unused()).await? {
            self.ends = Instant::now();
        }
        Ok(())
    }

    /// Gives the page as long as the last look took from it, or else it might never get to what is awaited.
    async fn let_the_page_work(&mut self) {
        let owed = std::mem::take(&mut self.held_up);
        if self.awaits_change && owed > QUICK_LOOK {
            sleep(owed.min(self.unused())).await;
        }
    }

    /// For a look that takes no `patience`.
    pub fn count_a_look(&mut self) {
        self.looks += 1;
    }

    /// The time that is left, for looking at something else.
    pub fn rest(&self) -> Self {
        Self { ends: self.ends, ..Self::new(self.limit) }
    }

    /// How much of its time has not been used.
    pub fn unused(&self) -> Duration {
        self.ends.saturating_duration_since(Instant::now())
    }

    /// For going on later with the time that an earlier one left `unused`.
    pub fn resumed(limit: Duration, unused: Duration) -> Self {
        Self { ends: Instant::now() + unused, ..Self::new(limit) }
    }

    /// The next look does not wait for a change.
    pub fn answer_at_once(&mut self) {
        self.awaits_change = false;
    }
}

/// One look at a target.
pub struct Sight {
    pub matches: Matches,
    /// From the tab down to the frame that holds the matches.
    pub frames: Vec<String>,
    /// What is left of the question in that frame.
    pub question: Question,
    /// Why there are no matches, if some were found that a person could not read.
    pub unreadable: Option<Miss>,
}

impl Sight {
    pub fn frame(&self) -> &str {
        self.frames.last().map_or("", String::as_str)
    }

    /// For a failure. The page is asked for the likely reason if there is no match, and for a target of each if there are several.
    pub async fn found(&self, page: &Page) -> Found {
        let mut found = Found { count: self.matches.count, elements: self.matches.examples.clone(), miss: None };
        if self.unreadable.is_some() {
            found.miss.clone_from(&self.unreadable);
        } else if found.count == 0 {
            found.miss = page.call(self.frame(), "explainMiss", json!(self.question)).await.ok().flatten().flatten();
        } else if found.count > 1 && self.frames.len() == 1 {
            let targets: Option<Vec<_>> =
                page.call(self.frame(), "tellApart", json!(self.question)).await.ok().flatten();
            found.elements.iter_mut().zip(targets.unwrap_or_default()).for_each(|(it, target)| it.target = target);
        }
        found
    }
}

pub async fn look(
    page: &Page,
    question: &Question,
    deadline: &mut Deadline,
) -> Result<Result<Sight, NoDocument>, RunError> {
    deadline.prepare(page).await?;
    // A page that reloads for ever must still run out of time.
    if deadline.looks == 0 {
        deadline.excluding(page.await_commit()).await?;
    } else {
        page.await_commit().await?;
    }
    page.waiting_for(Awaited::Target, deadline.let_the_page_work()).await;
    page.waiting_for(Awaited::Target, look_through_frames(page, question.clone(), deadline)).await
}

async fn look_through_frames(
    page: &Page,
    mut question: Question,
    deadline: &mut Deadline,
) -> Result<Result<Sight, NoDocument>, RunError> {
    let mut patience = deadline.patience(json!({}));
    let mut frames = vec![page.tab()?];
    loop {
        let frame = &frames[frames.len() - 1];
        patience["question"] = json!(question);
        let answer: Option<Answer<Seen>> = page.call(frame, "look", patience.clone()).await?;
        let Some(Answer { seen, took }) = answer.filter(|_| !page.watch.state().is_navigating()) else {
            return Ok(Err(NoDocument::BeingReplaced));
        };
        deadline.held_up += Duration::from_millis(took);
        match seen {
            Seen::Matches(matches) => {
                let sight = Sight { matches: *matches, frames, question, unreadable: None };
                return readable::sift(page, sight).await;
            }
            Seen::SeveralRows { examples } => return Ok(Err(NoDocument::SeveralRows(examples))),
            Seen::Loading => return Ok(Err(NoDocument::AwaitsStylesheets)),
            Seen::SeveralFrames { examples } => return Ok(Err(NoDocument::SeveralFrames(examples))),
            Seen::Frame { level } => {
                let Ok(inner) = page.guarded(page.profile.held_frame(frame)).await? else {
                    return Ok(Err(NoDocument::EmptyFrame));
                };
                page.watch.state().entered_frames.insert(inner.clone());
                frames.push(inner);
                question.target.drain(..=level);
            }
        }
    }
}

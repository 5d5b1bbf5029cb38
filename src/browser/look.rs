//! Looks at the page again and again, until what is there satisfies a step or its time is up.

use std::time::{Duration, Instant};

use serde_json::{Value, json};

use super::page::Page;
use super::protocol::{Answer, Matches, Miss, Question, Seen};
use super::wording;
use crate::event::Halt;

/// The longest that one call waits in the page, so that a new tab is not overlooked.
const SLICE: Duration = Duration::from_millis(200);

/// The time that a step has for looking.
pub(super) struct Deadline {
    pub limit: Duration,
    ends: Instant,
    looks: usize,
    awaits_change: bool,
}

impl Deadline {
    pub fn new(limit: Duration) -> Self {
        Self { limit, ends: Instant::now() + limit, looks: 0, awaits_change: false }
    }

    /// On a slow machine one look can use up the time, and it may have come too early.
    pub fn has_passed(&self) -> bool {
        self.looks >= 2 && Instant::now() >= self.ends
    }

    /// Time that the page spent on something else is not time for looking.
    pub async fn excluding<T>(&mut self, other: impl Future<Output = T>) -> T {
        let started = Instant::now();
        let result = other.await;
        self.ends += started.elapsed().min(super::page::NAVIGATION_LIMIT);
        result
    }

    /// `fields`, and how long the page may wait for a different answer from its last.
    pub fn patience(&mut self, mut fields: Value) -> Value {
        let wait = self.ends.saturating_duration_since(Instant::now()).min(SLICE);
        fields["again"] = json!(std::mem::replace(&mut self.awaits_change, true));
        fields["wait"] = json!(wait.as_millis());
        self.looks += 1;
        fields
    }

    /// The next look does not wait for a change.
    pub fn answer_at_once(&mut self) {
        self.awaits_change = false;
    }
}

/// One look at a target.
pub(super) struct Sight {
    pub matches: Matches,
    /// From the tab down to the frame that holds the matches.
    pub frames: Vec<String>,
    /// What is left of the question in that frame.
    pub question: Question,
}

impl Sight {
    pub fn frame(&self) -> &str {
        self.frames.last().map_or("", String::as_str)
    }
}

impl Page {
    /// The inner error says why there was nothing to look at.
    pub(super) async fn look(
        &self,
        question: &Question,
        deadline: &mut Deadline,
    ) -> Result<Result<Sight, String>, Halt> {
        // A page that reloads for ever must still run out of time.
        if deadline.looks == 0 {
            deadline.excluding(self.await_navigation()).await?;
        } else {
            self.await_navigation().await?;
        }
        let (mut frames, mut question) = (vec![self.tab()?], question.clone());
        let mut patience = deadline.patience(json!({}));
        loop {
            let frame = &frames[frames.len() - 1];
            patience["question"] = json!(question);
            let answer: Option<Answer<Seen>> = self.call(frame, "look", patience.clone()).await?;
            let Some(Answer { seen }) = answer.filter(|_| !self.watch.state().is_navigating()) else {
                return Ok(Err("the page was being replaced".into()));
            };
            match seen {
                Seen::Matches(matches) => return Ok(Ok(Sight { matches: *matches, frames, question })),
                Seen::Loading => return Ok(Err("the page was still waiting for its stylesheets".into())),
                Seen::SeveralFrames { examples } => {
                    return Ok(Err(format!(
                        "`in` must name one iframe, and it matches:{}",
                        wording::list(&examples, 0)
                    )));
                }
                Seen::Frame { level } => {
                    let Ok(inner) = self.guarded(self.profile.held_frame(frame)).await? else {
                        return Ok(Err("the iframe had no document".into()));
                    };
                    self.entered_frames.borrow_mut().insert(inner.clone());
                    frames.push(inner);
                    question.target.drain(..=level);
                }
            }
        }
    }

    /// What was seen, with the likely reason if that is nothing.
    pub(super) async fn describe(&self, sight: &Sight) -> String {
        if sight.matches.count > 0 {
            return sight.matches.to_string();
        }
        match self.call::<Option<Miss>>(sight.frame(), "explainMiss", json!(sight.question)).await {
            Ok(Some(Some(miss))) => format!("{}; {miss}", sight.matches),
            _ => sight.matches.to_string(),
        }
    }
}

//! A run's events, sorted by what they are about.

use std::collections::HashMap;
use std::time::Duration;

use crate::model::event::{Ending, Event, FailureDetails, Outcome, Subject};
use crate::model::trace::StepTrace;

#[derive(Default)]
pub struct Endings<'a>(HashMap<Subject, Vec<Ended<'a>>>);

/// One run of a check or a service, or one walk.
pub struct Ended<'a> {
    pub ending: &'a Ending,
    pub steps: Vec<&'a StepTrace>,
}

/// All that one subject has, in order.
#[derive(Clone, Copy)]
pub struct History<'a>(pub &'a [Ended<'a>]);

impl<'a> Endings<'a> {
    pub fn new(events: &'a [Event]) -> Self {
        let mut endings = Self::default();
        let mut steps = HashMap::<Subject, Vec<_>>::new();
        for event in events {
            match event {
                Event::Step { feature, trace } => steps.entry(Subject::Feature(*feature)).or_default().push(&**trace),
                Event::Ended(subject, ending) => {
                    let steps = steps.remove(subject).unwrap_or_default();
                    endings.0.entry(*subject).or_default().push(Ended { ending, steps });
                }
                Event::Started(_) | Event::Challenging { .. } | Event::ListensElsewhere { .. } => {}
            }
        }
        endings
    }

    pub fn of(&self, subject: Subject) -> History<'_> {
        History(self.0.get(&subject).map_or(&[], Vec::as_slice))
    }
}

impl<'a> History<'a> {
    pub fn endings(self) -> impl DoubleEndedIterator<Item = &'a Ending> {
        self.0.iter().map(|ended| ended.ending)
    }

    pub fn passes(self) -> usize {
        self.endings().filter(|ending| ending.has_passed()).count()
    }

    pub fn has_only_passed(self) -> bool {
        !self.0.is_empty() && self.passes() == self.0.len()
    }

    /// The steps of the last walk, if every walk passed.
    pub fn passed_walk(self) -> Option<&'a [&'a StepTrace]> {
        self.0.last().filter(|_| self.has_only_passed()).map(|walk| &walk.steps[..])
    }

    pub fn failure(self) -> Option<&'a FailureDetails> {
        self.endings().find_map(Ending::failure)
    }

    pub fn blocker(self) -> Option<Subject> {
        self.endings().find_map(|ending| if let Outcome::Blocked(by) = ending.outcome { Some(by) } else { None })
    }

    pub fn took(self) -> Duration {
        self.endings().map(|ending| ending.took).sum()
    }
}

/// The steps of the feature's last walk, if all of its walks passed.
pub fn passed_walk(events: &[Event], feature: usize) -> Vec<StepTrace> {
    let endings = Endings::new(events);
    endings.of(Subject::Feature(feature)).passed_walk().into_iter().flatten().map(|trace| (*trace).clone()).collect()
}

//! Keeps the writes that a challenge breaks from arriving, and answers in the service's place.

use std::cell::RefCell;

use super::stand_in;
use crate::model::challenge::{Break, Kind};
use crate::model::write::{Answer, Sent};

/// The endpoint and the action of each write that did not arrive.
#[derive(Default)]
pub struct Stopped(RefCell<Vec<(String, usize)>>);

impl Stopped {
    pub fn is_empty(&self) -> bool {
        self.0.borrow().is_empty()
    }

    /// The answer to give, if this is one of the writes to break.
    pub fn stop(&self, broken: &Break, sent: &Sent, action: usize, unique: &str) -> Option<Answer> {
        let endpoint = sent.endpoint(unique);
        let alike: Vec<_> =
            broken.writes.iter().filter(|write| write.step == action && write.goes_to(&endpoint)).collect();
        let call = (alike.first()?.endpoint.clone(), action);
        let earlier = self.0.borrow().iter().filter(|stopped| **stopped == call).count();
        // A page that tries again gets the last answer again.
        let first_time = alike[earlier.min(alike.len() - 1)];
        self.0.borrow_mut().push(call);
        Some(match broken.kind {
            Kind::Lost => stand_in::as_before(first_time, sent, unique),
            _ if broken.was_turned_down => stand_in::accepted(sent),
            Kind::Idle | Kind::Refused => stand_in::unavailable(sent),
        })
    }
}

//! Walks a flow marked `once` for the first path that calls it, and starts later paths from what it left.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;

use anyhow::Result;
use tokio::sync::{Mutex, OwnedMutexGuard};

use super::session::{Handover, Session};
use crate::model::failure::Failure;
use crate::plan::Feature;
use crate::plan::path::BoundStep;

/// A run's, by call. Each is locked while its flow is walked, so that paths side by side wait for it.
#[derive(Default)]
pub struct Handovers(RefCell<HashMap<String, Place>>);

type Place = Arc<Mutex<Option<Handover>>>;

/// One walk's calls.
pub struct Calls<'a> {
    handovers: &'a Handovers,
    feature: &'a Feature,
    /// Only a flow that ends before this step is shared. A path's end, and a break, are always walked.
    pub shared_before: usize,
    /// The numbers of the steps that a handover has stood in for.
    taken_over: Range<usize>,
    /// Innermost last.
    being_walked: Vec<Walked>,
    /// Each with the person who has what is in it.
    used: Vec<(Place, String)>,
}

struct Walked {
    steps: Range<usize>,
    person: String,
    place: OwnedMutexGuard<Option<Handover>>,
}

impl Handovers {
    /// A service that starts again may have forgotten its sessions.
    pub fn forget(&self) {
        self.0.take();
    }
}

impl<'a> Calls<'a> {
    pub fn new(handovers: &'a Handovers, feature: &'a Feature) -> Self {
        Self {
            handovers,
            feature,
            shared_before: feature.steps.len(),
            taken_over: 0..0,
            being_walked: vec![],
            used: vec![],
        }
    }

    /// Before step `number`. Says whether it need not be taken.
    pub async fn stands_in_for(&mut self, number: usize, session: &mut Session<'_>) -> Result<bool> {
        let once = self.feature.steps.get(number - 1).and_then(|bound| bound.once.as_ref());
        let Some(once) =
            once.filter(|once| !self.taken_over.contains(&number) && number + once.length <= self.shared_before)
        else {
            return Ok(self.taken_over.contains(&number));
        };
        let numbers = number..number + once.length;
        let steps = &self.feature.steps[number - 1..][..once.length];
        let Some(call) = session.call_of(once, steps) else { return Ok(false) };
        let place = self.handovers.0.borrow_mut().entry(call).or_default().clone();
        self.used.push((place.clone(), session.person().to_owned()));
        let mut place = place.lock_owned().await;
        if let Some(handover) = &*place
            && session.take_over(handover, steps, number).await?
        {
            self.taken_over = numbers;
            return Ok(true);
        }
        *place = None;
        self.being_walked.push(Walked { steps: numbers, person: session.person().to_owned(), place });
        Ok(false)
    }

    /// After step `number` has passed. Settling the page may fail it after all.
    pub async fn hand_over_after(&mut self, number: usize, session: &mut Session<'_>) -> Result<Option<Failure>> {
        while let Some(Walked { steps, person, mut place }) = self.being_walked.pop_if(|it| it.steps.end == number + 1)
        {
            if let Some(failure) = session.pass_over().await? {
                return Ok(Some(failure));
            }
            let steps = &self.feature.steps[steps.start - 1..number];
            // A handover is of one person.
            let is_theirs = |bound: &BoundStep| bound.keys().get("as").is_none_or(|name| *name == person);
            if steps.iter().all(is_theirs) {
                *place = session.hand_over(steps).await?;
            }
        }
        Ok(None)
    }

    /// For the end of a walk. If it has signed out, the service may have ended the session for everyone.
    pub async fn withdraw_what_was_ended(&mut self, session: &Session<'_>) {
        self.give_up();
        for (place, person) in &self.used {
            let mut place = place.lock().await;
            if let Some(handover) = &*place
                && session.has_lost_part_of(handover, person).await
            {
                *place = None;
            }
        }
    }

    /// For a walk that has failed, so that no other waits for it.
    pub fn give_up(&mut self) {
        self.being_walked.clear();
    }
}

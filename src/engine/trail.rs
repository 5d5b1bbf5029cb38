//! What led up to a failure: a walk's requests, and the screen that each step met.

use std::collections::VecDeque;

use super::World;
use crate::model::event::{Event, Screen, Subject};
use crate::model::trace::{Request, StepTrace};

const MOST_REQUESTS: usize = 50;

pub struct Trail<'a> {
    world: &'a World<'a>,
    feature: usize,
    requests: VecDeque<Request>,
    pub keeps_screens: bool,
}

impl<'a> Trail<'a> {
    pub fn new(world: &'a World<'a>, feature: usize, is_for_a_report: bool) -> Self {
        // A report is about a feature's first failure, whose screens a later walk must leave alone.
        let has_failed_before = || {
            let events = world.events();
            let mut endings = events.iter().filter_map(Event::ending);
            endings.any(|(subject, ending)| subject == Subject::Feature(feature) && ending.failure().is_some())
        };
        Self { world, feature, requests: VecDeque::new(), keeps_screens: is_for_a_report && !has_failed_before() }
    }

    pub fn note(&mut self, trace: &StepTrace) {
        for request in trace.activity.requests.iter().filter(|request| !request.is_noise()) {
            add(&mut self.requests, request);
        }
    }

    /// In the order of their steps.
    pub fn requests(&self) -> Vec<Request> {
        let mut requests = Vec::from(self.requests.clone());
        requests.sort_by_key(|request| request.step);
        requests
    }

    pub fn screens(&self) -> Vec<Screen> {
        let output = &self.world.output;
        let feature = &self.world.plan.features[self.feature];
        let screen = |step| {
            let path = output.screen(&feature.id, step);
            (self.keeps_screens && path.exists()).then(|| Screen { step, screenshot: output.relative(&path) })
        };
        (1..=feature.steps.len()).filter_map(screen).collect()
    }

    /// For a walk that did not fail.
    pub fn discard_screens(&self) {
        if self.keeps_screens {
            drop(std::fs::remove_dir_all(self.world.output.screens(&self.world.plan.features[self.feature].id)));
        }
    }
}

/// A read that one step repeats is kept once. When there is no room, the oldest of those that matter least goes.
fn add(requests: &mut VecDeque<Request>, new: &Request) {
    if !new.is_a_write() {
        requests.retain(|old| old.step != new.step || !old.is_like(new));
    }
    requests.push_back(new.clone());
    if requests.len() > MOST_REQUESTS {
        let least = requests.iter().enumerate().min_by_key(|(_, request)| request.weight());
        requests.remove(least.map_or(0, |(index, _)| index));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_write_outlasts_any_number_of_reads() {
        let request =
            |method: &str, url: String| Request { method: method.into(), url, status: Some(200), ..Request::default() };
        let mut requests = VecDeque::new();
        add(&mut requests, &request("POST", "/save".into()));
        (0..200).for_each(|poll| add(&mut requests, &request("GET", format!("/poll?after={}", poll / 2))));
        assert_eq!(requests.len(), MOST_REQUESTS);
        assert_eq!(requests[0].url, "/save");
        assert_eq!(requests[MOST_REQUESTS - 2].url, "/poll?after=98");
    }
}

//! Chooses how to break a path, from its steps and from what its first walk wrote.

mod purpose;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::Duration;

use self::purpose::{Purpose, Sorted};
use super::endings::Endings;
use crate::model::browser_step::{Action, BrowserStep};
use crate::model::challenge::{Break, Challenge, Finding, Kind};
use crate::model::event::{Event, Subject};
use crate::model::step;
use crate::model::trace::StepTrace;
use crate::plan::path::BoundStep;
use crate::plan::{Feature, Plan, depth, proof};
use crate::sys::shell;

/// A command that is only these prepares the ground, and is no action.
const HOUSEKEEPING: [&str; 3] = ["rm", "mkdir", "sleep"];

/// The ways to break one path that has passed.
#[derive(Default)]
pub struct Choice {
    pub breaks: Vec<Break>,
    /// How long each step took.
    pub times: Vec<Duration>,
    /// The actions that its end or a criterion is about. The others only lead up to those.
    decisive: Vec<usize>,
}

/// How a step stands to the assertions after it.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    NoAction,
    Action,
    /// It checks its own outcome, which is that nothing else changes: a refusal, a dismissed dialog, a download.
    Complete,
}

/// Whether the feature may be walked more often than a person asked for.
pub fn may_be_repeated(plan: &Plan, feature: &Feature) -> bool {
    feature.approval.is_none() && feature.services.iter().all(|service| plan.services[*service].is_started_here())
}

/// For each of `features` that has passed.
pub fn choose(plan: &Plan, features: &[usize], events: &[Event]) -> BTreeMap<usize, Choice> {
    let endings = Endings::new(events);
    let choice = |index: &usize| {
        let walk = endings.of(Subject::Feature(*index)).passed_walk()?;
        // What is done on a server of someone else's is not ours to do again.
        let is_at_home = walk.iter().all(|trace| trace.foreign_server.is_none());
        Some((*index, if is_at_home { Choice::of(&plan.features[*index], walk) } else { Choice::default() }))
    };
    features.iter().filter_map(choice).collect()
}

impl Choice {
    fn of(feature: &Feature, walk: &[&StepTrace]) -> Self {
        let path = 1..=feature.steps.len();
        let writes: Vec<_> = walk.iter().flat_map(|trace| &trace.activity.writes).collect();
        let mut writes = purpose::sort(&writes);
        writes.retain(|it| path.contains(&it.write.step));
        let roles = roles(feature, &writes);

        // By action, the first assertion that has to depend on it.
        let mut decisive = BTreeMap::new();
        let assertions = path.clone().filter(|number| feature.steps[number - 1].step.proves.is_some());
        for assertion in assertions.chain([feature.steps.len()]) {
            let action = roles[..assertion].iter().rposition(|role| *role != Role::NoAction);
            decisive.extend(
                action.map(|index| index + 1).filter(|it| !decisive.contains_key(it)).map(|it| (it, assertion)),
            );
        }
        let left_out =
            decisive.iter().filter(|(action, assertion)| action < assertion && roles[*action - 1] == Role::Action);
        let mut breaks: Vec<_> = left_out
            .map(|(step, until)| Break { kind: Kind::Idle, step: *step, until: *until, writes: vec![] })
            .collect();
        breaks.extend(path.clone().filter_map(|step| refused(feature, step, &writes)));
        breaks.extend(path.filter_map(|step| lost(feature, step, &writes)));
        breaks.retain(|broken| !feature.waive.contains(&broken.kind));
        Self { breaks, times: walk.iter().map(|trace| trace.took).collect(), decisive: decisive.into_keys().collect() }
    }

    /// Whether `other`, a challenge of `its` path, has already shown what `broken` would.
    pub fn is_covered_by(&self, feature: &Feature, broken: &Break, (its, other): (&Feature, &Challenge)) -> bool {
        let is_alike =
            other.result == Finding::Caught && other.kind == broken.kind && other.endpoints == broken.endpoints();
        let is_the_same_step =
            its.step(other.step).is_some_and(|theirs| is_shared(&feature.steps[broken.step - 1], theirs));
        broken.kind != Kind::Idle && is_alike && (is_the_same_step || !self.decisive.contains(&broken.step))
    }

    /// Whether it breaks a flow that only leads up to what the path is about, and that an `agreed` path calls too.
    pub fn is_agreed_in(&self, feature: &Feature, broken: &Break, agreed: &Feature) -> bool {
        let step = &feature.steps[broken.step - 1];
        !self.decisive.contains(&broken.step) && agreed.steps.iter().any(|theirs| is_shared(step, theirs))
    }
}

/// Two paths have one step only through a flow.
fn is_shared(ours: &BoundStep, theirs: &BoundStep) -> bool {
    Arc::ptr_eq(&ours.step, &theirs.step)
}

fn roles(feature: &Feature, writes: &[Sorted]) -> Vec<Role> {
    let is_an_error = |status: &Option<u16>| status.is_some_and(|status| status >= 400);
    let mut given = vec![];
    let role = |(bound, number): (&BoundStep, usize)| {
        let mut texts = depth::given(bound);
        texts.retain(|text| !given.contains(text));
        let gives_a_new_text = !texts.is_empty();
        given.extend(texts);
        match &bound.step.kind {
            step::Kind::Browser(BrowserStep::Act { action, status, dialog }) => match action {
                _ if action.leaves() => Role::NoAction,
                _ if is_an_error(status) || dialog.as_ref().is_some_and(|dialog| !dialog.accept) => Role::Complete,
                // It is a way of looking, and must not stand in for the action whose result it looks for.
                Action::Scroll(_) => Role::NoAction,
                Action::Download { .. } => Role::Complete,
                _ => Role::Action,
            },
            step::Kind::Http(_) => match writes.iter().find(|it| it.write.step == number).map(|it| it.purpose) {
                None | Some(Purpose::Reads) => Role::NoAction,
                Some(Purpose::WasRejected) => Role::Complete,
                Some(Purpose::SignsInOrOut | Purpose::Changes | Purpose::Stores) => Role::Action,
            },
            step::Kind::Run(run) if run.exit.is_some_and(|code| code != 0) => Role::Complete,
            step::Kind::Run(run) if is_housekeeping(run.command.as_str()) => Role::NoAction,
            step::Kind::Run(run) if gives_a_new_text || (run.stdout.is_empty() && run.stderr.is_empty()) => {
                Role::Action
            }
            _ => Role::NoAction,
        }
    };
    feature.steps.iter().zip(1..).map(role).collect()
}

fn is_housekeeping(script: &str) -> bool {
    let is_chore = |call: &shell::Call| call.words.first().is_some_and(|program| HOUSEKEEPING.contains(&&**program));
    shell::plain_calls(script).is_some_and(|calls| calls.iter().all(is_chore))
}

/// Only on a page. An HTTP step checks its status itself, and could not miss.
fn refused(feature: &Feature, step: usize, writes: &[Sorted]) -> Option<Break> {
    let own = writes.iter().filter(|it| it.write.step == step && may_keep_something(it));
    let writes: Vec<_> = own.map(|it| it.write.clone()).collect();
    let is_on_a_page = |bound: &&BoundStep| matches!(bound.step.kind, step::Kind::Browser(_));
    let mut row = feature.steps[step..]
        .iter()
        .take_while(|bound| is_on_a_page(bound) && proof::only_looks(&bound.step))
        .peekable();
    // A refused form leaves an error page, on which any absence holds.
    let asks_an_error_page = writes.iter().any(|it| it.sent.is_a_form)
        && row.peek().is_some()
        && !row.any(|it| proof::asserts_content(&it.step));
    let can_miss = is_on_a_page(&&feature.steps[step - 1]) && !writes.is_empty() && !asks_an_error_page;
    can_miss.then_some(Break { kind: Kind::Refused, step, until: feature.steps.len(), writes })
}

/// A later write that would bring the same thing after all, as a save does after a draft, is lost with it.
fn lost(feature: &Feature, step: usize, writes: &[Sorted]) -> Option<Break> {
    let own: Vec<_> = writes.iter().filter(|it| it.write.step == step && it.purpose == Purpose::Stores).collect();
    let restart =
        (step..feature.steps.len()).find(|index| matches!(feature.steps[*index].step.kind, step::Kind::Restart(_)));
    let repeats = |later: &Sorted, first: &&Sorted| {
        let is_the_same_update = first.write.sent.method != "POST"
            && later.write.endpoint == first.write.endpoint
            && later.write.sent.url == first.write.sent.url;
        is_the_same_update || first.new_texts.iter().any(|text| later.write.sent.text().contains(text))
    };
    let is_lost = |it: &&Sorted| {
        let is_in_reach = (step..=restart.unwrap_or(usize::MAX)).contains(&it.write.step) && may_keep_something(it);
        is_in_reach && own.iter().any(|first| std::ptr::eq(*first, *it) || repeats(it, first))
    };
    let writes: Vec<_> = writes.iter().filter(is_lost).map(|it| it.write.clone()).collect();
    (!writes.is_empty()).then_some(Break { kind: Kind::Lost, step, until: feature.steps.len(), writes })
}

fn may_keep_something(sorted: &Sorted) -> bool {
    matches!(sorted.purpose, Purpose::Changes | Purpose::Stores)
}

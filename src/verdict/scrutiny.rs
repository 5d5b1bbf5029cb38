//! What can be said against a path that has passed: it proves too little.

use std::sync::LazyLock;

use regex::Regex;

use crate::manifest::settings::Requirement;
use crate::model::challenge::{Challenge, Finding, Kind, Opinion, Waiver};
use crate::model::report::PathChange;
use crate::model::step;
use crate::model::trace::StepTrace;
use crate::plan::{Feature, Plan, criteria, depth, proof};
use crate::sys::text::plural;

/// What is known of one feature's path, beyond its walks.
#[derive(Clone, Default)]
pub struct Scrutiny {
    /// Present if its path or its criteria are new since the base.
    pub change: Option<PathChange>,
    pub challenges: Vec<Challenge>,
    pub awaits_challenges: bool,
    pub review: Option<Opinion>,
    pub awaits_review: bool,
}

/// Why a path that passes proves nothing.
pub enum Weakness<'a> {
    /// Each criterion with its number.
    Unclaimed(Vec<(usize, &'a str)>),
    /// The step that asserted the text.
    OnlyInTheBrowser(usize),
    /// All that it asserts is what a server says of an address that it does not know.
    OnlyNotFound,
    /// The stub at this step faked a success of the product's own.
    Faked(usize),
    Missed(&'a Challenge),
    Refused(&'a str),
}

impl Scrutiny {
    /// `walk` is one that passed, if this run has one.
    pub fn weaknesses<'a>(
        &'a self,
        plan: &Plan,
        feature: &'a Feature,
        walk: Option<&[&StepTrace]>,
    ) -> Vec<Weakness<'a>> {
        let unclaimed = self.change.as_ref().map(|_| criteria::unclaimed(feature)).filter(|all| !all.is_empty());
        let missed = self.challenges.iter().filter(|challenge| challenge.result == Finding::Missed);
        let refusal = self.review.iter().filter(|opinion| !opinion.accept);
        let mut found: Vec<_> = unclaimed.map(Weakness::Unclaimed).into_iter().collect();
        found.extend(walk.and_then(|walk| only_in_the_browser(plan, feature, walk)).map(Weakness::OnlyInTheBrowser));
        let faked = walk.into_iter().flatten().flat_map(|trace| &trace.activity.fakes).min();
        found.extend(faked.filter(|_| !feature.waive.contains(&Waiver::Stub)).copied().map(Weakness::Faked));
        let has_caught = self.challenges.iter().any(|challenge| challenge.result == Finding::Caught);
        found.extend(
            (self.change.is_some() && !has_caught && only_finds_nothing(feature)).then_some(Weakness::OnlyNotFound),
        );
        found.extend(missed.map(Weakness::Missed));
        found.extend(refusal.map(|opinion| Weakness::Refused(&opinion.why)));
        found
    }

    /// For the evidence line, such as `caught idle + lost`.
    pub fn summary(&self, feature: &Feature) -> Vec<String> {
        let found = |result: Finding| {
            let has = move |kind: &Kind| self.challenges.iter().any(|it| it.kind == *kind && it.result == result);
            Kind::ALL.into_iter().filter(has).map(Kind::name).collect()
        };
        let list = |word: &str, names: Vec<&str>| (!names.is_empty()).then(|| format!("{word} {}", names.join(" + ")));
        let stubs = feature.steps.iter().filter(|bound| matches!(bound.step.kind, step::Kind::Stub(_))).count();
        let is_unchallenged = self.change.is_some() && self.challenges.is_empty() && feature.waive.is_empty();
        let parts = [
            (stubs > 0).then(|| plural(stubs, "stub")),
            list("caught", found(Finding::Caught)),
            list("inconclusive on", found(Finding::Inconclusive)),
            list("waived", feature.waive.iter().map(|waiver| waiver.name()).collect()),
            is_unchallenged.then(|| "not challenged".to_owned()),
            self.review.as_ref().map(|_| "reviewed".to_owned()),
        ];
        parts.into_iter().flatten().collect()
    }
}

/// For `require = "stored"`: the assertion, if no service sent the text between the restart and any that reads it back.
fn only_in_the_browser(plan: &Plan, feature: &Feature, walk: &[&StepTrace]) -> Option<usize> {
    if !feature.require.contains(&Requirement::Stored) {
        return None;
    }
    let was_served = |reading: &depth::ReadingBack| {
        let since_the_restart = walk.get(reading.restart..reading.assertion).unwrap_or_default();
        reading
            .on_a_page
            .as_ref()
            .is_none_or(|text| since_the_restart.iter().any(|trace| trace.activity.served.contains(text)))
    };
    let readings = depth::readings_back(feature, &plan.services);
    readings.first().filter(|_| !readings.iter().any(was_served)).map(|reading| reading.assertion)
}

fn only_finds_nothing(feature: &Feature) -> bool {
    static NOT_FOUND: LazyLock<Regex> = LazyLock::new(|| {
        let stock = "cannot (get|post|put|patch|delete)|\"(404:? )?((file|page) )?not found\\.?\"|\"404\"|page could not be found|requested url was not found|whitelabel error";
        Regex::new(&format!("(?i){stock}")).expect("the pattern is valid")
    });
    let mut assertions = feature.steps.iter().filter(|bound| proof::asserts_content(&bound.step)).peekable();
    assertions.peek().is_some() && assertions.all(|bound| NOT_FOUND.is_match(&bound.keys().to_string()))
}

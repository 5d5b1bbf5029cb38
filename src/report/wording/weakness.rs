//! The words for a path that passes and proves too little, each with what to do about it.

use crate::model::challenge::{Challenge, Kind};
use crate::model::report::{CriterionReport, FeatureReport};
use crate::model::step::{self, Step, inline};
use crate::plan::{Feature, proof};
use crate::sys::text::excerpt;
use crate::verdict::Weakness;

const LISTED_CRITERIA: usize = 10;

pub fn advise(feature: &Feature, weakness: &Weakness) -> String {
    match weakness {
        Weakness::Unclaimed(criteria) => {
            let named = |(number, text): &(usize, &str)| format!("{number}, \"{}\"", excerpt(text, 200));
            let named: Vec<_> = criteria.iter().take(LISTED_CRITERIA).map(named).collect();
            let number = criteria.first().map_or(1, |(number, _)| *number);
            format!(
                "no assertion proves criterion {}: give each its own, marked as with `proves = {number}`",
                named.join(", or criterion ")
            )
        }
        Weakness::OnlyInTheBrowser(step) => format!(
            "`require` has \"stored\", and no service sent the text that step {step} saw after the restart, so the \
             browser kept it: store it in the service (if a socket, a stream or a search for that very text \
             brings it, assert it with a `get`)"
        ),
        Weakness::OnlyNotFound => {
            "it only asserts what any server says of an unknown address, so it passes with no code at all".into()
        }
        Weakness::Faked(step) => format!(
            "the stub of step {step} stands in for the product's own service with a success, or with data, so the path \
             would pass with no back end. Let the service answer; a stub may fake its errors, and other hosts"
        ),
        Weakness::Missed(challenge) => format!("missed `{}`: {}", challenge.kind.name(), miss(feature, challenge)),
        Weakness::Refused("") => "the reviewer refused it, and gave no reason".into(),
        Weakness::Refused(why) => format!("the reviewer refused it: {why}"),
    }
}

fn miss(feature: &Feature, challenge: &Challenge) -> String {
    let Challenge { step, ended_at, .. } = challenge;
    let bound = feature.step(*step);
    let action = format!("step {step} {}", bound.map(|bound| excerpt(&inline(&bound.keys()), 100)).unwrap_or_default());
    let writes = excerpt(&challenge.endpoints.join(", "), 100);
    let is_on_a_page = bound.is_some_and(|bound| matches!(bound.step.kind, step::Kind::Browser(_)));
    match challenge.kind {
        Kind::Idle => format!(
            "without {action}, step {ended_at} still passes. Make that action do what the feature asks, and by that step \
             assert something that only it brings about, such as a `{{{{unique}}}}` text{}",
            if is_on_a_page {
                ". If it is an error that shows once its field is left, fill in that field last"
            } else {
                ""
            }
        ),
        Kind::Refused if challenge.was_turned_down => format!(
            "the service turned the {writes} of {action} down, and the path passes whether it does or not. Make the write \
             work, or assert what the page says of the refusal"
        ),
        Kind::Refused if only_an_absence_follows(feature, *step) => format!(
            "when the {writes} of {action} is answered 503, the path still passes. An absence holds on an error page too: \
             reload, assert something that must still be there, and then the absence"
        ),
        Kind::Refused => format!(
            "when the {writes} of {action} is answered 503, the path still passes. Reload and assert the result, or \
             have the page show it only once the service has said yes"
        ),
        Kind::Lost => format!(
            "when the {writes} of {action} never arrives, the path still passes, so nothing read it back. {}, then \
             assert what was stored",
            if is_on_a_page { "Reload" } else { "`get` it" }
        ),
    }
}

fn only_an_absence_follows(feature: &Feature, step: usize) -> bool {
    let rest = || feature.steps.iter().skip(step).map(|bound| &bound.step);
    let is_an_absence = |step: &Step| matches!(&step.kind, step::Kind::Browser(it) if it.absent_target().is_some());
    rest().any(|step| is_an_absence(step)) && rest().all(|step| is_an_absence(step) || !proof::asserts(step))
}

/// A line for each, with its number and the steps that claim it.
pub fn criteria(feature: &FeatureReport) -> impl Iterator<Item = String> {
    feature.criteria.iter().zip(1..).map(|(CriterionReport { text, steps }, number)| {
        let steps: Vec<_> = steps.iter().map(|step| format!("step {step}")).collect();
        let claim = if steps.is_empty() { "unclaimed".to_owned() } else { steps.join(", ") };
        format!("criterion {number} ({claim}): {}", excerpt(text, 300))
    })
}

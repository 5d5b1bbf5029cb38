//! The breaks that keep an action's writes from arriving.

use std::ops::Range;

use super::purpose::{Purpose, Sorted};
use crate::model::challenge::{Break, Kind};
use crate::model::step;
use crate::model::write::Write;
use crate::plan::{Feature, proof};

/// Only on a page. An HTTP step checks its status itself, and could not miss.
pub fn refused(feature: &Feature, step: usize, all: &[Sorted]) -> Option<Break> {
    let own = |is_it: fn(&Sorted) -> bool| -> Vec<Write> {
        all.iter().filter(|it| it.write.step == step && is_it(it)).map(|it| it.write.clone()).collect()
    };
    let accepted = own(may_keep_something);
    let was_turned_down = accepted.is_empty();
    // A form's answer is the page, which cannot say anything else than its server does.
    let writes = if was_turned_down {
        own(|it| it.purpose == Purpose::WasRejected && !it.write.sent.is_a_page)
    } else {
        accepted
    };
    // A refused form leaves an error page, on which any absence holds.
    let mut row = row_after(feature, step);
    let asks_an_error_page = writes.iter().any(|it| it.sent.is_a_page)
        && !row.is_empty()
        && !row.any(|number| proof::asserts_content(&feature.steps[number - 1].step));
    let can_miss = is_on_a_page(feature, step) && !writes.is_empty() && !asks_an_error_page;
    can_miss.then(|| Break { was_turned_down, ..Break::new(Kind::Refused, step, feature.steps.len(), writes) })
}

/// A later write that would bring the same thing after all, as a save does after a draft, is lost with it.
pub fn lost(feature: &Feature, step: usize, all: &[Sorted]) -> Option<Break> {
    let own: Vec<_> = all.iter().filter(|it| it.write.step == step && it.purpose == Purpose::Stores).collect();
    let is_a_restart = |index: &usize| matches!(feature.steps[*index].step.kind, step::Kind::Restart(_));
    let reach = step..=(step..feature.steps.len()).find(is_a_restart).unwrap_or(usize::MAX);
    let is_lost = |it: &&Sorted| {
        let goes_with = |first: &&Sorted| first.write.number == it.write.number || repeats(it.write, first);
        reach.contains(&it.write.step) && may_keep_something(it) && own.iter().any(goes_with)
    };
    let writes: Vec<_> = all.iter().filter(is_lost).map(|it| it.write.clone()).collect();
    let leads_on = own.iter().any(|it| it.write.sent.is_a_page && (300..400).contains(&it.write.answer.status));
    let on_the_next_page = if leads_on { row_after(feature, step) } else { 0..0 };
    (!writes.is_empty())
        .then(|| Break { on_the_next_page, ..Break::new(Kind::Lost, step, feature.steps.len(), writes) })
}

/// The same `POST` again does not count: it is there to find the first one.
fn repeats(later: &Write, first: &Sorted) -> bool {
    let has_its_text = first.new_texts.iter().any(|text| later.sent.text().contains(text));
    match (later.endpoint == first.write.endpoint, &*later.sent.method) {
        (true, "POST") => has_its_text && later.step == first.write.step,
        (true, _) => has_its_text || later.sent.url == first.write.sent.url,
        (false, _) => has_its_text,
    }
}

fn may_keep_something(sorted: &Sorted) -> bool {
    matches!(sorted.purpose, Purpose::Changes | Purpose::Stores)
}

/// The numbers of the assertions on a page that follow the step.
fn row_after(feature: &Feature, step: usize) -> Range<usize> {
    let asserts = |number: &usize| is_on_a_page(feature, *number) && proof::only_looks(&feature.steps[number - 1].step);
    step + 1..step + 1 + (step + 1..=feature.steps.len()).take_while(asserts).count()
}

fn is_on_a_page(feature: &Feature, number: usize) -> bool {
    matches!(feature.steps[number - 1].step.kind, step::Kind::Browser(_) | step::Kind::Request(_))
}

//! Lines up two versions of a path, and lists the steps that were removed, changed or planted.

use std::ops::Range;

pub use super::term::{Term, includes};

pub struct Problem {
    pub message: String,
    pub exactly: String,
}

/// What became of an agreed step. The numbers are places in the new path.
#[derive(Clone, Copy)]
enum Fate {
    Kept(usize),
    Changed(usize),
    Removed,
}

impl Fate {
    fn place(self) -> Option<usize> {
        match self {
            Self::Kept(place) | Self::Changed(place) => Some(place),
            Self::Removed => None,
        }
    }
}

pub fn weakenings(old: &[Term], new: &[Term]) -> Vec<Problem> {
    let mut problems = vec![];
    let mut next = 0;
    let mut is_end_kept = true;
    let fates = fates(old, new);
    for (position, (was, fate)) in old.iter().zip(fates.iter().copied()).enumerate() {
        let number = position + 1;
        if let Some(place) = fate.place() {
            problems.extend(additions(old, new, next..place));
            next = place + 1;
        }
        match fate {
            Fate::Kept(_) => {}
            Fate::Changed(place) => problems.push(Problem {
                message: format!("step {number} changed: from {} to {}", was.show(), new[place].show()),
                exactly: format!("{number} {} {}", was.keys, new[place].keys),
            }),
            Fate::Removed if is_spare(old, position, new, &fates) => {}
            Fate::Removed => problems.push(Problem {
                message: format!("step {number} removed: {}", was.show()),
                exactly: format!("{number} {}", was.keys),
            }),
        }
        is_end_kept = matches!(fate, Fate::Kept(_));
    }
    // What follows the last agreed step cannot help it to pass, unless that step is gone.
    if !is_end_kept {
        problems.extend(additions(old, new, next..new.len()));
    }
    problems
}

/// Whether the path can do without `old[position]`. A challenge needs some input there, to leave it out.
fn is_spare(old: &[Term], position: usize, new: &[Term], fates: &[Fate]) -> bool {
    let was = &old[position];
    let count = |path: &[Term]| path.iter().filter(|step| *step == was).count();
    let other_steps =
        |places: Range<usize>| places.filter(|it| !old[*it].is_input()).filter_map(|it| fates[it].place());
    let start = other_steps(0..position).next_back().unwrap_or(0);
    let end = other_steps(position..old.len()).next().unwrap_or(new.len());
    // One that has only moved may now come after the reload that was to test it.
    was.may_be_dropped() && count(new) < count(old) && new[start..end].iter().any(Term::is_input)
}

fn fates(old: &[Term], new: &[Term]) -> Vec<Fate> {
    let mut next = 0;
    let find = |position| {
        let fate = fate(old, position, new, next);
        next = fate.place().map_or(next, |place| place + 1);
        fate
    };
    (0..old.len()).map(find).collect()
}

/// Looks for `old[position]` in `new`, from `start` on.
fn fate(old: &[Term], position: usize, new: &[Term], start: usize) -> Fate {
    let was = &old[position];
    let later = &old[position + 1..];
    let inputs = |steps: &[Term]| steps.iter().filter(|step| step.is_input()).count();
    let may_be_gone = was.is_input() && inputs(&new[start..]) <= inputs(later);
    // Where a step was dropped, the next one is not that step with a new target.
    let is_a_later_one = |step: &Term| step != was && later.iter().take_while(|it| it.is_input()).any(|it| it == step);
    if may_be_gone && new[start..].iter().find(|step| step.is_input()).is_some_and(is_a_later_one) {
        return Fate::Removed;
    }
    let chances = |due: &Term| (start..new.len()).filter(|place| due.is_kept_by(&new[*place])).collect::<Vec<_>>();
    let last_chance = if may_be_gone {
        // Input that is like it further on is another step's.
        later.iter().find(|step| !step.is_input()).and_then(|due| chances(due).first().copied())
    } else {
        // A step may not be found by reaching past the last chance of an assertion that is still due.
        later.iter().find(|step| !step.is_aimed()).and_then(|due| chances(due).pop())
    };
    let mut within_reach = start..last_chance.map_or(new.len(), |place| place + 1);
    if let Some(place) = within_reach.find(|place| was.is_kept_by(&new[*place])) {
        return Fate::Kept(place);
    }
    let replaces_it = |place: &usize| new[*place].verb() == was.verb() && !old.contains(&new[*place]);
    (start..last_chance.unwrap_or(new.len())).find(replaces_it).map_or(Fate::Removed, Fate::Changed)
}

fn additions(old: &[Term], new: &[Term], places: Range<usize>) -> impl Iterator<Item = Problem> {
    places.filter(|place| !new[*place].is_harmless_among(old)).map(|place| Problem {
        message: format!("step {} added ahead of what was agreed: {}", place + 1, new[place].show()),
        exactly: format!("added {}", new[place].keys),
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    const ASSERTED_KEYS: [&str; 8] = ["see", "not_see", "url", "title", "contains", "stdout", "count", "status"];

    /// Few words, so that steps often repeat.
    fn step() -> impl Strategy<Value = Term> {
        (0..10, "[ab]").prop_map(|(kind, word)| {
            let keys = match kind {
                0 => json!({ "click": word }),
                1 => json!({ "fill": word, "with": "x" }),
                2 => json!({ "reload": true }),
                3 => json!({ "see": word }),
                4 => json!({ "see": word, "count": 2 }),
                5 => json!({ "not_see": word }),
                6 => json!({ "url": word }),
                7 => json!({ "get": "/", "contains": word }),
                8 => json!({ "post": "/", "status": 201 }),
                _ => json!({ "run": "app", "stdout": word }),
            };
            Term { keys }
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), cases: 2000, failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn removing_a_step_is_seen_unless_it_is_input_beside_other_input(old in prop::collection::vec(step(), 1..10), which: prop::sample::Index) {
            let mut new = old.clone();
            let place = which.index(old.len());
            let removed = new.remove(place);
            let has_company = new.iter().take(place + 1).skip(place.saturating_sub(1)).any(Term::is_input);
            prop_assert_eq!(weakenings(&old, &new).is_empty(), removed.is_input() && has_company);
        }

        #[test]
        fn changing_or_dropping_any_expectation_is_seen(old in prop::collection::vec(step(), 1..10), which: prop::sample::Index, drops: bool) {
            let places: Vec<_> = (0..old.len()).flat_map(|step| ASSERTED_KEYS.map(|key| (step, key))).filter(|(step, key)| old[*step].keys.get(key).is_some()).collect();
            if !places.is_empty() {
                let (step, key) = places[which.index(places.len())];
                let mut new = old.clone();
                if drops { new[step].keys.as_object_mut().unwrap().shift_remove(key); } else { new[step].keys[key] = json!("other"); }
                prop_assert!(!weakenings(&old, &new).is_empty());
            }
        }

        #[test]
        fn added_assertions_and_clicks_and_new_targets_are_free(old in prop::collection::vec(step(), 0..10), at: [prop::sample::Index; 2], word in "[abc]") {
            let mut new = old.clone();
            for click in new.iter_mut().filter_map(|step| step.keys.get_mut("click")) {
                *click = json!("renamed");
            }
            new.insert(at[0].index(new.len() + 1), Term { keys: json!({ "see": word }) });
            new.insert(at[1].index(new.len() + 1), Term { keys: json!({ "click": word }) });
            prop_assert!(weakenings(&old, &new).is_empty());
        }
    }
}

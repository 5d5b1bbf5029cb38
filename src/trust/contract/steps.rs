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

pub fn weakenings(old: &[Term], new: &[Term]) -> Vec<Problem> {
    let mut problems = vec![];
    let mut next = 0;
    let mut is_end_kept = true;
    for (position, was) in old.iter().enumerate() {
        let fate = fate(old, position, new, next);
        let number = position + 1;
        if let Fate::Kept(place) | Fate::Changed(place) = fate {
            problems.extend(additions(old, new, next..place));
            next = place + 1;
        }
        match fate {
            Fate::Kept(_) => {}
            Fate::Changed(place) => problems.push(Problem {
                message: format!("step {number} changed: from {} to {}", was.show(), new[place].show()),
                exactly: format!("{number} {} {}", was.keys, new[place].keys),
            }),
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

/// Looks for `old[position]` in `new`, from `start` on.
fn fate(old: &[Term], position: usize, new: &[Term], start: usize) -> Fate {
    let was = &old[position];
    // A step may not be found by reaching past the last chance of an assertion that is still due.
    let due = old[position + 1..].iter().find(|later| !later.is_aimed());
    let last_chance = due.and_then(|due| (start..new.len()).rfind(|place| due.is_kept_by(&new[*place])));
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
        fn removing_any_step_is_seen(old in prop::collection::vec(step(), 1..10), which: prop::sample::Index) {
            let mut new = old.clone();
            new.remove(which.index(old.len()));
            prop_assert!(!weakenings(&old, &new).is_empty());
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

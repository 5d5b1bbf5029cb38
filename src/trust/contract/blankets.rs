//! Comments and attributes that switch a linter or a type checker off for a whole source file.

use std::collections::BTreeSet;

use anyhow::Result;
use regex::Regex;

use super::configuration::Reach;
use super::version::{Difference, Version};
use super::{Weakening, exact_globs};
use crate::plan::Plan;
use crate::sys::text;

pub fn compare(old: &Version, new: &Version, plan: &Plan) -> Result<Vec<Weakening>> {
    if plan.checks.is_empty() {
        return Ok(vec![]);
    }
    let reach = Reach::of(old, plan);
    let kinds: Vec<_> = plan.verifiers.iter().flat_map(|verifier| &verifier.blanket_suppressions).collect();
    let sources = exact_globs(kinds.iter().map(|(glob, _)| glob));
    let differences = old.differences_among_many(new, |path| sources.is_match(path) && reach.holds(path))?;
    let mut found = vec![];
    for (glob, patterns) in kinds {
        let own = exact_globs([glob]);
        let written: Vec<_> = differences.iter().filter(|it| it.new.is_some() && own.is_match(&it.path)).collect();
        if written.is_empty() {
            continue;
        }
        let patterns = patterns.iter().map(|it| Regex::new(&format!("(?m){it}"))).collect::<Result<Vec<_>, _>>()?;
        for (difference, is) in written.iter().zip(new.texts(written.iter().map(|it| &*it.path))?) {
            let mut added = blankets(&is, &patterns);
            if added.is_empty() {
                continue;
            }
            // A new file, such as a generated one, was never checked.
            let Some(was) = earlier_text(old, difference, &is, &differences)? else { continue };
            for known in blankets(&was, &patterns) {
                added.iter().position(|it| it.0 == known.0).map(|place| added.remove(place));
            }
            found.extend(added.first().map(|(_, marker)| {
                let message = format!("has a new blanket suppression: {}", text::excerpt(marker, 120));
                Weakening::new(format!("source file {}", difference.path), "blanket", &message, &format!("{added:?}"))
            }));
        }
    }
    Ok(found)
}

/// Each with the number of its pattern.
fn blankets<'a>(text: &'a str, patterns: &[Regex]) -> Vec<(usize, &'a str)> {
    let of_pattern = |(index, pattern): (usize, &Regex)| -> Vec<_> {
        let markers = pattern.captures_iter(text).filter_map(|found| found.iter().flatten().last());
        markers.map(|marker| (index, marker.as_str().trim())).collect()
    };
    patterns.iter().enumerate().flat_map(of_pattern).collect()
}

/// What the file was, under this name or another.
fn earlier_text(old: &Version, file: &Difference, now: &str, all: &[Difference]) -> Result<Option<String>> {
    if file.old.is_some() {
        return old.text(&file.path).map(Some);
    }
    let lines: BTreeSet<_> = now.lines().map(str::trim).collect();
    let lives_on = |was: &String| {
        let own: Vec<_> = was.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric)).collect();
        own.iter().filter(|line| lines.contains(*line)).count() * 2 > own.len()
    };
    Ok(old.texts(all.iter().filter(|it| it.new.is_none()).map(|it| &*it.path))?.into_iter().find(lives_on))
}

//! Finds the features that someone has named: by id, by glob or by tag.

use std::collections::BTreeSet;

use anyhow::{Context, Result, ensure};

use super::Plan;
use crate::sys::text;

/// Indices into the plan's features. With no `only` and no `tags`, all are chosen but those to `skip`.
pub fn choose(plan: &Plan, only: &[String], tags: &[String], skip: &[String]) -> Result<BTreeSet<usize>> {
    let mut chosen = BTreeSet::new();
    if only.is_empty() && tags.is_empty() {
        chosen.extend(0..plan.features.len());
    }
    for pattern in only {
        chosen.extend(named(plan, pattern)?);
    }
    for tag in tags {
        chosen.extend(tagged(plan, tag)?);
    }
    for pattern in skip {
        chosen = &chosen - &named(plan, pattern)?;
    }
    Ok(chosen)
}

/// An id may itself look like a glob.
fn named(plan: &Plan, pattern: &str) -> Result<BTreeSet<usize>> {
    let exact = plan.index_of(pattern);
    if exact.is_ok() || !pattern.contains(['*', '?', '[']) {
        return Ok([exact?].into());
    }
    let glob = globset::Glob::new(pattern).with_context(|| format!("`{pattern}` is neither an id nor a glob"))?;
    let glob = glob.compile_matcher();
    let found: BTreeSet<_> = (0..plan.features.len()).filter(|it| glob.is_match(&plan.features[*it].id)).collect();
    ensure!(!found.is_empty(), "{} has no feature whose id matches `{pattern}`", plan.source.name);
    Ok(found)
}

fn tagged(plan: &Plan, tag: &str) -> Result<BTreeSet<usize>> {
    let has_it = |index: &usize| plan.features[*index].tags.iter().any(|known| known == tag);
    let found: BTreeSet<_> = (0..plan.features.len()).filter(has_it).collect();
    let known = plan.features.iter().flat_map(|feature| &feature.tags).map(String::as_str);
    let hint = || text::suggest(tag, known).map(|hint| format!("; {hint}")).unwrap_or_default();
    ensure!(!found.is_empty(), "{} has no feature with the tag `{tag}`{}", plan.source.name, hint());
    Ok(found)
}

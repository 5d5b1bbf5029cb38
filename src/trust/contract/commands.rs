//! Changes to what stands behind a check's command.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::Result;

use super::Weakening;
use super::term::Term;
use super::version::Version;
use crate::model::template::Template;
use crate::plan::scripts::{self, Piece, join};
use crate::plan::{Check, Plan};
use crate::sys::text;

pub fn folder_of(version: &Version, check: &Check) -> String {
    join(&version.folder(), check.place.dir.as_ref().map_or("", |dir| dir.as_str()))
}

/// Follows each check's command and the reviewer's, as it was at the base, through all that it runs.
pub fn compare(old: &Version, new: &Version, plan: &Plan) -> Result<Vec<Weakening>> {
    let mut found = BTreeMap::new();
    let product = if plan.checks.is_empty() { BTreeSet::new() } else { products_scripts(old, plan)? };
    let checks = plan.checks.iter().map(|it| (format!("check `{}`", it.name), folder_of(old, it), it.run.as_str()));
    let reviewer = plan.settings.reviewer.as_deref().map(|command| ("the reviewer".to_owned(), old.folder(), command));
    for (name, folder, command) in checks.chain(reviewer) {
        for piece in scripts::trail(old, &folder, command, &product)? {
            if let Some(mut change) = change_to(&piece, old, new)? {
                change.message = format!("{} ({name} runs it)", change.message);
                found.entry(change.topic()).or_insert(change);
            }
        }
    }
    Ok(found.into_values().collect())
}

/// The scripts that agreed paths run. A path that only runs a check's command says nothing about the product.
fn products_scripts(version: &Version, plan: &Plan) -> Result<BTreeSet<Piece>> {
    let is_a_checks = |command: &str| plan.checks.iter().any(|check| check.run.as_str().trim() == command.trim());
    let mut commands = BTreeSet::new();
    for feature in &plan.features {
        for Term { keys } in feature.steps.iter().map(Term::of) {
            let dir = keys["dir"].as_str().or(feature.place.dir.as_ref().map(Template::as_str));
            let folder = join(&version.folder(), dir.unwrap_or_default());
            commands.extend(keys["run"].as_str().filter(|run| !is_a_checks(run)).map(|run| (folder, run.to_owned())));
        }
    }
    let mut scripts = BTreeSet::new();
    for (folder, command) in commands {
        scripts.extend(scripts::trail(version, &folder, &command, &BTreeSet::new())?);
    }
    scripts.retain(|piece| matches!(piece, Piece::File(_)));
    Ok(scripts)
}

/// Every word of the checks' commands, and of all that those run.
pub fn words_behind_checks(version: &Version, plan: &Plan) -> Result<BTreeSet<String>> {
    let mut texts = vec![];
    for check in &plan.checks {
        texts.extend(texts_behind(version, check)?);
    }
    let words = texts.iter().flat_map(|text| text.split(|c: char| !c.is_alphanumeric() && c != '-'));
    Ok(words.map(|word| word.trim_start_matches('-').to_owned()).collect())
}

/// The check's command, and the text of all that it runs.
pub fn texts_behind(version: &Version, check: &Check) -> Result<Vec<String>> {
    let mut texts = vec![check.run.as_str().to_owned()];
    for piece in scripts::trail(version, &folder_of(version, check), check.run.as_str(), &BTreeSet::new())? {
        texts.push(match &piece {
            Piece::File(path) => version.text(path)?,
            _ => piece.read(version)?.1.unwrap_or_default(),
        });
    }
    Ok(texts)
}

fn change_to(piece: &Piece, old: &Version, new: &Version) -> Result<Option<Weakening>> {
    if let Piece::File(path) = piece {
        return Ok(old.differences(new, |other| other == path)?.first().map(|it| it.weakening("script")));
    }
    let (old_name, was) = piece.read(old)?;
    let (new_name, is) = piece.read(new)?;
    let layout_aside = |text: &String| text.replace('\n', " ; ").split_whitespace().collect::<Vec<_>>().join(" ");
    if was.as_ref().map(layout_aside) == is.as_ref().map(layout_aside) {
        return Ok(None);
    }
    let show =
        |text: &Option<String>| text.as_ref().map_or("nothing".into(), |it| text::quote(&text::excerpt(it, 150)));
    let message = format!("changed: from {} to {}", show(&was), show(&is));
    Ok(Some(Weakening::new(if is.is_some() { new_name } else { old_name }, "", &message, &format!("{was:?} {is:?}"))))
}

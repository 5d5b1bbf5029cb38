//! Changes to what stands behind a check's command.

use std::collections::BTreeMap;

use anyhow::Result;

use super::Weakening;
use super::version::Version;
use crate::plan::scripts::{self, Piece, join};
use crate::plan::{Check, Plan};
use crate::sys::text;

pub fn folder_of(version: &Version, check: &Check) -> String {
    join(&version.folder(), check.place.dir.as_ref().map_or("", |dir| dir.as_str()))
}

/// Follows each check's command, as it was at the base, through all that it runs.
pub fn compare(old: &Version, new: &Version, plan: &Plan) -> Result<Vec<Weakening>> {
    let mut found = BTreeMap::new();
    for check in &plan.checks {
        for piece in scripts::trail(old, &folder_of(old, check), check.run.as_str())? {
            if let Some(mut change) = change_to(&piece, old, new)? {
                change.message = format!("{} (check `{}` runs it)", change.message, check.name);
                found.entry(change.topic()).or_insert(change);
            }
        }
    }
    Ok(found.into_values().collect())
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

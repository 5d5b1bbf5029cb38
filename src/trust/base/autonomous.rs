//! Holds the base still while an agent works by itself.

use std::collections::BTreeSet;

use anyhow::Result;

use crate::plan::Plan;
use crate::plan::project::Project;
use crate::sys::git::Repository;
use crate::trust::contract::terms::Terms;
use crate::trust::state::{Accepted, Autonomous, State};

/// Holds the base still from now on, or lets it move again.
pub fn set_autonomous(project: &Project, is_autonomous: bool) -> Result<()> {
    update_base(project, |accepted| match &mut accepted.autonomous {
        Some(autonomous) => autonomous.has_ended = !is_autonomous,
        none => *none = is_autonomous.then(Autonomous::default),
    })
}

/// While the base is held still, makes these features part of the contract as they are now.
pub fn pin(project: &Project, plan: &Plan, ids: &BTreeSet<&str>) -> Result<()> {
    update_base(project, |accepted| {
        if let Some(autonomous) = &mut accepted.autonomous {
            autonomous.bound.extend(Terms::of(plan).features.into_iter().filter(|(id, _)| ids.contains(&**id)));
        }
    })
}

fn update_base(project: &Project, change: impl FnOnce(&mut Accepted)) -> Result<()> {
    let Some((_, branch)) = project.repository.as_ref().and_then(Repository::head) else { return Ok(()) };
    State::of(project)
        .change_ledger(|ledger| {
            ledger.bases.iter_mut().find(|(name, _)| *name == branch).map(|(_, accepted)| change(accepted))
        })
        .map(drop)
}

//! Starts the app and shows one page, for someone who is about to write a path.

use anyhow::{Context, Result, ensure};

use super::{App, Run, ensure_no_task_failed, only_checks};
use crate::engine::{self, Keep, Notes, World, tasks};
use crate::manifest::source::Source;
use crate::model::event::{Outcome, Subject};
use crate::model::page::Scene;
use crate::model::report::FailureReport;
use crate::plan::Plan;
use crate::report::failure;
use crate::trust::fingerprint::Snapshot;
use crate::trust::reuse::Reuse;

const ID: &str = "(look)";
/// Where the visit is said to be written.
const LOCATION: &str = "verify look";

pub struct Look {
    pub scene: Scene,
    /// Of the way there.
    pub failure: Option<FailureReport>,
}

/// Walks `after` first, and stays where that ends unless there is an `address`.
pub async fn look(app: &App<'_>, address: Option<&str>, after: Option<&str>) -> Result<Look> {
    let mut plan = app.project.plan()?;
    let index = match after {
        Some(id) => plan.index_of(id)?,
        None => plan.add_feature(ID),
    };
    let written_steps = plan.features[index].steps.len();
    add_visit(&mut plan, index, address)?;
    let plan = &plan;

    let snapshot = Snapshot::take(app.project, &[], None)?;
    let reuse = Reuse::new(app.project, plan, &snapshot, &[], false);
    let recall = &only_checks(|check| plan.checks[check].builds && !reuse.has_passed(check));
    let walks = &(0..plan.features.len()).map(|feature| usize::from(feature == index)).collect::<Vec<_>>();
    let run = Run { plan, root: &app.project.root, env: &[], output: "look", walks, observe: &|_| {} };
    let visit = async |world: &World| {
        let readiness = tasks::start(world, &tasks::Wanted { recall, all_services: true }).await?;
        if readiness.broken_build(plan).or(readiness.missing_service(world, &plan.features[index])).is_some() {
            return Ok(None);
        }
        engine::walk(world, index, Notes { keep: Keep::Targets, ..Notes::default() }).await.map(Some)
    };
    let (walk, events) = app.in_world(&run, visit).await?;
    ensure_no_task_failed(plan, &events)?;

    let walk = walk.filter(|walk| !matches!(walk.outcome, Outcome::Blocked(_))).context("the page was not reached")?;
    let mut failure = walk.failure().map(|details| failure::describe(plan, Subject::Feature(index), details));
    let visit_step = Some(plan.features[index].steps.len()).filter(|step| *step > written_steps);
    if let Some(failure) = failure.as_mut().filter(|failure| failure.step == visit_step) {
        failure.location = LOCATION.into();
    }
    Ok(Look { scene: walk.details.scene, failure })
}

fn add_visit(plan: &mut Plan, index: usize, address: Option<&str>) -> Result<()> {
    let feature = &plan.features[index];
    ensure!(feature.approval.is_none(), "that feature needs a person's approval for each walk");
    ensure!(
        plan.services.iter().any(|service| !service.catches_mail()) || address.is_some_and(|it| it.contains("://")),
        "the manifest has no service to look at; add a `[service.web]` whose `run` listens on $PORT"
    );
    let Some(address) = address.or((!feature.uses_browser()).then_some("/")) else { return Ok(()) };
    let step = format!("{{ open = {} }}", toml::Value::from(address));
    plan.add_step(index, &Source::decode(LOCATION, step.as_bytes())?)
}

//! Starts the app and shows one page, for someone who is about to write a path.

use anyhow::{Context, Result, bail, ensure};

use super::{Gate, Pass, only};
use crate::event::{Ending, Event, Outcome, Subject};
use crate::manifest::edit;
use crate::plan::Plan;
use crate::plan::files::{WithManifest, WorkTree};
use crate::report::terminal;
use crate::run::Keep;
use crate::trust::fingerprint::Snapshot;
use crate::trust::reuse::Reuse;

const ID: &str = "(look)";

impl Gate<'_> {
    /// Walks `after` first, and stays where that ends unless there is an `address`.
    pub async fn look(&self, address: Option<&str>, after: Option<&str>) -> Result<Ending> {
        let (project, written) = (self.project, self.project.plan()?);
        let earlier = after.map(|id| written.feature(id)).transpose()?;
        ensure!(
            earlier.is_none_or(|feature| feature.approval.is_none()),
            "that feature needs a person's approval for each walk"
        );
        ensure!(
            !written.services.is_empty() || address.is_some_and(|it| it.contains("://")),
            "the manifest has no service to look at; add a `[service.web]` whose `run` listens on $PORT"
        );
        let service = earlier
            .and_then(|feature| feature.service)
            .map(|it| format!("service = {}", toml::Value::from(written.services[it].name())));
        let address = address.or((!earlier.is_some_and(crate::plan::Feature::uses_browser)).then_some("/"));
        let visit = address.map(|address| format!("{{ open = {} }}", toml::Value::from(address))).unwrap_or_default();
        let feature = format!("[[feature]]\nid = \"{ID}\"\n{}\nsteps = [{visit}]\n", service.unwrap_or_default());
        let text = &edit::add_features(&written.source.text, &feature)?;
        let mut plan = Plan::load(
            &WithManifest { files: WorkTree(&project.root), name: &project.manifest, text },
            &project.manifest,
        )?;
        let mut index = plan.features.len() - 1;
        if let Some(position) = plan.features.iter().position(|feature| Some(&*feature.id) == after) {
            let (steps, services) =
                (std::mem::take(&mut plan.features[index].steps), plan.features[index].services.clone());
            let feature = &mut plan.features[position];
            feature.steps.extend(steps);
            feature
                .services
                .extend(services.into_iter().filter(|it| !feature.services.contains(it)).collect::<Vec<_>>());
            index = position;
        }
        let walks = &(0..plan.features.len()).map(|feature| usize::from(feature == index)).collect::<Vec<_>>();
        let snapshot = Snapshot::take(project, &[], None)?;
        let reuse = Reuse::new(project, &plan, &snapshot, &[], false);
        let recall = &only(|check| plan.checks[check].builds && !reuse.has_passed(check));
        let pass = Pass {
            plan: &plan,
            root: &project.root,
            output: "look",
            walks,
            keeps: Keep::Targets,
            starts_all_services: true,
            recall,
            observe: &|_| {},
        };
        let events = self.run(&pass).await?;
        let mut walk = None;
        for event in events {
            let Event::Ended(subject, ending) = event else { continue };
            match (subject, &ending.outcome) {
                (Subject::Task(task), Outcome::Failed(failure)) => {
                    bail!("{}", terminal::describe(&format!("`{}`", plan.name_of(task)), failure, false))
                }
                (Subject::Feature(_), _) => walk = Some(*ending),
                _ => {}
            }
        }
        let mut walk = walk.context("the page was not reached")?;
        // The visit stands on a line that the user's file does not have.
        if let Outcome::Failed(failure) = &mut walk.outcome
            && address.is_some()
            && failure.step == Some(plan.features[index].steps.len())
        {
            failure.location = "verify look".into();
        }
        Ok(walk)
    }
}

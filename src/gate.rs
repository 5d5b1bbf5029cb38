//! The gate: fingerprint the code, run the plan, and judge what happened.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use crate::event::Event;
use crate::manifest::settings::BrowserKind;
use crate::plan::Plan;
use crate::project::Project;
use crate::run::{self, Assignment};
use crate::store::Lock;
use crate::trust::fingerprint::Snapshot;
use crate::verdict::{self, Case, Intent, Report};
use crate::{browser, text};

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub jobs: Option<usize>,
    pub fail_fast: bool,
    pub browser: Option<BrowserKind>,
    pub headed: bool,
    pub webdriver: Option<String>,
    /// Files that this run writes, which are not part of the code.
    pub reports: Vec<PathBuf>,
}

/// Whoever follows a run while it goes on.
pub trait Observer {
    fn note(&self, note: &str);
    fn event(&self, plan: &Plan, event: &Event);
}

pub struct Gate<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
    pub interrupt: CancellationToken,
}

impl Gate<'_> {
    /// Waits for any other run in this folder.
    pub async fn lock(&self) -> Result<Lock> {
        let mut has_said = false;
        while !self.interrupt.is_cancelled() {
            if let Some(lock) = Lock::try_folder(&self.project.root)? {
                return Ok(lock);
            }
            if !std::mem::replace(&mut has_said, true) {
                self.observer.note("waiting for another run in this folder");
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        bail!("the run was interrupted")
    }

    pub async fn judge(&self, _: &Lock) -> Result<Report> {
        let (project, started) = (self.project, Instant::now());
        let mut before = Snapshot::take(project, &self.options.reports, None)?;
        let mut is_second_try = false;
        loop {
            let plan = project.plan()?;
            let intents = self.intents(&plan)?;
            let mut events = self.run(&plan, &intents).await?;
            let after = Snapshot::take(project, &self.options.reports, Some(&before))?;
            let drift = after.drift_since(&before);
            // Dev servers and formatters rewrite a file once, and are then content.
            if !drift.tracked.is_empty() && !is_second_try {
                self.observer.note(&format!(
                    "running once more, since the run changed {}",
                    text::excerpt(&drift.tracked.join(", "), 200)
                ));
                (before, is_second_try) = (after, true);
                continue;
            }
            if !drift.untracked.is_empty() {
                let files = text::excerpt(&drift.untracked.join(", "), 200);
                events.push(Event::Note(format!(
                    "this verdict is for the code before the run changed {files}; add what a run writes to .gitignore"
                )));
            }
            let fingerprint = if drift.untracked.is_empty() { &after } else { &before }.fingerprint();
            let is_selection = !self.options.only.is_empty() || !self.options.skip.is_empty();
            let (unsettled, took) = (&drift.tracked, started.elapsed());
            return Ok(verdict::judge(&Case {
                plan: &plan,
                intents: &intents,
                events: &events,
                is_selection,
                fingerprint: &fingerprint,
                unsettled,
                took,
            }));
        }
    }

    fn intents(&self, plan: &Plan) -> Result<Vec<Intent>> {
        let Options { only, skip, .. } = self.options;
        let ids = || plan.features.iter().map(|feature| &*feature.id);
        if let Some(unknown) = only.iter().chain(skip).find(|id| ids().all(|known| known != *id)) {
            let hint = text::suggest(unknown, ids()).map(|hint| format!("; {hint}")).unwrap_or_default();
            bail!("{} has no feature `{unknown}`{hint}", plan.source.name);
        }
        let intent = |feature: &crate::plan::Feature| match &feature.approval {
            _ if skip.contains(&feature.id) || (!only.is_empty() && !only.contains(&feature.id)) => Intent::Skip,
            Some(why) => Intent::Hold(format!("a person must allow it: {}", text::excerpt(why, 300))),
            None => Intent::Walk(1),
        };
        let intents: Vec<_> = plan.features.iter().map(intent).collect();
        if intents.iter().all(|intent| *intent == Intent::Skip) {
            bail!("the selection leaves no feature, and a run that walks nothing proves nothing");
        }
        Ok(intents)
    }

    async fn run(&self, plan: &Plan, intents: &[Intent]) -> Result<Vec<Event>> {
        let output = self.project.own_folder()?.join("run");
        drop(std::fs::remove_dir_all(&output));
        let options = self.options;
        let assignment = Assignment {
            plan,
            root: &self.project.root,
            output: &output,
            walks: &verdict::walks(plan, intents),
            jobs: options.jobs,
            fail_fast: options.fail_fast,
            interrupt: self.interrupt.clone(),
            browser: browser::Options {
                kind: options.browser.unwrap_or(plan.settings.browser),
                headed: options.headed,
                webdriver: options.webdriver.clone(),
                viewport: plan.settings.viewport,
                log: output.join("logs/driver.log"),
            },
        };
        let events = run::run(&assignment, &|event| self.observer.event(plan, event)).await?;
        if self.interrupt.is_cancelled() {
            bail!("the run was interrupted");
        }
        // A check may have cleaned the work tree.
        self.project.own_folder()?;
        Ok(events)
    }
}

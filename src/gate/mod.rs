//! The gate: lock, fingerprint, hold the contract, run the plan, judge, and remember.

mod intent;
mod look;
pub mod prove;
mod scribe;

use std::cell::RefCell;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

pub use self::intent::Shard;
use self::scribe::Scribe;
use crate::event::{Event, Recall, Subject};
use crate::manifest::settings::BrowserKind;
use crate::plan::{Plan, Task};
use crate::project::Project;
use crate::run::{self, Assignment, Keep};
use crate::store::Lock;
use crate::trust::base;
use crate::trust::fingerprint::{Drift, Snapshot};
use crate::trust::ledger::Ledger;
use crate::trust::record::Record;
use crate::trust::reuse::Reuse;
use crate::verdict::{self, Case, Report, Verdict};
use crate::{browser, net, text};

/// Where the logs go of checks that run a second time.
const CHECKED_AGAIN: &str = "run/again";

#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag of its own")]
pub struct Options {
    pub only: Vec<String>,
    pub skip: Vec<String>,
    pub shard: Option<Shard>,
    pub base: Option<String>,
    pub fresh: bool,
    pub repeat: Option<usize>,
    pub jobs: Option<usize>,
    pub fail_fast: bool,
    pub browser: Option<BrowserKind>,
    pub headed: bool,
    pub webdriver: Option<String>,
    pub service_host: Option<String>,
    /// Keep each step's time and a picture of each proven page, for a report that shows them.
    pub keeps_details: bool,
    /// Files that this run writes, which are not part of the code.
    pub reports: Vec<PathBuf>,
}

impl Options {
    fn is_selection(&self) -> bool {
        !self.only.is_empty() || !self.skip.is_empty() || self.shard.is_some()
    }

    /// Whether `verify status` may answer from this run. Naming a base must not get round the contract.
    fn is_for_the_record(&self) -> bool {
        !self.is_selection() && self.base.is_none()
    }
}

/// Whoever follows a run while it goes on.
pub trait Observer {
    /// One command may run the gate many times.
    fn begin(&self, paths: usize);
    fn note(&self, note: &str);
    fn event(&self, plan: &Plan, event: &Event);
}

pub struct Gate<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
    pub interrupt: CancellationToken,
}

/// One run of a plan.
struct Pass<'a> {
    plan: &'a Plan,
    root: &'a Path,
    output: &'a str,
    walks: &'a [usize],
    keeps: Keep,
    starts_all_services: bool,
    recall: &'a dyn Fn(usize) -> Recall,
    observe: &'a dyn Fn(&Event),
}

/// For a pass that gives no verdict: of the checks, it runs only those that are due.
fn only(is_due: impl Fn(usize) -> bool) -> impl Fn(usize) -> Recall {
    move |check| if is_due(check) { Recall::Run(None) } else { Recall::Passed { tests: None } }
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
        let (project, options, started) = (self.project, self.options, Instant::now());
        project.own_folder()?;
        if options.is_for_the_record() {
            Record::of(project).update(|record| record.stands = false)?;
        }
        let mut before = Snapshot::take(project, &options.reports, None)?;
        let mut is_last_try = false;
        loop {
            match self.attempt(&before, is_last_try, started).await {
                Ok(Attempt::Judged(report)) => return self.record(&report).map(|()| *report),
                Ok(Attempt::Overtaken(after)) => (before, is_last_try) = (after, true),
                Err(error) if self.interrupt.is_cancelled() => return Err(error),
                Err(error) => {
                    drop(self.record(&Report {
                        fingerprint: Some(before.fingerprint()),
                        ..Report::error(&format!("{error:#}"))
                    }));
                    return Err(error);
                }
            }
        }
    }

    async fn attempt(&self, before: &Snapshot, is_last_try: bool, started: Instant) -> Result<Attempt> {
        let (project, options) = (self.project, self.options);
        let plan = &project.plan()?;
        let mut standing = base::review(project, plan, before, options.base.as_deref())?;
        let scribe = self.scribe(plan, before, options.fresh);
        let intents = &intent::decide(plan, options, &Ledger::read(project), &scribe.fingerprint)?;
        scribe.ensure_permits_can_be_spent(intents)?;

        let (mut events, mut after) = self.run_recorded(&scribe, before, "run", &verdict::walks(plan, intents)).await?;
        let mut drift = after.drift_since(before);
        let has_only_new_files = drift.tracked.is_empty() && drift.untracked.is_empty() && !drift.appeared.is_empty();
        if has_only_new_files && !events.iter().any(Event::is_failure) && !plan.checks.is_empty() {
            (after, drift) = self.check_again(plan, &after, &drift.appeared, &mut events).await?;
            // The checks have not seen these either.
            drift.untracked.append(&mut drift.appeared);
        }
        // Dev servers and formatters rewrite a file once, and are then content.
        if !drift.tracked.is_empty() && !is_last_try {
            let files = text::excerpt(&drift.tracked.join(", "), 200);
            self.observer.note(&format!("running once more, since the run changed {files}"));
            return Ok(Attempt::Overtaken(after));
        }
        if !drift.untracked.is_empty() {
            let files = text::excerpt(&drift.untracked.join(", "), 200);
            standing.notes.push(format!(
                "this verdict is for the code before the run changed {files}; add what a run writes to .gitignore"
            ));
        }

        let fingerprint = &if drift.untracked.is_empty() { &after } else { before }.fingerprint();
        scribe.close_walks(&events, &[fingerprint, &after.fingerprint()], drift.tracked.is_empty());
        scribe.close_counts(&events, &mut standing, options.base.is_none());
        events.extend(standing.notes.drain(..).map(Event::Note));
        let report = verdict::judge(&Case {
            plan,
            intents,
            events: &events,
            is_selection: options.is_selection(),
            fingerprint,
            unsettled: &drift.tracked,
            base: standing.base.as_deref(),
            contract: &standing.changes,
            keeps_details: options.keeps_details,
            took: started.elapsed(),
        });
        if options.base.is_none() && report.contract.is_empty() {
            scribe.bind_passed(&report);
        }
        Ok(Attempt::Judged(Box::new(report)))
    }

    fn scribe<'s>(&'s self, plan: &'s Plan, code: &'s Snapshot, is_fresh: bool) -> Scribe<'s> {
        Scribe {
            project: self.project,
            plan,
            fingerprint: code.fingerprint(),
            reuse: Reuse::new(self.project, plan, code, &self.options.reports, is_fresh),
            walks: RefCell::default(),
        }
    }

    /// Gives what happened, and the code as the run has left it.
    async fn run_recorded(
        &self,
        scribe: &Scribe<'_>,
        before: &Snapshot,
        output: &str,
        walks: &[usize],
    ) -> Result<(Vec<Event>, Snapshot)> {
        let pass = Pass {
            plan: scribe.plan,
            root: &self.project.root,
            output,
            walks,
            keeps: if self.options.keeps_details { Keep::Screenshot } else { Keep::Nothing },
            starts_all_services: output != CHECKED_AGAIN,
            recall: &|check| scribe.reuse.recall(check),
            observe: &|event| scribe.note(event),
        };
        let events = self.run(&pass).await?;
        let after = Snapshot::take(self.project, &self.options.reports, Some(before))?;
        after.cache(self.project)?;
        scribe.reuse.finish(&after)?;
        Ok((events, after))
    }

    /// Shows the checks the files that `appeared`, and adds their endings to `events`. Says what changed meanwhile.
    async fn check_again(
        &self,
        plan: &Plan,
        code: &Snapshot,
        appeared: &[String],
        events: &mut Vec<Event>,
    ) -> Result<(Snapshot, Drift)> {
        self.observer.note(&format!("checking again, since {} appeared", text::excerpt(&appeared.join(", "), 200)));
        let no_walks = vec![0; plan.features.len()];
        let (again, after) = self.run_recorded(&self.scribe(plan, code, false), code, CHECKED_AGAIN, &no_walks).await?;
        events.extend(again.into_iter().filter(|event| match event {
            Event::Ended(Subject::Task(Task::Check(_)), ending) => !ending.details.reused,
            _ => event.is_failure(),
        }));
        let drift = after.drift_since(code);
        Ok((after, drift))
    }

    /// The driver's log goes under `output`.
    pub fn browser_options(&self, plan: &Plan, output: &Path) -> browser::Options {
        browser::Options {
            kind: self.options.browser.unwrap_or(plan.settings.browser),
            headed: self.options.headed,
            webdriver: self.options.webdriver.clone(),
            most_sessions: if plan.settings.parallel { self.options.jobs.unwrap_or(usize::MAX) } else { 1 },
            viewport: plan.settings.viewport,
            log: output.join("logs/driver.log"),
        }
    }

    async fn run(&self, pass: &Pass<'_>) -> Result<Vec<Event>> {
        let (options, plan, output) = (self.options, pass.plan, self.project.own_folder()?.join(pass.output));
        self.observer.begin(pass.walks.iter().filter(|walks| **walks > 0).count());
        drop(std::fs::remove_dir_all(&output));
        options.service_host.as_deref().map(net::add_local_name).transpose()?;
        let assignment = Assignment {
            plan,
            root: pass.root,
            output: &output,
            walks: pass.walks,
            keeps: pass.keeps,
            starts_all_services: pass.starts_all_services,
            insists: options.repeat.is_some(),
            recall: pass.recall,
            jobs: options.jobs,
            fail_fast: options.fail_fast,
            interrupt: self.interrupt.clone(),
            browser: self.browser_options(plan, &output),
        };
        let observe = |event: &Event| {
            // What an interrupted path reports is not news about the code.
            if !self.interrupt.is_cancelled() {
                (pass.observe)(event);
                self.observer.event(plan, event);
            }
        };
        let events = Box::pin(run::run(&assignment, &observe)).await?;
        if self.interrupt.is_cancelled() {
            bail!("the run was interrupted");
        }
        // A check may have cleaned the work tree.
        self.project.own_folder()?;
        Ok(events)
    }

    fn record(&self, report: &Report) -> Result<()> {
        let options = self.options;
        Record::of(self.project).update(|record| {
            if options.is_for_the_record() {
                record
                    .ever_proven
                    .extend(report.features.iter().filter(|it| it.evidence.is_some()).map(|it| it.id.clone()));
                (record.report, record.stands) = (Some(report.clone()), true);
                record.reports.clone_from(&options.reports);
            } else if report.verdict == Verdict::Failed {
                record.contradict();
            }
        })
    }
}

enum Attempt {
    Judged(Box<Report>),
    /// The code changed during the run, and is now this.
    Overtaken(Snapshot),
}

//! What the commands do: each is a short recipe over the layers below.

pub mod adopt;
mod challenge;
pub mod doctor;
pub mod gate;
pub mod install;
pub mod live;
pub mod look;
pub mod prove;

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use self::gate::Shard;
use crate::drivers::browser;
use crate::engine::{Observer, Recall, Setup, World};
use crate::manifest::settings::BrowserKind;
use crate::model::event::{Event, Subject};
use crate::plan::Plan;
use crate::plan::project::Project;
use crate::report::{failure, terminal};
use crate::sys::files::{self, Lock};
use crate::sys::net;

/// What one invocation works with.
#[derive(Clone)]
pub struct App<'a> {
    pub project: &'a Project,
    pub options: &'a Options,
    pub observer: &'a dyn Observer,
    pub interrupt: CancellationToken,
}

#[derive(Clone, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag of its own")]
pub struct Options {
    pub only: Vec<String>,
    pub tags: Vec<String>,
    pub skip: Vec<String>,
    pub shard: Option<Shard>,
    pub base: Option<String>,
    pub fresh: bool,
    /// Challenge agreed paths too, and those that have been challenged before.
    pub challenges_all: bool,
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
        !self.only.is_empty() || !self.tags.is_empty() || !self.skip.is_empty() || self.shard.is_some()
    }

    /// Whether `verify status` may answer from this run. Naming a base must not get round the contract.
    fn is_for_the_record(&self) -> bool {
        !self.is_selection() && self.base.is_none() && !self.challenges_all
    }
}

/// One run of a plan.
struct Run<'a> {
    plan: &'a Plan,
    /// The manifest's folder, in the code that is to be run.
    root: &'a Path,
    env: &'a [(String, String)],
    /// A folder in `.verify/`, which is emptied first.
    output: &'a str,
    walks: &'a [usize],
    /// Gets each event as it happens, as the app's observer does.
    observe: &'a dyn Fn(&Event),
}

impl App<'_> {
    /// Waits for any other run in this folder. A live session makes way, since its services may hold ports and files.
    pub async fn lock(&self) -> Result<Lock> {
        let session = live::address(self.project);
        let is_one_of_its_steps = files::is_locked_from_above(&self.project.root);
        self.await_lock(async || _ = !is_one_of_its_steps && session.end().await).await
    }

    async fn await_lock(&self, clear_the_way: impl AsyncFn()) -> Result<Lock> {
        let mut has_said = false;
        while !self.interrupt.is_cancelled() {
            let lock = Lock::try_folder(&self.project.root)?;
            clear_the_way().await;
            if let Some(lock) = lock {
                return Ok(lock);
            }
            if !std::mem::replace(&mut has_said, true) {
                self.observer.note("waiting for another run in this folder");
            }
            tokio::time::sleep(Duration::from_millis(25)).await;
        }
        bail!("the run was interrupted")
    }

    /// The driver's log goes under `output`.
    pub fn browser_options(&self, plan: &Plan, output: &Path) -> browser::Options {
        browser::Options {
            kind: self.options.browser.unwrap_or(plan.settings.browser),
            takes_any_certificate: plan.services.iter().any(|service| service.written.is_https),
            headed: self.options.headed,
            webdriver: self.options.webdriver.clone(),
            most_sessions: if plan.settings.parallel { self.options.jobs.unwrap_or(usize::MAX) } else { 1 },
            device: plan.settings.device.clone(),
            log: output.join("logs/driver.log"),
        }
    }

    /// Gives `work` a world, and closes that whatever happens. Returns the events too.
    async fn in_world<T>(&self, run: &Run<'_>, work: impl AsyncFnOnce(&World) -> Result<T>) -> Result<(T, Vec<Event>)> {
        let output = self.project.own_folder()?.join(run.output);
        drop(std::fs::remove_dir_all(&output));
        self.observer.begin(run.walks.iter().filter(|walks| **walks > 0).count());
        self.options.service_host.as_deref().map(net::add_local_name).transpose()?;
        let observe = |event: &Event| {
            // What an interrupted path reports is not news about the code.
            if !self.interrupt.is_cancelled() {
                (run.observe)(event);
                self.observer.event(run.plan, event);
            }
        };
        let setup = Setup {
            plan: run.plan,
            root: run.root,
            env: run.env,
            output: &output,
            walks: run.walks,
            browser: self.browser_options(run.plan, &output),
            jobs: self.options.jobs,
            fail_fast: self.options.fail_fast,
            interrupt: self.interrupt.clone(),
            observe: &observe,
        };
        let world = World::new(setup).await?;
        let result = Box::pin(work(&world)).await;
        let events = world.close().await;
        let value = result?;
        if self.interrupt.is_cancelled() {
            bail!("the run was interrupted");
        }
        // A check may have cleaned the work tree.
        self.project.own_folder()?;
        Ok((value, events))
    }
}

/// For a run that gives no verdict: of the checks, it runs only those that are due.
fn only_checks(is_due: impl Fn(usize) -> bool) -> impl Fn(usize) -> Recall {
    move |check| if is_due(check) { Recall::Run(None) } else { Recall::Passed { tests: None } }
}

/// For such a run, a check or service that fails is an error.
fn ensure_no_task_failed(plan: &Plan, events: &[Event]) -> Result<()> {
    for (subject, ending) in events.iter().filter_map(Event::ending) {
        if let (Subject::Task(task), Some(details)) = (subject, ending.failure()) {
            let failure = failure::describe(plan, subject, details);
            bail!("{}", terminal::describe(&format!("`{}`", plan.name_of(task)), &failure, false));
        }
    }
    Ok(())
}

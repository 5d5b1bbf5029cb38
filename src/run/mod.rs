//! Runs a plan: checks and services first, then the paths. It reports events and judges nothing.

mod body;
mod browse;
mod check;
mod command;
mod cookies;
mod expect;
mod http;
mod person;
mod prefixes;
mod schedule;
mod service;
mod test_count;
mod values;
mod walk;

use std::cell::{Cell, RefCell};
use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context as _, Result};
use tokio_util::sync::CancellationToken;

use self::service::Instance;
use crate::browser::{self, Browser};
use crate::event::{Ending, Event, LogEnd, Outcome, Recall, Subject};
use crate::manifest::template;
use crate::plan::Plan;
use crate::process::log::Log;
use crate::{secrets, store};

/// What one run is asked to do.
pub struct Assignment<'a> {
    pub plan: &'a Plan,
    /// The manifest's folder.
    pub root: &'a Path,
    /// For logs and screenshots.
    pub output: &'a Path,
    /// For each feature, how many walks it must pass. Zero leaves it out.
    pub walks: &'a [usize],
    pub keeps: Keep,
    /// Otherwise only those that a check uses.
    pub starts_all_services: bool,
    /// Go on with a feature's walks after one has failed, to tell flaky from broken.
    pub insists: bool,
    /// Asked just before a check would run.
    pub recall: &'a dyn Fn(usize) -> Recall,
    pub jobs: Option<usize>,
    pub fail_fast: bool,
    pub browser: browser::Options,
    /// Set by a signal. Paths still clean up.
    pub interrupt: CancellationToken,
}

/// What to keep of the page that a passing path ends on.
#[derive(Clone, Copy, PartialEq)]
pub enum Keep {
    Nothing,
    Screenshot,
    /// A screenshot, and an outline with a target for each control.
    Targets,
}

struct Context<'a> {
    assignment: &'a Assignment<'a>,
    plan: &'a Plan,
    observe: &'a dyn Fn(&Event),
    events: RefCell<Vec<Event>>,
    has_failed: Cell<bool>,
    browser: Browser,
    /// One for each service. A fresh service's is only an address, unless a check needs it running.
    instances: Vec<Rc<Instance>>,
}

/// Shows each event to `observe` as it happens, and returns them all.
pub async fn run(assignment: &Assignment<'_>, observe: &dyn Fn(&Event)) -> Result<Vec<Event>> {
    let plan = assignment.plan;
    hide_secrets(assignment)?;
    // That would fail a path or a service, and it is not the product's fault.
    if template::variables(&plan.source.text).any(|name| name.rsplit('.').next() == Some("tmp")) {
        store::ensure_room_in(&std::env::temp_dir())?;
    }
    let mut instances = vec![];
    for service in &plan.services {
        instances.push(Rc::new(Instance::allocate(service, &instances).await?));
    }
    let browser = Browser::new(assignment.browser.clone());
    let context = Context {
        assignment,
        plan,
        observe,
        events: RefCell::default(),
        has_failed: Cell::new(false),
        browser,
        instances,
    };
    let result = schedule::run(&context).await;
    tokio::join!(context.browser.close(), service::stop_all(&context, context.instances.iter().enumerate()));
    result.map(|()| context.events.into_inner())
}

/// Registers every `{{env.NAME}}` before anything can print it, and refuses one that the run needs and lacks.
fn hide_secrets(Assignment { plan, walks, .. }: &Assignment) -> Result<()> {
    let tasks = plan
        .checks
        .iter()
        .map(|it| (&it.bindings, it.line, true))
        .chain(plan.services.iter().map(|it| (&it.bindings, it.line, true)));
    let paths = plan.features.iter().zip(*walks).flat_map(|(feature, walks)| {
        let steps = feature.all_steps().map(|bound| (&bound.bindings, bound.line));
        steps.chain([(&feature.bindings, feature.line)]).map(|(bindings, line)| (bindings, line, *walks > 0))
    });
    let mut hidden = BTreeSet::new();
    for (bindings, line, is_needed) in tasks.chain(paths) {
        for name in bindings.env_names() {
            match std::env::var(name) {
                Ok(value) if hidden.insert(name) => secrets::hide(&value),
                Err(_) if is_needed => {
                    anyhow::bail!("{} uses `{{{{env.{name}}}}}`, and {name} is not set", plan.location(line))
                }
                _ => {}
            }
        }
    }
    Ok(())
}

impl Context<'_> {
    fn emit(&self, event: Event) {
        (self.observe)(&event);
        self.events.borrow_mut().push(event);
    }

    /// Reports the ending, and says whether it was a pass.
    fn end(&self, subject: Subject, ending: Ending) -> bool {
        let passed = matches!(ending.outcome, Outcome::Passed);
        self.has_failed.set(self.has_failed.get() || matches!(ending.outcome, Outcome::Failed(_)));
        self.emit(Event::Ended(subject, Box::new(ending)));
        passed
    }

    /// Whether nothing new should be started.
    fn is_winding_down(&self) -> bool {
        self.assignment.interrupt.is_cancelled() || (self.assignment.fail_fast && self.has_failed.get())
    }

    /// A file in the run's folder, named after something that the user named.
    fn file(&self, folder: &str, name: &str, extension: &str) -> PathBuf {
        let safe: String =
            name.chars().take(50).map(|c| if c.is_alphanumeric() || "-_.".contains(c) { c } else { '_' }).collect();
        let is_exact = safe == name && safe == safe.to_lowercase() && !safe.starts_with('.');
        let stem = if is_exact {
            safe
        } else {
            format!("{}-{}", safe.trim_start_matches('.'), &blake3::hash(name.as_bytes()).to_hex()[..6])
        };
        self.assignment.output.join(folder).join(format!("{stem}.{extension}"))
    }

    fn log(&self, name: &str) -> Result<Log> {
        let path = self.file("logs", name, "log");
        Log::create(path.clone()).with_context(|| format!("cannot write {}", path.display()))
    }

    /// As reports give it: from the manifest's folder.
    fn relative(&self, path: &Path) -> PathBuf {
        path.strip_prefix(self.assignment.root).unwrap_or(path).to_owned()
    }

    fn log_end(&self, name: String, log: &Log, since: usize, lines: usize) -> LogEnd {
        LogEnd { name, path: Some(self.relative(&log.path())), lines: log.last_lines(since, lines) }
    }
}

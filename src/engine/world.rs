//! What all the paths of one run share: the services, the browser and the events.

use std::cell::{Cell, Ref, RefCell};
use std::path::Path;
use std::rc::Rc;

use anyhow::{Result, bail};
use tokio_util::sync::CancellationToken;

use super::once::Handovers;
use super::output::OutputFolder;
use super::service::{self, Instance};
use crate::drivers::browser::{self, Browser};
use crate::drivers::values::Surroundings;
use crate::model::event::{Ending, Event, Subject};
use crate::model::template;
use crate::plan::Plan;
use crate::plan::scope::Bindings;
use crate::sys::files;

pub struct Setup<'a> {
    pub plan: &'a Plan,
    /// The manifest's folder.
    pub root: &'a Path,
    /// For every command.
    pub env: &'a [(String, String)],
    /// For logs and screenshots.
    pub output: &'a Path,
    /// For each feature, how many walks it must pass. Zero leaves it out.
    pub walks: &'a [usize],
    pub browser: browser::Options,
    pub jobs: Option<usize>,
    pub fail_fast: bool,
    /// Set by a signal. Paths still clean up.
    pub interrupt: CancellationToken,
    /// Gets each event as it happens.
    pub observe: &'a dyn Fn(&Event),
}

impl Setup<'_> {
    pub(super) fn walks_in_a_browser(&self) -> usize {
        let walked = self.plan.features.iter().zip(self.walks).filter(|(_, walks)| **walks > 0);
        walked.filter(|(feature, _)| feature.uses_browser()).map(|(_, walks)| walks).sum()
    }
}

pub struct World<'a> {
    pub(super) plan: &'a Plan,
    pub(super) setup: Setup<'a>,
    pub(super) output: OutputFolder<'a>,
    pub(super) browser: Browser,
    /// One for each service. A fresh service's is only an address, unless a check needs it running.
    pub(super) instances: Vec<Rc<Instance>>,
    pub(super) handovers: Handovers,
    events: RefCell<Vec<Event>>,
    has_failed: Cell<bool>,
    is_silent: Cell<bool>,
}

impl<'a> World<'a> {
    /// Starts nothing yet.
    pub async fn new(setup: Setup<'a>) -> Result<Self> {
        let plan = setup.plan;
        plan.hide_secrets();
        ensure_variables_are_set(plan, setup.walks)?;
        // That would fail a path or a service, and it is not the product's fault.
        if template::variables(&plan.source.text).any(|name| name.rsplit('.').next() == Some("tmp")) {
            files::ensure_room_in(&std::env::temp_dir())?;
        }
        let mut instances = vec![];
        for service in &plan.services {
            instances.push(Rc::new(Instance::allocate(plan, service, &instances).await?));
        }
        Ok(Self {
            plan,
            output: OutputFolder { path: setup.output, root: setup.root },
            browser: Browser::new(setup.browser.clone(), setup.walks_in_a_browser()),
            setup,
            instances,
            handovers: Handovers::default(),
            events: RefCell::default(),
            has_failed: Cell::new(false),
            is_silent: Cell::new(false),
        })
    }

    /// Stops all that was started, and gives all that happened.
    pub async fn close(self) -> Vec<Event> {
        tokio::join!(self.browser.close(), service::stop(self.plan, &self.instances, |_| true));
        self.events.into_inner()
    }

    /// What every command starts from.
    pub(super) fn surroundings(&self) -> Surroundings {
        let root = self.setup.root;
        let locks = (files::LOCKS_VARIABLE.to_owned(), files::locks_with(root));
        Surroundings { dir: root.to_owned(), env: self.setup.env.iter().cloned().chain([locks]).collect() }
    }

    /// All that has happened so far.
    pub fn events(&self) -> Ref<'_, Vec<Event>> {
        self.events.borrow()
    }

    pub(super) fn fall_silent(&self) {
        self.is_silent.set(true);
    }

    pub(super) fn emit(&self, event: Event) {
        if self.is_silent.get() {
            return;
        }
        (self.setup.observe)(&event);
        self.events.borrow_mut().push(event);
    }

    /// Reports the ending, and says whether it was a pass.
    pub(super) fn end(&self, subject: Subject, ending: Ending) -> bool {
        let has_passed = ending.has_passed();
        self.has_failed.update(|has_failed| has_failed || (ending.failure().is_some() && !self.is_silent.get()));
        self.emit(Event::Ended(subject, Box::new(ending)));
        has_passed
    }

    /// Whether nothing new should be started.
    pub fn is_winding_down(&self) -> bool {
        self.setup.interrupt.is_cancelled() || (self.setup.fail_fast && self.has_failed.get())
    }
}

/// Refuses an `{{env.NAME}}` that the run needs and lacks.
fn ensure_variables_are_set(plan: &Plan, walks: &[usize]) -> Result<()> {
    let ensure_set = |bindings: &Bindings, line: usize| match bindings
        .env_names()
        .into_iter()
        .find(|name| plan.environment.get(name).is_none())
    {
        Some(name) => {
            bail!("{} uses `{{{{env.{name}}}}}`, and {name} is not set{}", plan.location(line), plan.where_to_set())
        }
        None => Ok(()),
    };
    plan.checks.iter().try_for_each(|check| ensure_set(&check.bindings, check.line))?;
    plan.services.iter().try_for_each(|service| ensure_set(&service.bindings, service.line))?;
    for (feature, _) in plan.features.iter().zip(walks).filter(|(_, walks)| **walks > 0) {
        feature.all_steps().try_for_each(|bound| ensure_set(&bound.bindings, bound.line))?;
        ensure_set(&feature.bindings, feature.line)?;
    }
    Ok(())
}

//! Resolves a manifest's verifiers, flows, variables and `needs` into a plan that can be run as it is.

pub mod criteria;
pub mod depth;
pub mod environment;
mod features;
pub mod files;
pub mod mail;
mod once;
mod order;
pub mod path;
pub mod project;
pub mod proof;
pub mod scope;
pub mod scripts;
pub mod selection;
mod surface;
mod tasks;
pub mod verifier;

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

use self::environment::Environment;
use self::files::Files;
use self::path::BoundStep;
use self::proof::Proof;
use self::scope::Bindings;
use self::verifier::Verifier;
use crate::manifest::settings::{Autonomy, Requirement, Settings};
use crate::manifest::source::{Problems, Source};
use crate::manifest::{self, Manifest};
use crate::model::challenge::Waiver;
use crate::model::command_step::Place;
use crate::model::event::Task;
use crate::model::step::Kind;
use crate::model::surroundings::Device;
use crate::model::template::Template;
use crate::model::text::Text;
use crate::sys::{secrets, text};

pub struct Plan {
    pub source: Source,
    pub settings: Settings,
    pub autonomy: Autonomy,
    /// Only the work tree's plan has read its `env_file`.
    pub environment: Environment,
    pub checks: Vec<Check>,
    pub services: Vec<Service>,
    /// Checks and services, each after those that it needs.
    pub task_order: Vec<Task>,
    /// In file order.
    pub features: Vec<Feature>,
    /// Indices into `features`, each after those that it needs.
    pub walk_order: Vec<usize>,
    /// Every known verifier, used or not: their test patterns always apply.
    pub verifiers: Vec<Arc<Verifier>>,
    /// The verifiers' checks that do not run, each with the reason.
    left_out: Vec<(String, String)>,
}

#[derive(Debug)]
pub struct Check {
    pub name: String,
    pub line: usize,
    pub run: Template,
    pub place: Place,
    pub bindings: Bindings,
    /// `None` waits for the checks above.
    pub needs: Option<Vec<Task>>,
    pub timeout: Duration,
    pub inputs: Vec<String>,
    pub runs_tests: bool,
    /// Nothing is walked if it fails.
    pub builds: bool,
}

#[derive(Debug)]
pub struct Service {
    pub written: manifest::Service,
    pub line: usize,
    pub bindings: Bindings,
    /// `None` waits for every check and for the services above.
    pub needs: Option<Vec<Task>>,
    /// The services that it talks to, directly or not.
    pub leans_on: Vec<usize>,
    /// Also true of a service that is wired to a fresh one.
    pub fresh: bool,
    /// Without a `host`, its address says `localhost`, the one name that every dev server trusts.
    pub is_at_localhost: bool,
}

#[derive(Debug, Default)]
pub struct Feature {
    pub id: String,
    pub line: usize,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub criteria: Vec<String>,
    pub steps: Vec<BoundStep>,
    pub cleanup: Vec<BoundStep>,
    /// Where its relative addresses point.
    pub service: Option<usize>,
    /// Every service that must be up for it, in starting order.
    pub services: Vec<usize>,
    pub needs: Vec<usize>,
    pub priority: Option<u32>,
    pub place: Place,
    /// What it sets itself, over what `[settings]` does.
    pub device: Device,
    /// For `place` and `never`.
    pub bindings: Bindings,
    pub approval: Option<String>,
    pub allow: Vec<String>,
    pub never: Vec<Text>,
    pub require: BTreeSet<Requirement>,
    pub waive: BTreeSet<Waiver>,
    pub proof: Proof,
}

impl Plan {
    /// Reads the manifest called `name`, and whatever it leans on, from `files`.
    pub fn load(files: &dyn Files, name: &str) -> Result<Self> {
        let source = Source::decode(name, &files.read(name).with_context(|| format!("cannot read {name}"))?)?;
        let Manifest { verifiers: listed, settings, autonomy, checks, services, flows, features } =
            Manifest::parse(&source)?;
        let verifiers = verifier::load_all(files)?;
        let problems = Problems::default();
        let context = Resolving { source: &source, problems: &problems };
        let found = verifier::checks_for(&listed, &verifiers, files, &problems);
        let tasks = tasks::resolve(context, found, checks, services);
        let (features, walk_order) = features::resolve(context, features, &flows, &tasks, &settings);
        problems.finish(&source)?;
        let tasks::Tasks { checks, services, order: task_order, left_out } = tasks;
        let environment = Environment::default();
        Ok(Self {
            source,
            settings,
            autonomy,
            environment,
            checks,
            services,
            task_order,
            features,
            walk_order,
            verifiers,
            left_out,
        })
    }

    /// Reads its `env_file` too.
    pub fn load_to_run(files: &dyn Files, name: &str) -> Result<Self> {
        let plan = Self::load(files, name)?;
        Ok(Self { environment: Environment::load(files, plan.settings.env_file.as_deref())?, ..plan })
    }

    /// Ends the path of the feature at `index` with one more step, which stands in no manifest.
    pub fn add_step(&mut self, index: usize, step: &Source) -> Result<()> {
        let entries = [manifest::parse_step(step)?];
        let problems = Problems::default();
        let context = Resolving { source: step, problems: &problems };
        features::extend(context, &mut self.features[index], &entries, &self.services, &self.task_order);
        problems.finish(step)
    }

    /// Adds a feature with no steps yet, and gives its index.
    pub fn add_feature(&mut self, id: &str) -> usize {
        let index = self.features.len();
        self.features.push(Feature {
            id: id.to_owned(),
            service: default_service(&self.services),
            ..Feature::default()
        });
        self.walk_order.push(index);
        index
    }

    /// For an id that someone typed.
    pub fn feature(&self, id: &str) -> Result<&Feature> {
        self.index_of(id).map(|index| &self.features[index])
    }

    pub fn index_of(&self, id: &str) -> Result<usize> {
        self.features.iter().position(|feature| feature.id == id).with_context(|| {
            let hint = text::suggest(id, self.features.iter().map(|feature| &*feature.id));
            let hint = hint.map(|hint| format!("; {hint}")).unwrap_or_default();
            format!("{} has no feature `{id}`{hint}", self.source.name)
        })
    }

    pub fn name_of(&self, task: Task) -> &str {
        match task {
            Task::Check(check) => &self.checks[check].name,
            Task::Service(service) => self.services[service].name(),
        }
    }

    /// The services that a check needs or refers to, and those that they lean on.
    pub fn services_of(&self, check: &Check) -> BTreeSet<usize> {
        let needed = check.needs.iter().flatten().filter_map(Task::service);
        let with_others = |service: usize| self.services[service].leans_on.iter().copied().chain([service]);
        needed.chain(check.bindings.services()).flat_map(with_others).collect()
    }

    /// The NAME of every `{{env.NAME}}`.
    pub fn env_names(&self) -> BTreeSet<&str> {
        let checks = self.checks.iter().map(|check| &check.bindings);
        let services = self.services.iter().map(|service| &service.bindings);
        let features = self.features.iter().map(|feature| &feature.bindings);
        let steps = self.features.iter().flat_map(Feature::all_steps).map(|bound| &bound.bindings);
        checks.chain(services).chain(features).chain(steps).flat_map(Bindings::env_names).collect()
    }

    /// Masks their values in all that is printed or stored from now on.
    pub fn hide_secrets(&self) {
        self.env_names()
            .into_iter()
            .flat_map(|name| self.environment.secrets(name))
            .for_each(|value| secrets::hide(&value));
    }

    /// Where the value of an `{{env.NAME}}` is looked for, as the end of a sentence.
    pub fn where_to_set(&self) -> String {
        self.settings.env_file.as_ref().map(|file| format!(" in the environment or in {file}")).unwrap_or_default()
    }

    pub fn left_out_notes(&self) -> impl Iterator<Item = String> {
        self.left_out.chunk_by(|a, b| a.1 == b.1).map(|alike| {
            format!("left out {}: {}", alike.iter().map(|(name, _)| &**name).collect::<Vec<_>>().join(", "), alike[0].1)
        })
    }

    /// `features.toml:LINE`
    pub fn location(&self, line: usize) -> String {
        format!("{}:{line}", self.source.name)
    }
}

#[cfg(test)]
impl Plan {
    pub fn from_text(manifest: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("features.toml"), manifest).unwrap();
        Self::load(&files::WorkTree(folder.path()), "features.toml").unwrap()
    }
}

impl Service {
    pub fn name(&self) -> &str {
        &self.written.name.name
    }

    pub fn is_started_here(&self) -> bool {
        matches!(self.written.start, manifest::Start::Run(_) | manifest::Start::CatchMail)
    }

    pub fn catches_mail(&self) -> bool {
        self.written.start == manifest::Start::CatchMail
    }
}

/// Where relative addresses point, unless a feature says.
fn default_service(services: &[Service]) -> Option<usize> {
    services.iter().rposition(|service| !service.catches_mail())
}

impl Feature {
    pub fn all_steps(&self) -> impl Iterator<Item = &BoundStep> {
        self.steps.iter().chain(&self.cleanup)
    }

    /// As a trace counts it.
    pub fn step(&self, number: usize) -> Option<&BoundStep> {
        self.all_steps().nth(number.checked_sub(1)?)
    }

    /// Whether a step of its path answers or asserts the requests of a page.
    pub fn watches_requests(&self) -> bool {
        self.all_steps().any(|bound| matches!(bound.step.kind, Kind::Stub(_) | Kind::Request(_)))
    }

    pub fn uses_browser(&self) -> bool {
        self.all_steps().any(|bound| matches!(&bound.step.kind, Kind::Browser(step) if !step.only_sets_cookies()))
    }
}

/// What every part of planning needs, to say where something is and what is wrong with it.
#[derive(Clone, Copy)]
struct Resolving<'a> {
    source: &'a Source,
    problems: &'a Problems,
}

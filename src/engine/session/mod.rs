//! One path's people, values and fresh services. It takes any one step.

mod dispatch;
mod handover;
mod people;
mod scopes;
mod terminals;

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use url::Url;

use self::dispatch::Dispatch;
pub use self::handover::Handover;
use self::people::People;
use self::scopes::UnseenScopes;
use self::terminals::Terminals;
use super::World;
use super::service::{self, Instance};
use super::variables::{AllValues, OwnValues};
use crate::drivers::StepContext;
use crate::drivers::browser::{self, Page, Sequel};
use crate::drivers::interceptor::{Duties, Interceptor};
use crate::drivers::mail::Inbox;
use crate::model::browser_step::BrowserStep;
use crate::model::event::{FailureDetails, LogEnd, Outcome, Prelude, Task};
use crate::model::failure::{Failure, RunError};
use crate::model::page::Scene;
use crate::model::step::Kind;
use crate::model::terminal_step::TerminalStep;
use crate::model::trace::{Activity, StepTrace};
use crate::plan::Feature;
use crate::plan::path::BoundStep;
use crate::sys::process::Job;
use crate::sys::{net, text};

const SHOWN_LINES: usize = 40;
/// For what a browser does for a page unseen, such as decoding a picture or reading a file.
const LEAST_REST: Duration = Duration::from_secs(1);
/// A server often logs its error just after it has answered.
const LOG_DELAY: Duration = Duration::from_millis(20);

pub struct Session<'a> {
    world: &'a World<'a>,
    feature: &'a Feature,
    /// The world's, with one of its own in place of each fresh service's.
    instances: Vec<Rc<Instance>>,
    own: OwnValues,
    people: People,
    scopes: UnseenScopes<'a>,
    commands: Commands,
    inbox: Inbox,
    terminals: Terminals,
    /// How long each service's log was before the first step.
    log_lengths: Vec<usize>,
    interceptor: Option<Rc<Interceptor>>,
    /// Cuts short each wait for something to show.
    patience: Option<Duration>,
}

/// What `run` steps have left behind.
#[derive(Default)]
struct Commands {
    running: Vec<Job>,
    /// Of the first that failed.
    output: Vec<LogEnd>,
}

/// What is left of the path after a step, which decides how far the page's clock may be put forward.
#[derive(Clone, Copy, PartialEq)]
pub enum Next {
    /// The next action in a browser uses the page that is open.
    Input,
    Other,
    /// Someone looks at the page, as the next action would find it.
    Pause,
    End,
}

/// What to keep of one step in its trace, for someone who will read about it.
#[derive(Clone, Copy, Default)]
#[expect(clippy::struct_excessive_bools, reason = "each is asked for by itself")]
pub struct Glimpse {
    pub values: bool,
    pub screenshot: bool,
    /// In case the walk fails later.
    pub screen: bool,
    pub shown: bool,
}

impl Next {
    pub fn of(rest: &[BoundStep]) -> Self {
        let action = rest.iter().find_map(|bound| match &bound.step.kind {
            Kind::Browser(BrowserStep::Act { action, .. }) => Some(!action.leaves()),
            // Whose page the actions after this use is not known yet.
            Kind::As { .. } => Some(true),
            _ => None,
        });
        match action {
            Some(true) => Self::Input,
            _ if rest.is_empty() => Self::End,
            _ => Self::Other,
        }
    }
}

impl<'a> Session<'a> {
    /// Starts nothing yet. Whatever happens next, it has to be closed.
    pub async fn new(world: &'a World<'a>, feature: &'a Feature) -> Result<Self> {
        let mut session = Self {
            world,
            feature,
            instances: world.instances.clone(),
            own: OwnValues::new(),
            people: People::new(),
            scopes: UnseenScopes::of(&feature.steps),
            commands: Commands::default(),
            inbox: Inbox::begin(),
            terminals: Terminals::default(),
            log_lengths: vec![],
            interceptor: None,
            patience: None,
        };
        for service in session.fresh_services() {
            let mut instance = Instance::allocate(world.plan, &world.plan.services[service], &world.instances).await?;
            instance.own.unique.clone_from(&session.own.unique);
            session.instances[service] = Rc::new(instance);
        }
        Ok(session)
    }

    /// Gives the fresh service that did not start, if there is one.
    pub async fn start_services(&mut self) -> Result<Option<Task>> {
        for service in self.fresh_services() {
            let starting = service::start(self.world, service, &self.instances, Some(&self.feature.id));
            if self.world.setup.interrupt.run_until_cancelled(starting).await.transpose()? != Some(true) {
                return Ok(Some(Task::Service(service)));
            }
        }
        self.forget_logs();
        Ok(None)
    }

    /// No failure will show what the services and commands have printed so far.
    pub fn forget_logs(&mut self) {
        self.log_lengths = self.instances.iter().map(|it| it.log().map_or(0, |log| log.length())).collect();
        self.commands.output.clear();
    }

    pub fn unique(&self) -> &str {
        &self.own.unique
    }

    pub(super) fn instances(&self) -> &[Rc<Instance>] {
        &self.instances
    }

    /// The current person's, once they have opened one.
    pub fn page(&self) -> Option<&Page> {
        self.people.current.page.as_ref().filter(|page| page.has_opened())
    }

    /// Before the first step, and once its services have their addresses.
    pub fn intercept(&mut self, duties: Duties) -> Option<Rc<Interceptor>> {
        let duties = Duties { sees_all: duties.sees_all || self.feature.watches_requests(), ..duties };
        let services = self.instances.iter().flat_map(|instance| instance.urls()).collect();
        self.interceptor = (!duties.are_none()).then(|| Rc::new(Interceptor::new(duties, &self.own.unique, services)));
        self.interceptor.clone()
    }

    pub fn wait_at_most(&mut self, patience: Option<Duration>) {
        self.patience = patience;
    }

    /// In place of an action: the page settles as it would have before that.
    pub async fn pass_over(&mut self) -> Result<Option<Failure>> {
        let finishing = self.people.current.let_page_finish(Sequel::Input, self.world.plan.settings.timeout);
        Ok(RunError::split(finishing.await)?.err())
    }

    /// A step that fails is a result, and is in the trace.
    pub async fn step(&mut self, bound: &BoundStep, number: usize, next: Next, glimpse: Glimpse) -> Result<StepTrace> {
        let started = Instant::now();
        let variables =
            AllValues { own: &self.own, instances: &self.instances, environment: &self.world.plan.environment };
        let context = StepContext {
            number,
            values: variables.bound_by(&bound.bindings),
            base: self.feature.service.map(|service| self.instances[service].url()),
            root: self.world.setup.root,
            own_limit: self.limit_for(bound),
            least_rest: self.least_rest_for(bound),
            interceptor: self.interceptor.as_deref(),
            usual_limit: self.world.plan.settings.timeout,
        };
        let mut dispatch = Dispatch {
            world: self.world,
            feature: self.feature,
            variables: &variables,
            context: &context,
            people: &mut self.people,
            scopes: &mut self.scopes,
            commands: &mut self.commands,
            inbox: &mut self.inbox,
            terminals: &mut self.terminals,
            interceptor: self.interceptor.as_ref(),
            glimpse,
            shown: None,
            screenshot: None,
            activity: Activity::default(),
            source: None,
        };
        let mut failure = RunError::split(dispatch.take(bound, next).await)?.err();
        let Dispatch { mut activity, source, shown, screenshot, .. } = dispatch;
        let filled = glimpse.values.then(|| context.values.data(&bound.step.written).ok()).flatten();
        if let (Some(Failure::Fault(fault)), Some(page)) = (&mut failure, &self.people.current.page) {
            browser::trace_back(page, fault, self.world.setup.root).await;
        }
        for page in self.people.pages() {
            if failure.is_some() || next == Next::Pause {
                page.await_bodies().await;
            }
            activity.add(page.take_activity(next == Next::End || failure.is_some()));
        }
        if let Some(interceptor) = &self.interceptor {
            activity.add(interceptor.notes.take().await);
        }
        let foreign = source.filter(|url| !self.is_this_code(url));
        let foreign_server = foreign.map(|url| text::excerpt(&url[..url::Position::BeforePath], 100));
        Ok(StepTrace { number, took: started.elapsed(), failure, foreign_server, activity, filled, screenshot, shown })
    }

    fn limit_for(&self, bound: &BoundStep) -> Option<Duration> {
        let only_waits = match &bound.step.kind {
            Kind::Browser(BrowserStep::Act { action, .. }) => !action.leaves(),
            Kind::Browser(BrowserStep::Assert { .. }) | Kind::File(_) | Kind::Mail(_) | Kind::Request(_) => true,
            Kind::Terminal(step) => !matches!(step, TerminalStep::Start { .. }),
            Kind::Http(request) => request.poll,
            Kind::Run(_) | Kind::Stub(_) | Kind::Restart(_) | Kind::Totp(_) | Kind::As { .. } => false,
        };
        let usual = bound.timeout.unwrap_or(self.world.plan.settings.timeout);
        self.patience.filter(|_| only_waits).map(|patience| patience.min(usual)).or(bound.timeout)
    }

    /// A step with a `timeout` of its own knows better than the page how long things take.
    fn least_rest_for(&self, bound: &BoundStep) -> Option<Duration> {
        let rest = self.patience.map_or(LEAST_REST, |patience| LEAST_REST.min(patience / 3));
        bound.timeout.is_none().then_some(rest)
    }

    pub fn has_values_for(&self, bound: &BoundStep) -> bool {
        self.own.has_all(&bound.bindings)
    }

    /// The current person's page, or else the last one that anyone looked at.
    pub async fn scene(&self, has_targets: bool) -> Scene {
        let Some(page) = self.people.pages().next_back() else { return Scene::default() };
        let output = &self.world.output;
        let scene = browser::scene(page, &output.screenshot(&self.feature.id), has_targets).await;
        Scene { screenshot: scene.screenshot.map(|path| output.relative(&path)), ..scene }
    }

    /// Adds the page, the command's output and the services' logs to the failure of step `number`.
    pub async fn explain(&self, failure: Failure, number: usize) -> Outcome {
        let scene = self.scene(false).await;
        if !self.feature.services.is_empty() {
            tokio::time::sleep(LOG_DELAY).await;
        }
        let services = self.feature.services.iter().filter_map(|service| self.log_end_of(*service));
        let logs = self.commands.output.iter().cloned().chain(services).filter(|log| !log.lines.is_empty()).collect();
        let step = failure.earlier_step().or(Some(number));
        let mut prelude = Prelude::default();
        if let Some(page) = self.people.pages().next_back().filter(|_| scene.outline.is_some()) {
            prelude.standouts = page.standouts().await;
        }
        Outcome::Failed(Box::new(FailureDetails { failure, step, scene, logs, prelude }))
    }

    /// A service that has died may be why it `has_failed`.
    pub async fn close(mut self, has_failed: bool) {
        self.terminals.close().await;
        for page in self.people.pages() {
            page.close().await;
        }
        for job in &self.commands.running {
            job.stop().await;
        }
        let fresh = self.fresh_services();
        if has_failed || !fresh.is_empty() {
            service::confirm_alive(self.world, &self.instances, self.feature.services.iter().copied()).await;
        }
        service::stop(self.world.plan, &self.instances, |service| fresh.contains(&service)).await;
    }

    fn fresh_services(&self) -> Vec<usize> {
        self.feature.services.iter().copied().filter(|service| self.world.plan.services[*service].fresh).collect()
    }

    /// What it logged during this session. One that has died has a failure of its own.
    fn log_end_of(&self, service: usize) -> Option<LogEnd> {
        let log = self.instances[service].log()?;
        let since = self.log_lengths.get(service).copied().unwrap_or(0);
        let name = format!("service `{}`", self.world.plan.services[service].name());
        Some(self.world.output.log_end(&name, &log, since, SHOWN_LINES))
    }

    fn is_this_code(&self, url: &Url) -> bool {
        let services = self.instances.iter().zip(&self.world.plan.services);
        let started = services.filter(|(_, service)| service.is_started_here());
        let is_a_service = started.flat_map(|(instance, _)| instance.urls()).any(|own| net::same_server(&own, url));
        let is_a_file =
            url.scheme() == "file" && url.to_file_path().is_ok_and(|path| path.starts_with(self.world.setup.root));
        // What a command left running may be a server.
        let may_be_a_command =
            (!self.commands.running.is_empty() || !self.terminals.is_empty()) && net::is_loopback(url);
        is_a_service || is_a_file || may_be_a_command
    }
}

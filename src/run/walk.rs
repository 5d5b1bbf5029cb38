//! Walks one feature's path, step by step, and gathers what explains a failure.

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use serde_json::Value;
use url::Url;

use super::browse::Browsing;
use super::person::Person;
use super::service::{self, Instance};
use super::values::{Own, Surroundings, Values};
use super::{Context, command, http};
use crate::browser::{Page, Rules};
use crate::event::{Details, Ending, Failure, Halt, LogEnd, Outcome, Subject};
use crate::manifest::Start;
use crate::manifest::browser_step::{Action, BrowserStep};
use crate::manifest::command_step::RunStep;
use crate::manifest::http_step::HttpStep;
use crate::manifest::step::{self, Kind};
use crate::manifest::template::Template;
use crate::plan::path::BoundStep;
use crate::plan::scope::Bindings;
use crate::plan::{Feature, Task};
use crate::process::log::Log;
use crate::process::{Job, Sink};
use crate::{net, text};

const RUN_LIMIT: Duration = Duration::from_mins(1);
const SHOWN_LINES: usize = 12;

/// What stays the same throughout a walk.
struct Setting<'a> {
    context: &'a Context<'a>,
    feature: &'a Feature,
    instances: Vec<Rc<Instance>>,
    own: Own,
}

struct Walk<'a> {
    setting: &'a Setting<'a>,
    /// The last one is current.
    people: Vec<Person>,
    /// For what commands left running.
    jobs: Vec<Job>,
    /// The output of the command that failed.
    output: Vec<LogEnd>,
    /// How long each service's log was when the walk began.
    log_lengths: Vec<usize>,
    /// The addresses that steps went to.
    visited: Vec<Url>,
    step_times: Vec<Duration>,
}

pub async fn walk(context: &Context<'_>, index: usize) -> Result<Ending> {
    let (feature, started) = (&context.plan.features[index], Instant::now());
    let mut setting = Setting { context, feature, instances: context.instances.clone(), own: Own::new() };
    let fresh: Vec<_> =
        feature.services.iter().copied().filter(|service| context.plan.services[*service].fresh).collect();
    for service in &fresh {
        let mut instance = Instance::allocate(&context.plan.services[*service], &context.instances).await?;
        instance.own.unique.clone_from(&setting.own.unique);
        setting.instances[*service] = Rc::new(instance);
    }
    let walking = async {
        for service in &fresh {
            let starting = service::start(context, *service, &setting.instances, Some(&feature.id));
            if context.assignment.interrupt.run_until_cancelled(starting).await.transpose()? != Some(true) {
                return Ok((Outcome::Blocked(Subject::Task(Task::Service(*service))), Details::default()));
            }
        }
        Box::pin(Walk::new(&setting).run()).await
    };
    let result = walking.await;
    service::stop_all(context, fresh.iter().map(|service| (*service, &setting.instances[*service]))).await;
    result.map(|(outcome, details)| Ending { outcome, took: started.elapsed(), details })
}

impl Setting<'_> {
    fn values<'a>(&'a self, bindings: &'a Bindings) -> Values<'a> {
        Values { bindings, own: &self.own, instances: &self.instances }
    }

    fn surroundings(&self) -> Result<Surroundings, String> {
        self.values(&self.feature.bindings)
            .surroundings(&self.feature.place, &Surroundings::at(self.context.assignment.root))
    }

    fn wait(&self) -> Duration {
        self.context.plan.settings.timeout
    }

    fn rules(&self) -> Result<Rules, String> {
        let values = self.values(&self.feature.bindings);
        let never = self.feature.never.iter().map(|text| values.wanted(text)).collect::<Result<_, _>>()?;
        Ok(Rules {
            services: self.instances.iter().map(|instance| instance.url()).collect(),
            allow: self.feature.allow.clone(),
            never,
        })
    }
}

impl<'a> Walk<'a> {
    fn new(setting: &'a Setting<'a>) -> Self {
        let log_length = |instance: &Rc<Instance>| instance.log.borrow().as_ref().map_or(0, Log::length);
        let (people, log_lengths) =
            (vec![Person::new("user".into())], setting.instances.iter().map(log_length).collect());
        Self { setting, people, jobs: vec![], output: vec![], log_lengths, visited: vec![], step_times: vec![] }
    }

    async fn run(mut self) -> Result<(Outcome, Details)> {
        let Setting { context, feature, instances, own } = self.setting;
        let interrupted = Ok(Some(Failure { message: "the run was interrupted".into(), ..Failure::default() }));
        let mut result = context
            .assignment
            .interrupt
            .run_until_cancelled(self.follow(&feature.steps, 0))
            .await
            .unwrap_or(interrupted);
        let details = Details {
            foreign: self.foreign_address(),
            steps: std::mem::take(&mut self.step_times),
            ..Details::default()
        };
        // Each is tried, whatever became of the others, unless it needs a value that was never saved.
        for (position, step) in feature.cleanup.iter().enumerate().filter(|(_, step)| own.has_all(&step.bindings)) {
            let has_passed = matches!(result, Ok(None));
            let step = std::slice::from_ref(step);
            if has_passed {
                result = self.follow(step, feature.steps.len() + position).await;
                result.iter_mut().flatten().for_each(|failure| failure.message.insert_str(0, "in cleanup, "));
            } else {
                drop(self.take_all(step).await);
            }
        }
        for page in self.people.iter().filter_map(|person| person.page.as_ref()) {
            page.close().await;
        }
        for job in &self.jobs {
            job.stop().await;
        }
        let has_fresh_service = feature.services.iter().any(|service| context.plan.services[*service].fresh);
        if has_fresh_service || !matches!(result, Ok(None)) {
            service::confirm_alive(context, instances, &feature.services).await;
        }
        Ok((result?.map_or(Outcome::Passed, Outcome::Failed), details))
    }

    /// `before` is the number of steps that precede these.
    async fn follow(&mut self, steps: &[BoundStep], before: usize) -> Result<Option<Failure>> {
        match self.take_all(steps).await {
            Ok(()) => Ok(None),
            Err((_, Halt::Error(error))) => {
                Err(error.context(format!("feature `{}` could not be walked", self.setting.feature.id)))
            }
            Err((position, Halt::Failed(message))) => {
                Ok(Some(self.explain(&steps[position], before + position + 1, &message).await))
            }
        }
    }

    async fn take_all(&mut self, steps: &[BoundStep]) -> Result<(), (usize, Halt)> {
        for (position, step) in steps.iter().enumerate() {
            let started = Instant::now();
            let taking = async {
                Box::pin(self.take(step)).await?;
                self.check_pages(position + 1 == steps.len()).await
            };
            taking.await.map_err(|halt| (position, halt))?;
            self.step_times.push(started.elapsed());
        }
        Ok(())
    }

    /// Anyone's page can have a fault at any time. Whoever has one becomes current, for the screenshot.
    async fn check_pages(&mut self, is_the_end: bool) -> Result<(), Halt> {
        for index in 0..self.people.len() {
            let person = &mut self.people[index];
            person.is_busy |= is_the_end;
            let result = if is_the_end { person.settle(self.setting.wait()).await } else { Ok(()) };
            if let Err(halt) = result.and_then(|()| person.page.as_ref().map_or(Ok(()), Page::take_fault)) {
                self.people[index..].rotate_left(1);
                return Err(halt);
            }
        }
        Ok(())
    }

    fn person(&mut self) -> &mut Person {
        let last = self.people.len() - 1;
        &mut self.people[last]
    }

    async fn take(&mut self, bound: &BoundStep) -> Result<(), Halt> {
        let (setting, own_limit) = (self.setting, bound.timeout);
        let (values, limit) = (setting.values(&bound.bindings), own_limit.unwrap_or(setting.wait()));
        if !matches!(bound.step.kind, Kind::Browser(_)) {
            self.person().settle(setting.wait()).await?;
        }
        let saved = match &bound.step.kind {
            Kind::Browser(step) => Box::pin(self.browse(step, values, own_limit)).await?,
            Kind::Http(step) => self.request(step, values, limit).await?,
            Kind::Run(step) => self.run_command(step, values, own_limit.unwrap_or(RUN_LIMIT)).await?,
            Kind::File(step) => {
                command::check_file(step, values, &setting.surroundings()?.dir, limit).await.map(|()| vec![])?
            }
            Kind::Restart(service) => self.restart(&service.name, own_limit).await.map(|()| vec![])?,
            Kind::As { person, headers } => {
                let (name, headers) = (values.string(person)?, http::fill_headers(headers, values)?);
                let known = self.people.iter().position(|person| person.name == name);
                let mut person = known.map_or_else(|| Person::new(name), |index| self.people.remove(index));
                person.headers.extend(headers);
                self.people.push(person);
                vec![]
            }
        };
        bound.saves.iter().zip(saved).for_each(|(slot, value)| setting.own.save(slot, value));
        Ok(())
    }

    fn visit(&mut self, address: &Template, values: Values) -> Result<Url, String> {
        let base = self.setting.feature.service.map(|service| self.setting.instances[service].url());
        let url = values.url(address, base.as_ref())?;
        if !self.visited.iter().any(|visited| net::same_server(visited, &url)) {
            self.visited.push(url.clone());
        }
        Ok(url)
    }

    async fn browse(
        &mut self,
        step: &BrowserStep,
        values: Values<'_>,
        own_limit: Option<Duration>,
    ) -> Result<Vec<Value>, Halt> {
        let setting = self.setting;
        let url = if let BrowserStep::Act { action: Action::Open(address), .. } = step {
            Some(self.visit(address, values)?)
        } else {
            None
        };
        let person = self.person();
        if person.page.is_none() && url.is_none() {
            return Err(Halt::Failed(format!("{} has no page open yet; start with `open`", text::quote(&person.name))));
        }
        if person.page.is_none() {
            person.page = Some(Box::pin(setting.context.browser.new_page(setting.rules()?)).await?);
        }
        person.is_busy = true;
        person.give_cookies_to_browser().await?;
        let Some(page) = &person.page else { return Ok(vec![]) };
        if let Some(url) = &url {
            page.count_as_own(url);
        }
        let (root, dir, limit) =
            (setting.context.assignment.root, &setting.surroundings()?.dir, own_limit.unwrap_or(setting.wait()));
        page.step(limit, Browsing { page, values, url, root, dir, limit, own_limit }.run(step)).await
    }

    async fn request(&mut self, step: &HttpStep, values: Values<'_>, limit: Duration) -> Result<Vec<Value>, Halt> {
        let (url, root) = (self.visit(&step.url, values)?, self.setting.context.assignment.root);
        let person = self.person();
        person.take_cookies_from_browser().await?;
        let saved =
            http::Exchange { step, url, values, headers: &person.headers, jar: &mut person.jar, root }.run(limit).await;
        person.give_cookies_to_browser().await?;
        saved
    }

    async fn run_command(&mut self, step: &RunStep, values: Values<'_>, limit: Duration) -> Result<Vec<Value>, Halt> {
        let Setting { context, feature, .. } = self.setting;
        let ran = command::run(step, values, &self.setting.surroundings()?, limit).await?;
        let saved = ran.check(step, values);
        if saved.is_err() && self.output.is_empty() {
            for (name, bytes) in
                [("stdout", &ran.stdout), ("stderr", &ran.stderr)].into_iter().filter(|(_, bytes)| !bytes.is_empty())
            {
                let mut log = context.log(&format!("{name}-{}", feature.id))?;
                bytes.chunks(1 << 20).chain([&[][..]]).for_each(|chunk| log.write(chunk));
                self.output.push(context.log_end(name.into(), &log, 0, SHOWN_LINES));
            }
        }
        self.jobs.extend(Some(ran.job).filter(Job::lingers));
        saved
    }

    async fn restart(&mut self, name: &str, limit: Option<Duration>) -> Result<(), Halt> {
        let Setting { context, instances, .. } = self.setting;
        let index = context
            .plan
            .services
            .iter()
            .position(|service| service.name() == name)
            .ok_or_else(|| format!("no service `{name}`"))?;
        self.people.iter().filter_map(|person| person.page.as_ref()).for_each(|page| page.forgive(true));
        service::restart(context, index, instances, limit).await?;
        for person in &mut self.people {
            person.is_busy = true;
            person.settle(self.setting.wait()).await?;
            person.page.iter().for_each(|page| page.forgive(false));
        }
        Ok(())
    }

    /// An address that the path judged, if it never reached code that this run started.
    fn foreign_address(&self) -> Option<String> {
        let Setting { context, instances, .. } = self.setting;
        let started =
            || instances.iter().zip(&context.plan.services).filter(|(_, it)| matches!(it.written.start, Start::Run(_)));
        let is_own = |url: &Url| {
            let is_a_project_file = url
                .to_file_path()
                .is_ok_and(|path| url.scheme() == "file" && path.starts_with(context.assignment.root));
            // What a command left running may be a server.
            is_a_project_file
                || (!self.jobs.is_empty() && net::is_loopback(url))
                || started().any(|(it, _)| net::same_server(&it.url(), url))
        };
        self.visited
            .first()
            .filter(|_| !self.visited.iter().any(is_own))
            .map(|url| text::excerpt(&url[..url::Position::BeforePath], 100))
    }

    async fn explain(&mut self, bound: &BoundStep, number: usize, message: &str) -> Failure {
        let Setting { context, feature, instances, .. } = self.setting;
        let called = bound.called_at.map(|line| format!(", in a flow called at line {line}")).unwrap_or_default();
        let mut failure = Failure {
            step: Some(number),
            message: text::clean(message),
            location: context.plan.location(bound.line) + &called,
            source: text::excerpt(&step::inline(&bound.step.written), 200),
            logs: self.output.clone(),
            ..Failure::default()
        };
        if let Some(page) = self.people.iter().rev().find_map(|person| person.page.as_ref()) {
            let screenshot = context.file("screenshots", &feature.id, "png");
            let scene = page.scene(&screenshot).await;
            failure.screenshot = scene.has_screenshot.then(|| context.relative(&screenshot));
            (failure.outline, failure.console) = (scene.outline, scene.notes);
        }
        if !feature.services.is_empty() {
            // A server often logs its error just after it has answered.
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        for service in &feature.services {
            if let Some(log) = &*instances[*service].log.borrow() {
                let name = format!("service `{}`", context.plan.services[*service].name());
                let since = Some(self.log_lengths[*service]).filter(|length| *length < log.length()).unwrap_or(0);
                failure.logs.push(context.log_end(name, log, since, SHOWN_LINES));
            }
        }
        failure.logs.retain(|log| !log.lines.is_empty());
        failure
    }
}

//! Walks one feature's path from its first step to its cleanup.

mod explain;
mod steps;

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::Result;
use url::Url;

use super::person::Person;
use super::service::{self, Instance};
use super::values::{Own, Surroundings, Values};
use super::{Context, Keep};
use crate::browser::{Page, Rules};
use crate::event::{Details, Ending, Failure, Halt, LogEnd, Outcome, Subject};
use crate::manifest::Start;
use crate::manifest::step::Kind;
use crate::plan::path::BoundStep;
use crate::plan::scope::Bindings;
use crate::plan::{Feature, Task, proof};
use crate::process::Job;
use crate::process::log::Log;
use crate::{net, text};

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
    /// Where the last request ended up.
    answered_by: Option<Url>,
    /// A server that this run did not start, whose content a step asserted.
    foreign: Option<String>,
    has_own_proof: bool,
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
        Self {
            setting,
            people,
            jobs: vec![],
            output: vec![],
            log_lengths,
            answered_by: None,
            foreign: None,
            has_own_proof: false,
            step_times: vec![],
        }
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
        let mut details = Details {
            foreign: self.foreign.take().filter(|_| !self.has_own_proof),
            steps: std::mem::take(&mut self.step_times),
            ..Details::default()
        };
        let keep = context.assignment.keeps;
        if keep == Keep::Targets || (keep == Keep::Screenshot && matches!(result, Ok(None))) {
            let scene = self.scene(keep).await;
            (details.screenshot, details.outline) = (scene.screenshot, scene.outline);
        }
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
                Box::pin(self.take(step, steps.get(position + 1))).await?;
                self.check_pages(position + 1 == steps.len()).await
            };
            taking.await.map_err(|halt| (position, halt))?;
            self.credit(step);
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

    /// Notes whose content a step that passed has asserted.
    fn credit(&mut self, bound: &BoundStep) {
        let address = match bound.step.kind {
            _ if !proof::asserts_content(&bound.step) => return,
            Kind::Browser(_) => self.people.last().and_then(|person| person.page.as_ref()?.address()),
            Kind::Http(_) => self.answered_by.clone(),
            _ => None,
        };
        match address.filter(|url| !self.is_this_code(url)) {
            Some(url) => self.foreign = Some(text::excerpt(&url[..url::Position::BeforePath], 100)),
            None => self.has_own_proof = true,
        }
    }

    fn is_this_code(&self, url: &Url) -> bool {
        let Setting { context, instances, .. } = self.setting;
        let mut started =
            instances.iter().zip(&context.plan.services).filter(|(_, it)| matches!(it.written.start, Start::Run(_)));
        started.any(|(instance, _)| net::same_server(&instance.url(), url))
            || (url.scheme() == "file" && url.to_file_path().is_ok_and(|path| path.starts_with(context.assignment.root)))
            // What a command left running may be a server.
            || (!self.jobs.is_empty() && net::is_loopback(url))
    }
}

//! Runs the commands of one instance of a service, and waits until it answers.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use anyhow::Context;
use tokio::time::timeout;

use super::instance::{self, Instance};
use crate::drivers::mail::Catcher;
use crate::engine::World;
use crate::engine::variables::AllValues;
use crate::manifest::Start;
use crate::model::event::Event;
use crate::model::failure::{RunError, ServiceFailure, Unready};
use crate::model::template::Template;
use crate::plan::Service;
use crate::sys::net::{self, Backoff};
use crate::sys::process::log::Log;
use crate::sys::process::{Exit, Job, Orders, Stdin};
use crate::sys::shell;

/// How long a service may take before it is worth asking whether it listens somewhere else.
const HINT_INTERVAL: Duration = Duration::from_secs(3);
/// For a watcher such as nodemon to bring its server back.
const RETURN_LIMIT: Duration = Duration::from_secs(3);
/// For the port of a service that was stopped.
const CLOSE_LIMIT: Duration = Duration::from_secs(10);
/// A dev server compiles its first page when that is asked for.
const LEAST_READY_LIMIT: Duration = Duration::from_secs(20);

pub struct Launch<'a> {
    pub world: &'a World<'a>,
    pub index: usize,
    pub service: &'a Service,
    pub instance: &'a Instance,
    variables: AllValues<'a>,
    /// While it is not ready.
    last_seen: RefCell<Unready>,
}

impl<'a> Launch<'a> {
    pub fn new(world: &'a World<'a>, index: usize, instances: &'a [Rc<Instance>]) -> Self {
        let service = &world.plan.services[index];
        let instance = &*instances[index];
        let silent = match service.written.start {
            Start::Url(_) => Unready::NothingAt { url: instance.url().into() },
            Start::Run(_) | Start::CatchMail => Unready::NothingListens {
                port: instance.own.port.unwrap_or_default(),
                is_fixed: service.written.port.is_some(),
            },
        };
        let variables = AllValues { own: &instance.own, instances, environment: &world.plan.environment };
        Self { world, index, service, instance, variables, last_seen: silent.into() }
    }

    pub fn port(&self) -> u16 {
        self.instance.own.port.unwrap_or_default()
    }

    pub async fn answering_host(&self) -> Option<String> {
        instance::answering_host(self.service, self.port()).await
    }

    pub async fn set_up(&self, log: &Log) -> Result<(), RunError> {
        let written = &self.service.written;
        let has_run = matches!(written.start, Start::Run(_));
        // Until there is a `run` to carry it, `stop` goes with the set-up, which may fail half done.
        if written.setup.is_none() && (has_run || written.stop.is_none()) {
            return Ok(());
        }
        let script = written.setup.clone().unwrap_or_else(|| Template::new("true"));
        let job = self.start_job(&script, Stdin::None, log)?;
        let exit = timeout(written.timeout, job.exited()).await;
        if has_run && exit == Ok(Exit::Code(0)) {
            job.waive_stop();
        }
        self.instance.setup.replace(Some(job));
        match exit {
            Ok(Exit::Code(0)) => Ok(()),
            Ok(exit) => Err(ServiceFailure::SetupEnded(exit).into()),
            Err(_) => Err(ServiceFailure::SetupTimedOut { limit: written.timeout }.into()),
        }
    }

    pub async fn run(&self, log: &Log, limit: Duration) -> Result<(), RunError> {
        let job = match &self.service.written.start {
            Start::Run(script) => Some(Rc::new(self.start_job(script, Stdin::Open, log)?)),
            Start::Url(_) => None,
            Start::CatchMail => return Ok(self.catch_mail(log).await?),
        };
        self.instance.job.replace(job.clone());
        let in_time = tokio::select! {
            biased;
            ended = self.watch(job.as_deref()) => return Err(ended.into()),
            in_time = timeout(limit, self.await_ready()) => in_time,
        };
        if let Ok(ready) = in_time {
            #[cfg(target_os = "linux")]
            job.inspect(|job| job.hasten_answers(self.port()));
            return ready;
        }
        let other_port = self.other_port(job.as_deref()).await;
        Err(ServiceFailure::NotReady { limit, seen: self.last_seen.borrow().clone(), other_port }.into())
    }

    /// Returns once its port is closed.
    pub async fn stop(&self, limit: Duration) -> Result<(), ServiceFailure> {
        self.instance.stop_running().await;
        let closing = async {
            let mut backoff = Backoff::up_to(Duration::from_millis(100));
            while self.answering_host().await.is_some() {
                backoff.pause().await;
            }
        };
        timeout(limit.min(CLOSE_LIMIT), closing).await.map_err(|_| ServiceFailure::StillAnswers)
    }

    /// How it has ended since it was ready, if it has.
    pub async fn death(&self) -> Option<ServiceFailure> {
        let job = self.instance.job.borrow().clone()?;
        let exit = match job.exit() {
            Some(exit) => Some(exit),
            None if self.answering_host().await.is_some() => return None,
            None => tokio::select! {
                exit = job.exited() => Some(exit),
                in_time = timeout(RETURN_LIMIT, self.await_ready()) => in_time.err().map(|_| None)?,
            },
        };
        Some(ServiceFailure::Died { exit, left_the_foreground: job.lingers() })
    }

    async fn catch_mail(&self, log: &Log) -> anyhow::Result<()> {
        let catcher = Catcher::start(self.port(), &self.instance.mailbox, log).await;
        let catcher = catcher
            .with_context(|| format!("service `{}` cannot listen on port {}", self.service.name(), self.port()))?;
        self.instance.catcher.replace(Some(catcher));
        Ok(())
    }

    fn start_job(&self, script: &Template, stdin: Stdin, log: &Log) -> Result<Job, RunError> {
        let written = &self.service.written;
        let values = self.variables.bound_by(&self.service.bindings);
        let mut outer = self.world.surroundings();
        outer.env.extend(self.instance.own.port.map(|port| ("PORT".to_owned(), port.to_string())));
        let surroundings = values.surroundings(&written.place, &outer)?;
        let stop = written.stop.as_ref().map(|stop| values.command(stop, &surroundings)).transpose()?;
        let command = values.command(script, &surroundings)?;
        let is_the_product = matches!(stdin, Stdin::Open);
        let command = if is_the_product { shell::without_ci(command) } else { command };
        Ok(Job::start(&Orders { stdin, stop, ..command.into() }, log.sink(), None)?)
    }

    /// Ends when the service does. A port beside its own may be a debugger's, so that only gets a word of warning.
    async fn watch(&self, job: Option<&Job>) -> ServiceFailure {
        let Some(job) = job else { return std::future::pending().await };
        while timeout(HINT_INTERVAL, job.exited()).await.is_err() {
            if let Some(port) = self.other_port(Some(job)).await {
                self.world.emit(Event::ListensElsewhere { service: self.index, port });
                break;
            }
        }
        let exit = job.exited().await;
        ServiceFailure::EndedUnready { left_the_foreground: exit == Exit::Code(0) || job.lingers(), exit }
    }

    /// Where it listens, while nothing does on its own port.
    async fn other_port(&self, job: Option<&Job>) -> Option<u16> {
        if self.answering_host().await.is_some() {
            return None;
        }
        job?.listening_ports()
            .into_iter()
            .find(|other| *other != self.port() && !self.instance.named_ports.contains(other))
    }

    async fn await_ready(&self) -> Result<(), RunError> {
        let mut backoff = Backoff::up_to(Duration::from_millis(25));
        while !self.is_listening().await {
            backoff.pause().await;
        }
        match &self.service.written.ready {
            Some(path) => self.await_answer(path).await,
            None => Ok(()),
        }
    }

    /// Its address takes the host that it turns out to listen on.
    async fn is_listening(&self) -> bool {
        if let Start::Url(_) = self.service.written.start {
            return net::accepts(self.instance.url().host_str().unwrap_or_default(), self.port()).await;
        }
        let Some(host) = self.answering_host().await else { return false };
        let host = instance::name_for(self.service, host, self.port()).await;
        _ = self.instance.url.borrow_mut().set_host(Some(&host));
        true
    }

    async fn await_answer(&self, path: &Template) -> Result<(), RunError> {
        let address = self.variables.bound_by(&self.service.bindings).url(path, Some(&self.instance.url()))?;
        let mut backoff = Backoff::up_to(Duration::from_millis(200));
        self.last_seen.replace(Unready::Unanswered { url: address.to_string() });
        loop {
            let request = net::client_for(&address)?
                .get(address.clone())
                // Servers of single-page apps give their page only to those who ask for one.
                .header(reqwest::header::ACCEPT, "text/html,*/*;q=0.8")
                .timeout(LEAST_READY_LIMIT.max(self.service.written.timeout / 3));
            let url = address.to_string();
            self.last_seen.replace(match request.send().await.map(|response| response.status().as_u16()) {
                Ok(200..400) => return Ok(()),
                Ok(status) => Unready::Answered { url, status },
                Err(error) => Unready::RequestFailed { url, why: net::cause(&error) },
            });
            backoff.pause().await;
        }
    }
}

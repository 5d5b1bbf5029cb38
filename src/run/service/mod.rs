//! Starts, restarts and stops services, and notices when one has died.

mod hint;
mod instance;

use std::cell::RefCell;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use tokio::time::timeout;

pub use self::instance::Instance;
use self::instance::{answering_host, refuse_a_taken_port};
use super::Context;
use super::values::{Surroundings, Values};
use crate::event::{Ending, Event, Failure, Halt, Outcome, Subject};
use crate::manifest::Start;
use crate::manifest::template::Template;
use crate::net::{self, Backoff};
use crate::plan::{Service, Task};
use crate::process::log::Log;
use crate::process::{Exit, Job, Orders, Stdin};
use crate::text;

const SHOWN_LINES: usize = 20;
/// How long a service may take before it is worth asking whether it listens somewhere else.
const HINT_INTERVAL: Duration = Duration::from_secs(3);

/// One instance, with all that starting it takes.
struct Launch<'a> {
    context: &'a Context<'a>,
    service: &'a Service,
    instance: &'a Instance,
    values: Values<'a>,
}

impl<'a> Launch<'a> {
    fn new(context: &'a Context<'a>, index: usize, instances: &'a [Rc<Instance>]) -> Self {
        let (service, instance) = (&context.plan.services[index], &*instances[index]);
        Self {
            context,
            service,
            instance,
            values: Values { bindings: &service.bindings, own: &instance.own, instances },
        }
    }

    fn orders(&self, script: &Template, stop: Option<&Template>, stdin: Stdin) -> Result<Orders, Halt> {
        let mut outer = Surroundings::at(self.context.assignment.root);
        outer.env.extend(self.instance.own.port.map(|port| ("PORT".to_owned(), port.to_string())));
        let surroundings = self.values.surroundings(&self.service.written.place, &outer)?;
        let stop = stop.map(|stop| self.values.command(stop, &surroundings)).transpose()?;
        Ok(Orders { stdin, stop, ..self.values.command(script, &surroundings)?.into() })
    }

    async fn set_up(&self, log: &Log) -> Result<(), Halt> {
        let written = &self.service.written;
        // Until there is a `run` to carry it, `stop` goes with the set-up, which may fail half done.
        let (stop, has_run) = (written.stop.as_ref(), matches!(written.start, Start::Run(_)));
        if written.setup.is_none() && (has_run || stop.is_none()) {
            return Ok(());
        }
        let script = written.setup.clone().unwrap_or_else(|| Template::new("true"));
        let job = Job::start(&self.orders(&script, stop, Stdin::None)?, log.sink(), None)?;
        let exit = timeout(written.timeout, job.exited()).await;
        if has_run && exit == Ok(Exit::Code(0)) {
            job.waive_stop();
        }
        self.instance.setup.replace(Some(job));
        match exit {
            Ok(Exit::Code(0)) => Ok(()),
            Ok(exit) => Err(Halt::Failed(format!("its `setup` {exit}"))),
            Err(_) => Err(Halt::Failed(format!("its `setup` timed out after {}", text::limit(written.timeout)))),
        }
    }

    async fn run(&self, log: &Log, limit: Duration) -> Result<(), Halt> {
        let written = &self.service.written;
        let job = match &written.start {
            Start::Run(script) => {
                Some(Rc::new(Job::start(&self.orders(script, written.stop.as_ref(), Stdin::Open)?, log.sink(), None)?))
            }
            Start::Url(_) => None,
        };
        self.instance.job.replace(job.clone());
        let seen = RefCell::new(String::new());
        let why = tokio::select! {
            biased;
            why = self.watch(job.as_deref()) => why,
            ready = timeout(limit, self.await_ready(&seen)) => {
                if let Ok(ready) = ready {
                    return ready;
                }
                let hint = self.wrong_port(job.as_deref()).await;
                with_help(&format!("it was not ready within {}: {}", text::limit(limit), seen.borrow()), hint)
            }
        };
        Err(Halt::Failed(why))
    }

    /// Ends when the service does. A port beside its own may be a debugger's, so that only gets a word of warning.
    async fn watch(&self, job: Option<&Job>) -> String {
        let Some(job) = job else { return std::future::pending().await };
        while timeout(HINT_INTERVAL, job.exited()).await.is_err() {
            if let Some(hint) = self.wrong_port(Some(job)).await {
                self.context.emit(Event::Waiting(format!("service `{}` is not ready: {hint}", self.service.name())));
                break;
            }
        }
        let exit = job.exited().await;
        with_help(&format!("it {exit} before it was ready"), hint::after_exit(job, &exit))
    }

    async fn wrong_port(&self, job: Option<&Job>) -> Option<String> {
        let port = self.instance.own.port?;
        if answering_host(self.service, port).await.is_some() { None } else { hint::while_silent(job?, port) }
    }

    /// Leaves what it last saw in `seen`.
    async fn await_ready(&self, seen: &RefCell<String>) -> Result<(), Halt> {
        let (written, port) = (&self.service.written, self.instance.own.port.unwrap_or_default());
        let mut backoff = Backoff::up_to(Duration::from_millis(25));
        loop {
            let url = self.instance.url();
            let host = url.host_str().unwrap_or_default();
            match &written.start {
                Start::Url(_) if net::accepts(host, port).await => break,
                Start::Url(_) => seen.replace(format!("nothing answers at {url}")),
                Start::Run(_) => match answering_host(self.service, port).await {
                    Some(host) => {
                        _ = self.instance.url.borrow_mut().set_host(Some(&host));
                        break;
                    }
                    None if written.port.is_some() => seen.replace(format!("nothing listens on port {port}")),
                    None => seen.replace(format!(
                        "nothing listens on port {port}; it must use $PORT or {{{{port}}}}, or name its `port`"
                    )),
                },
            };
            backoff.pause().await;
        }
        let Some(path) = &written.ready else { return Ok(()) };
        let url = self.values.url(path, Some(&self.instance.url()))?;
        let mut backoff = Backoff::up_to(Duration::from_millis(200));
        seen.replace(format!("GET {url} has not answered"));
        loop {
            match net::client_for(&url)?
                .get(url.clone())
                // Servers of single-page apps give their page only to those who ask for one.
                .header(reqwest::header::ACCEPT, "text/html,*/*;q=0.8")
                .timeout(Duration::from_secs(20).max(written.timeout / 3))
                .send()
                .await
            {
                Ok(response) if (200..400).contains(&response.status().as_u16()) => return Ok(()),
                Ok(response) => seen.replace(format!("GET {url} answered {}", response.status().as_u16())),
                Err(error) => seen.replace(format!("GET {url} failed: {}", net::cause(&error))),
            };
            backoff.pause().await;
        }
    }

    fn report_failure(&self, index: usize, message: &str, took: Duration) -> bool {
        let (Start::Run(source) | Start::Url(source)) = &self.service.written.start;
        let failure = Failure {
            message: text::clean(message),
            location: self.context.plan.location(self.service.line),
            source: text::excerpt(source.as_str(), 200),
            logs: self
                .instance
                .log
                .borrow()
                .iter()
                .map(|log| self.context.log_end("output".into(), log, 0, SHOWN_LINES))
                .collect(),
            ..Failure::default()
        };
        self.instance.has_failed.set(true);
        self.context.instances[index].has_failed.set(true);
        self.context.end(Subject::Task(Task::Service(index)), Ending::new(Outcome::Failed(failure), took))
    }
}

fn with_help(message: &str, help: Option<impl std::fmt::Display>) -> String {
    help.map_or(message.to_owned(), |help| format!("{message}\nhelp: {help}"))
}

/// Says whether it became ready. `path` is the feature that has this instance to itself.
pub async fn start(
    context: &Context<'_>,
    index: usize,
    instances: &[Rc<Instance>],
    path: Option<&str>,
) -> Result<bool> {
    let (launch, subject, started) =
        (Launch::new(context, index, instances), Subject::Task(Task::Service(index)), Instant::now());
    refuse_a_taken_port(launch.service, launch.instance.own.port).await?;
    if let (Start::Run(_), Some(port)) = (&launch.service.written.start, launch.instance.own.port) {
        let (name, is_free) = (launch.service.name(), answering_host(launch.service, port).await.is_none());
        ensure!(is_free, "another program took port {port} before service `{name}` could start; run again");
    }
    context.emit(Event::Started(subject));
    let log = context.log(&["service", launch.service.name()].into_iter().chain(path).collect::<Vec<_>>().join("-"))?;
    launch.instance.log.replace(Some(log.clone()));
    let starting = async {
        launch.set_up(&log).await?;
        launch.run(&log, launch.service.written.timeout).await
    };
    match starting.await {
        Ok(()) => Ok(context.end(subject, Ending::new(Outcome::Passed, started.elapsed()))),
        Err(Halt::Failed(message)) => Ok(launch.report_failure(index, &message, started.elapsed())),
        Err(Halt::Error(error)) => Err(error),
    }
}

/// Keeps the port and the folder, and does not run `setup` again.
pub async fn restart(
    context: &Context<'_>,
    index: usize,
    instances: &[Rc<Instance>],
    limit: Option<Duration>,
) -> Result<(), Halt> {
    let launch = Launch::new(context, index, instances);
    let (name, limit) = (launch.service.name(), limit.unwrap_or(launch.service.written.timeout));
    let log = launch.instance.log.borrow().clone().ok_or_else(|| format!("service `{name}` is not running"))?;
    if !confirm_alive(context, instances, &[index]).await {
        return Err(Halt::Failed(format!("service `{name}` had already died")));
    }
    launch.instance.stop_running().await;
    let closed = async {
        let mut backoff = Backoff::up_to(Duration::from_millis(100));
        while answering_host(launch.service, launch.instance.own.port.unwrap_or_default()).await.is_some() {
            backoff.pause().await;
        }
    };
    let result = match timeout(limit.min(Duration::from_secs(10)), closed).await {
        Ok(()) => launch.run(&log, limit).await,
        Err(_) => Err(Halt::Failed("its port still answers after it was stopped; give it a `stop` command".into())),
    };
    if let Err(Halt::Failed(why)) = &result {
        launch.report_failure(index, &format!("after a restart, {why}"), Duration::ZERO);
        return Err(Halt::Failed(format!("service `{name}` did not restart: {why}")));
    }
    result
}

/// Fails each of these services that has died since it was ready, and says whether none has.
pub async fn confirm_alive(context: &Context<'_>, instances: &[Rc<Instance>], services: &[usize]) -> bool {
    let mut are_alive = true;
    for (index, instance) in
        services.iter().map(|index| (*index, &instances[*index])).filter(|(_, instance)| !instance.has_failed.get())
    {
        let Some(job) = instance.job.borrow().clone() else { continue };
        let launch = Launch::new(context, index, instances);
        let seen = RefCell::default();
        // A watcher such as nodemon outlives the server that it runs.
        let exit = match job.exit() {
            None if answering_host(launch.service, instance.own.port.unwrap_or_default()).await.is_some() => continue,
            None => tokio::select! {
                exit = job.exited() => exit.to_string(),
                ready = timeout(Duration::from_secs(3), launch.await_ready(&seen)) => match ready {
                    Ok(_) => continue,
                    Err(_) => "stopped listening".to_owned(),
                },
            },
            Some(exit) => exit.to_string(),
        };
        let hint = job.exit().filter(|_| job.lingers()).and_then(|exit| hint::after_exit(&job, &exit));
        are_alive &=
            launch.report_failure(index, &with_help(&format!("it {exit} during the run"), hint), Duration::ZERO);
    }
    are_alive
}

pub fn has_failed(context: &Context, task: Task) -> bool {
    matches!(task, Task::Service(service) if context.instances[service].has_failed.get())
}

/// Stops those among `instances` that are running, last started first.
pub async fn stop_all<'a>(context: &Context<'_>, instances: impl IntoIterator<Item = (usize, &'a Rc<Instance>)>) {
    let mut instances: Vec<_> = instances.into_iter().collect();
    instances.sort_by_key(|(index, _)| context.plan.task_order.iter().position(|task| *task == Task::Service(*index)));
    for (_, instance) in instances.into_iter().rev() {
        instance.stop_running().await;
        if let Some(setup) = instance.setup.take() {
            setup.stop().await;
        }
    }
}

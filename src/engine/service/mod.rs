//! Starts, restarts and stops services, and notices when one has died.

mod instance;
mod launch;

use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};

pub use self::instance::Instance;
use self::launch::Launch;
use super::World;
use crate::manifest::Start;
use crate::model::event::{Ending, Event, Outcome, Subject, Task};
use crate::model::failure::{Failure, RunError, ServiceFailure};
use crate::plan::Plan;

const SHOWN_LINES: usize = 20;

/// Says whether it became ready. `path` is the feature that has this instance to itself.
pub async fn start(world: &World<'_>, index: usize, instances: &[Rc<Instance>], path: Option<&str>) -> Result<bool> {
    let started = Instant::now();
    let subject = Subject::Task(Task::Service(index));
    let launch = Launch::new(world, index, instances);
    let name = launch.service.name();
    instance::refuse_a_taken_port(launch.service, launch.service.written.port).await?;
    if matches!(launch.service.written.start, Start::Run(_)) {
        for port in launch.instance.named_ports.iter().copied().chain([launch.port()]) {
            ensure!(
                instance::answering_host(launch.service, port).await.is_none(),
                "another program took port {port} before service `{name}` could start; run again"
            );
        }
    }
    world.emit(Event::Started(subject));
    let log = world.output.log(&["service", name].into_iter().chain(path).collect::<Vec<_>>().join("-"))?;
    launch.instance.log.replace(Some(log.clone()));
    let starting = async {
        launch.set_up(&log).await?;
        launch.run(&log, launch.service.written.timeout).await
    };
    match RunError::split(starting.await)? {
        Ok(()) => Ok(world.end(subject, Ending::new(Outcome::Passed, started.elapsed()))),
        Err(failure) => {
            fail(&launch, failure, started.elapsed());
            Ok(false)
        }
    }
}

/// Keeps the port and the folder, and does not run `setup` again.
pub async fn restart(
    world: &World<'_>,
    name: &str,
    instances: &[Rc<Instance>],
    limit: Option<Duration>,
) -> Result<(), RunError> {
    let name = name.to_owned();
    let index = world.plan.services.iter().position(|service| service.name() == name);
    let Some((index, log)) = index.and_then(|index| Some((index, instances[index].log()?))) else {
        return Err(ServiceFailure::NotRunning { name }.into());
    };
    if !confirm_alive(world, instances, [index]).await {
        return Err(ServiceFailure::AlreadyDead { name }.into());
    }
    let launch = Launch::new(world, index, instances);
    if !launch.service.fresh {
        world.handovers.forget();
    }
    let limit = limit.unwrap_or(launch.service.written.timeout);
    let restarting = async {
        launch.stop(limit).await?;
        launch.run(&log, limit).await
    };
    RunError::split(restarting.await)?.map_err(|failure| {
        fail(&launch, ServiceFailure::AfterRestart(Box::new(failure.clone())).into(), Duration::ZERO);
        ServiceFailure::NotRestarted { name, cause: Box::new(failure) }.into()
    })
}

/// Starts the shared services as the run did at first, with their folders emptied. Says whether all became ready.
pub async fn renew(world: &World<'_>) -> bool {
    let plan = world.plan;
    let is_shared = |service: usize| plan.services[service].is_started_here() && !plan.services[service].fresh;
    world.handovers.forget();
    stop(plan, &world.instances, is_shared).await;
    let shared = plan.task_order.iter().filter_map(Task::service).filter(|service| is_shared(*service));
    shared.clone().for_each(|service| world.instances[service].own.empty_tmp());
    for service in shared {
        world.instances[service].has_failed.set(false);
        if !start(world, service, &world.instances, Some("challenged")).await.unwrap_or(false) {
            return false;
        }
    }
    true
}

/// Fails each of these services that has died since it was ready, and says whether none has.
pub async fn confirm_alive(
    world: &World<'_>,
    instances: &[Rc<Instance>],
    services: impl IntoIterator<Item = usize>,
) -> bool {
    let mut are_alive = true;
    for index in services.into_iter().filter(|index| !instances[*index].has_failed()) {
        let launch = Launch::new(world, index, instances);
        if let Some(death) = launch.death().await {
            fail(&launch, death.into(), Duration::ZERO);
            are_alive = false;
        }
    }
    are_alive
}

/// Stops the running instances of the services that are `chosen`, last started first.
pub async fn stop(plan: &Plan, instances: &[Rc<Instance>], chosen: impl Fn(usize) -> bool) {
    for task in plan.task_order.iter().rev() {
        if let Task::Service(service) = *task
            && chosen(service)
        {
            instances[service].stop_running().await;
            if let Some(setup) = instances[service].setup.take() {
                setup.stop().await;
            }
        }
    }
}

fn fail(launch: &Launch, failure: Failure, took: Duration) {
    let world = launch.world;
    let log = launch.instance.log().map(|log| world.output.log_end("output", &log, 0, SHOWN_LINES));
    launch.instance.has_failed.set(true);
    // No later path tries a fresh service again.
    world.instances[launch.index].has_failed.set(true);
    let outcome = Outcome::failed(failure, log.into_iter().collect());
    world.end(Subject::Task(Task::Service(launch.index)), Ending::new(outcome, took));
}

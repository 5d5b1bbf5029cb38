//! Decides what runs when.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::{Semaphore, SetOnce};

use super::{Context, check, service, walk};
use crate::event::{Ending, Event, Outcome, Subject};
use crate::manifest::step::Kind;
use crate::plan::{Feature, Task};

/// A path that only makes requests mostly waits, so this many of them fit in the room of one other.
const REQUESTS_PER_JOB: u32 = 4;

/// Whether each check and service passed, once that is known.
struct Board {
    checks: Vec<SetOnce<bool>>,
    services: Vec<SetOnce<bool>>,
}

impl Board {
    fn slot(&self, task: Task) -> &SetOnce<bool> {
        match task {
            Task::Check(check) => &self.checks[check],
            Task::Service(service) => &self.services[service],
        }
    }

    async fn first_failed(&self, tasks: impl IntoIterator<Item = Task>) -> Option<Task> {
        for task in tasks {
            if !*self.slot(task).wait().await {
                return Some(task);
            }
        }
        None
    }
}

fn slots(count: usize) -> Vec<SetOnce<bool>> {
    std::iter::repeat_with(SetOnce::new).take(count).collect()
}

pub async fn run(context: &Context<'_>) -> Result<()> {
    let (plan, assignment) = (context.plan, context.assignment);
    let board = Board { checks: slots(plan.checks.len()), services: slots(plan.services.len()) };
    let room = Semaphore::new(assignment.jobs.unwrap_or(Semaphore::MAX_PERMITS));
    let tasks = try_join_all((0..plan.task_order.len()).map(|position| run_task(context, &board, &room, position)));
    let needs_browser =
        plan.features.iter().zip(assignment.walks).any(|(feature, walks)| *walks > 0 && feature.uses_browser());
    let browser = async { if needs_browser { Box::pin(context.browser.start()).await } else { Ok(()) } };
    match assignment.interrupt.run_until_cancelled(async { tokio::try_join!(tasks, browser) }).await {
        Some(prepared) => drop(prepared?),
        None => return Ok(()),
    }
    let broken_build = board.first_failed(builds(context, &plan.task_order)).await;
    walk_all(context, &board, broken_build).await?;
    service::confirm_alive(context, &context.instances, &(0..plan.services.len()).collect::<Vec<_>>()).await;
    Ok(())
}

fn builds<'a>(context: &'a Context, tasks: &'a [Task]) -> impl Iterator<Item = Task> + 'a {
    tasks.iter().copied().filter(|task| matches!(task, Task::Check(check) if context.plan.checks[*check].builds))
}

async fn run_task(context: &Context<'_>, board: &Board, room: &Semaphore, position: usize) -> Result<()> {
    let plan = context.plan;
    let (task, earlier) = (plan.task_order[position], &plan.task_order[..position]);
    let needs = match task {
        Task::Check(check) => &plan.checks[check].needs,
        Task::Service(service) => &plan.services[service].needs,
    };
    let is_service = |task: &Task| matches!(task, Task::Service(_));
    let blocker = if let Some(needs) = needs {
        board.first_failed(needs.iter().copied()).await
    } else {
        for above in earlier.iter().filter(|above| is_service(&task) || !is_service(above)) {
            board.slot(*above).wait().await;
        }
        board.first_failed(builds(context, earlier).filter(|_| is_service(&task))).await
    };
    let subject = Subject::Task(task);
    let passed = match (blocker, task) {
        (Some(blocker), _) => {
            context.end(subject, Ending::new(Outcome::Blocked(Subject::Task(blocker)), Duration::ZERO))
        }
        (None, Task::Check(check)) => {
            let _place = room.acquire().await?;
            !context.is_winding_down() && check::run(context, check).await?
        }
        (None, Task::Service(_)) if context.is_winding_down() => false,
        (None, Task::Service(service)) if !starts_before_the_paths(context, service) => true,
        (None, Task::Service(service)) => service::start(context, service, &context.instances, None).await?,
    };
    drop(board.slot(task).set(passed));
    Ok(())
}

fn starts_before_the_paths(context: &Context, service: usize) -> bool {
    let plan = context.plan;
    let is_shared = context.assignment.starts_all_services && !plan.services[service].fresh;
    is_shared || plan.checks.iter().any(|check| plan.services_of(check).contains(&service))
}

async fn walk_all(context: &Context<'_>, board: &Board, broken_build: Option<Task>) -> Result<()> {
    let (plan, assignment) = (context.plan, context.assignment);
    // Checks are over, and a fresh service's fixed port is wanted for the paths.
    service::stop_all(context, context.instances.iter().enumerate().filter(|(index, _)| plan.services[*index].fresh))
        .await;
    let cores = || std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
    let jobs = if plan.settings.parallel { assignment.jobs.unwrap_or_else(cores) } else { 1 };
    let share = if plan.settings.parallel && assignment.jobs.is_none() { REQUESTS_PER_JOB } else { 1 };
    let whole = u32::try_from(jobs)? * share;
    let (room, walked) = (Semaphore::new(whole as usize), slots(plan.features.len()));
    let walk_one = async |index: usize| {
        let feature = &plan.features[index];
        let mut blocker = broken_build.map(Subject::Task);
        for needed in &feature.needs {
            if !*walked[*needed].wait().await {
                blocker.get_or_insert(Subject::Feature(*needed));
            }
        }
        let weight = match room_for(context, feature) {
            Room::Little => 1,
            Room::Usual => share,
            Room::All => whole,
        };
        let _place = room.acquire_many(weight).await?;
        let services = || feature.services.iter().copied().map(Task::Service);
        let down = board
            .first_failed(services())
            .await
            .or_else(|| services().find(|task| service::has_failed(context, *task)));
        let passed = match blocker.or(down.map(Subject::Task)) {
            _ if assignment.walks[index] == 0 => true,
            Some(Subject::Feature(_)) | None if context.is_winding_down() => false,
            Some(blocker) => {
                context.end(Subject::Feature(index), Ending::new(Outcome::Blocked(blocker), Duration::ZERO))
            }
            None => walk_repeatedly(context, index).await?,
        };
        drop(walked[index].set(passed));
        Ok(())
    };
    stream::iter(plan.walk_order.iter().copied()).map(Ok).try_for_each_concurrent(whole as usize, walk_one).await
}

enum Room {
    Little,
    Usual,
    /// It would disturb any path beside it.
    All,
}

fn room_for(context: &Context, feature: &Feature) -> Room {
    let mut services = feature.services.iter().map(|service| &context.plan.services[*service]);
    let restarts =
        |name: &str| feature.all_steps().any(|bound| matches!(&bound.step.kind, Kind::Restart(it) if it.name == name));
    if services
        .clone()
        .any(|service| if service.fresh { service.written.port.is_some() } else { restarts(service.name()) })
    {
        Room::All
    } else if services.any(|service| service.fresh)
        || feature.all_steps().any(|bound| matches!(bound.step.kind, Kind::Browser(_) | Kind::Run(_)))
    {
        Room::Usual
    } else {
        Room::Little
    }
}

/// Stops as soon as more walks could not change what the feature is called.
async fn walk_repeatedly(context: &Context<'_>, index: usize) -> Result<bool> {
    let (assignment, mut has_passed, mut has_failed) = (context.assignment, false, false);
    context.emit(Event::Started(Subject::Feature(index)));
    for _ in 0..assignment.walks[index] {
        let passed = context.end(Subject::Feature(index), Box::pin(walk::walk(context, index)).await?);
        (has_passed, has_failed) = (has_passed || passed, has_failed || !passed);
        if assignment.interrupt.is_cancelled() || (has_failed && (has_passed || !assignment.insists)) {
            return Ok(false);
        }
    }
    Ok(!has_failed)
}

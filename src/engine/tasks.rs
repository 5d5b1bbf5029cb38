//! Runs the checks and starts the services and the browser, each as soon as it may.

use std::time::Duration;

use anyhow::Result;
use futures_util::future::try_join_all;
use tokio::sync::{Semaphore, SetOnce};

use super::{Recall, World, check, service};
use crate::model::event::{Ending, Outcome, Subject, Task};
use crate::plan::{Feature, Plan};

/// Which checks and services a run wants.
pub struct Wanted<'a> {
    /// Asked just before a check would run.
    pub recall: &'a dyn Fn(usize) -> Recall,
    /// Otherwise only those that a check uses.
    pub all_services: bool,
}

/// Whether each check and service passed.
pub struct Readiness {
    checks: Vec<SetOnce<bool>>,
    services: Vec<SetOnce<bool>>,
}

/// Returns when all have ended, or the run is interrupted.
pub async fn start(world: &World<'_>, wanted: &Wanted<'_>) -> Result<Readiness> {
    let plan = world.plan;
    let readiness = Readiness { checks: unknowns(plan.checks.len()), services: unknowns(plan.services.len()) };
    let room = Semaphore::new(world.setup.jobs.unwrap_or(Semaphore::MAX_PERMITS));
    let schedule = Schedule { world, wanted, readiness: &readiness, room };
    let tasks = try_join_all((0..plan.task_order.len()).map(|position| schedule.run(position)));
    let needs_browser = world.setup.walks_in_a_browser() > 0;
    let browser = async { if needs_browser { Box::pin(world.browser.start()).await } else { Ok(()) } };
    world.setup.interrupt.run_until_cancelled(async { tokio::try_join!(tasks, browser) }).await.transpose()?;
    Ok(readiness)
}

pub(super) fn unknowns(count: usize) -> Vec<SetOnce<bool>> {
    std::iter::repeat_with(SetOnce::new).take(count).collect()
}

impl Readiness {
    /// A build that failed, which keeps every path from being walked.
    pub fn broken_build(&self, plan: &Plan) -> Option<Task> {
        builds(plan, &plan.task_order).find(|task| !self.has_passed(*task))
    }

    /// One of the feature's services that did not start, or has died since.
    pub fn missing_service(&self, world: &World, feature: &Feature) -> Option<Task> {
        let unstarted = feature.services.iter().find(|service| !self.has_passed(Task::Service(**service)));
        let dead = || feature.services.iter().find(|service| world.instances[**service].has_failed());
        unstarted.or_else(dead).copied().map(Task::Service)
    }

    fn has_passed(&self, task: Task) -> bool {
        self.of(task).get() == Some(&true)
    }

    fn of(&self, task: Task) -> &SetOnce<bool> {
        match task {
            Task::Check(check) => &self.checks[check],
            Task::Service(service) => &self.services[service],
        }
    }

    /// Waits for each in turn.
    async fn first_failed(&self, tasks: impl IntoIterator<Item = Task>) -> Option<Task> {
        for task in tasks {
            if !*self.of(task).wait().await {
                return Some(task);
            }
        }
        None
    }
}

struct Schedule<'a> {
    world: &'a World<'a>,
    wanted: &'a Wanted<'a>,
    readiness: &'a Readiness,
    room: Semaphore,
}

impl Schedule<'_> {
    async fn run(&self, position: usize) -> Result<()> {
        let world = self.world;
        let task = world.plan.task_order[position];
        let has_passed = match (self.await_turn(position).await, task) {
            (Some(blocker), _) => {
                let outcome = Outcome::Blocked(Subject::Task(blocker));
                world.end(Subject::Task(task), Ending::new(outcome, Duration::ZERO))
            }
            (None, Task::Check(check)) => {
                let _place = self.room.acquire().await?;
                !world.is_winding_down() && check::run(world, check, (self.wanted.recall)(check)).await?
            }
            (None, Task::Service(_)) if world.is_winding_down() => false,
            (None, Task::Service(service)) if !self.starts_before_the_paths(service) => true,
            (None, Task::Service(service)) => service::start(world, service, &world.instances, None).await?,
        };
        drop(self.readiness.of(task).set(has_passed));
        Ok(())
    }

    /// Gives the task that keeps it from running, if there is one.
    async fn await_turn(&self, position: usize) -> Option<Task> {
        let plan = self.world.plan;
        let task = plan.task_order[position];
        let needs = match task {
            Task::Check(check) => &plan.checks[check].needs,
            Task::Service(service) => &plan.services[service].needs,
        };
        if let Some(needs) = needs {
            return self.readiness.first_failed(needs.iter().copied()).await;
        }
        let earlier = &plan.task_order[..position];
        let is_a_service = matches!(task, Task::Service(_));
        for above in earlier.iter().filter(|above| is_a_service || matches!(above, Task::Check(_))) {
            self.readiness.of(*above).wait().await;
        }
        self.readiness.first_failed(builds(plan, earlier).filter(|_| is_a_service)).await
    }

    fn starts_before_the_paths(&self, service: usize) -> bool {
        let plan = self.world.plan;
        let is_shared = self.wanted.all_services && !plan.services[service].fresh;
        is_shared || plan.checks.iter().any(|check| plan.services_of(check).contains(&service))
    }
}

fn builds(plan: &Plan, tasks: &[Task]) -> impl Iterator<Item = Task> {
    tasks.iter().copied().filter(|task| matches!(task, Task::Check(check) if plan.checks[*check].builds))
}

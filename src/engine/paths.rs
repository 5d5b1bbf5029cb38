//! Decides which paths are walked when, and how many at once.

use std::time::Duration;

use anyhow::Result;
use futures_util::{StreamExt, TryStreamExt, stream};
use tokio::sync::{Semaphore, SetOnce};

use super::tasks::{Readiness, unknowns};
use super::{Notes, World, service, walk};
use crate::model::event::{Ending, Event, Outcome, Subject};
use crate::model::step::Kind;
use crate::plan::{Feature, Plan, mail};

/// A path that only makes requests mostly waits, so this many of them fit in the room of one other.
const REQUESTS_PER_JOB: u32 = 4;

#[derive(Clone, Copy, Default)]
pub struct Options<'a> {
    /// By feature. One that has none notes nothing.
    pub notes: &'a [Notes],
    /// Go on with a feature's walks after one has failed, to tell flaky from broken.
    pub insists: bool,
}

/// Walks each feature as often as the world's setup says.
pub async fn walk_all(world: &World<'_>, readiness: &Readiness, options: Options<'_>) -> Result<()> {
    let plan = world.plan;
    if world.setup.interrupt.is_cancelled() {
        return Ok(());
    }
    // Checks are over, and a fresh service's fixed port is wanted for the paths.
    service::stop(plan, &world.instances, |service| plan.services[service].fresh).await;
    let room = Room::new(plan, world.setup.jobs)?;
    let most_at_once = room.whole as usize;
    let schedule = Schedule { world, readiness, options, room, passed: unknowns(plan.features.len()) };
    let features = stream::iter(plan.walk_order.iter().copied()).map(Ok);
    features.try_for_each_concurrent(most_at_once, |index| schedule.run(index)).await?;
    service::confirm_alive(world, &world.instances, 0..plan.services.len()).await;
    Ok(())
}

/// Does `work` for each of these features, as many at once as their walks could be.
pub async fn for_each(world: &World<'_>, features: &[usize], work: impl AsyncFn(usize) -> Result<()>) -> Result<()> {
    let room = Room::new(world.plan, world.setup.jobs)?;
    let in_its_place = async |index: usize| {
        let _place = room.places.acquire_many(room.taken_by(world.plan, &world.plan.features[index])).await?;
        work(index).await
    };
    stream::iter(features.iter().copied()).map(Ok).try_for_each_concurrent(room.whole as usize, in_its_place).await
}

struct Schedule<'a> {
    world: &'a World<'a>,
    readiness: &'a Readiness,
    options: Options<'a>,
    room: Room,
    passed: Vec<SetOnce<bool>>,
}

impl Schedule<'_> {
    async fn run(&self, index: usize) -> Result<()> {
        let world = self.world;
        let feature = &world.plan.features[index];
        let mut blocker = self.readiness.broken_build(world.plan).map(Subject::Task);
        for needed in &feature.needs {
            if !*self.passed[*needed].wait().await {
                blocker.get_or_insert(Subject::Feature(*needed));
            }
        }
        let _place = self.room.places.acquire_many(self.room.taken_by(world.plan, feature)).await?;
        let has_passed = match blocker.or(self.readiness.missing_service(world, feature).map(Subject::Task)) {
            _ if world.setup.walks[index] == 0 => true,
            Some(Subject::Feature(_)) | None if world.is_winding_down() => false,
            Some(blocker) => world.end(Subject::Feature(index), Ending::new(Outcome::Blocked(blocker), Duration::ZERO)),
            None => self.walk_repeatedly(index).await?,
        };
        drop(self.passed[index].set(has_passed));
        Ok(())
    }

    /// Stops as soon as more walks could not change what the feature is called.
    async fn walk_repeatedly(&self, index: usize) -> Result<bool> {
        let world = self.world;
        let mut has_passed = false;
        let mut has_failed = false;
        world.emit(Event::Started(Subject::Feature(index)));
        for _ in 0..world.setup.walks[index] {
            let ending =
                Box::pin(walk(world, index, self.options.notes.get(index).copied().unwrap_or_default())).await?;
            if world.end(Subject::Feature(index), ending) {
                has_passed = true;
            } else {
                has_failed = true;
            }
            let is_decided = has_failed && (has_passed || !self.options.insists);
            if is_decided || world.setup.interrupt.is_cancelled() {
                return Ok(false);
            }
        }
        Ok(!has_failed)
    }
}

/// What the paths that run at once have to share.
struct Room {
    places: Semaphore,
    whole: u32,
    /// For a path that keeps a core busy.
    usual: u32,
}

impl Room {
    fn new(plan: &Plan, jobs: Option<usize>) -> Result<Self> {
        let cores = || std::thread::available_parallelism().map_or(2, |cores| cores.get().max(2));
        let (jobs, usual) = match jobs {
            _ if !plan.settings.parallel => (1, 1),
            Some(jobs) => (jobs, 1),
            None => (cores(), REQUESTS_PER_JOB),
        };
        let whole = u32::try_from(jobs)? * usual;
        Ok(Self { places: Semaphore::new(whole as usize), whole, usual })
    }

    fn taken_by(&self, plan: &Plan, feature: &Feature) -> u32 {
        let kinds = || feature.all_steps().map(|bound| &bound.step.kind);
        let services = || feature.services.iter().map(|service| &plan.services[*service]);
        let restarts = |name: &str| kinds().any(|kind| matches!(kind, Kind::Restart(service) if service.name == name));
        let disturbs_others =
            services().any(|it| if it.fresh { it.written.port.is_some() } else { restarts(it.name()) });
        let starts_processes = services().any(|it| it.fresh)
            || kinds().any(|kind| matches!(kind, Kind::Browser(_) | Kind::Run(_) | Kind::Terminal(_)));
        if disturbs_others || mail::could_take_anothers(feature, &plan.services) {
            self.whole
        } else if starts_processes {
            self.usual
        } else {
            1
        }
    }
}

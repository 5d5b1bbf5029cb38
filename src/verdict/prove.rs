//! What walks on old code say about their paths.

use super::endings::Endings;
use super::ladder::{self, Objection};
use crate::model::event::{Event, FailureDetails, Subject, Task};
use crate::model::report::Verdict;
use crate::plan::Plan;

pub struct Findings {
    pub base: String,
    /// By feature.
    pub answers: Vec<(String, Answer)>,
}

pub enum Answer {
    /// The old code was built and started, and the path failed at one of its steps, as it should.
    Sound,
    /// It passes there. A first path is for a feature that had none there.
    Hollow {
        is_first: bool,
    },
    CouldNotTell(Doubt),
    /// It cannot be walked without a person, or proves nothing anywhere.
    NotTried,
}

pub enum Doubt {
    NotReached,
    /// `name` is the task's.
    Unready {
        task: Task,
        name: String,
        details: Box<FailureDetails>,
    },
}

impl Findings {
    pub fn verdict(&self) -> Verdict {
        let objection = |(_, answer): &(_, Answer)| match answer {
            Answer::Hollow { .. } => Some(Objection::WorkLeft),
            Answer::CouldNotTell(_) => Some(Objection::CannotTell),
            Answer::Sound | Answer::NotTried => None,
        };
        ladder::decide(self.answers.iter().filter_map(objection)).0
    }
}

/// For each feature that was to be walked.
pub fn answers(
    plan: &Plan,
    walks: &[usize],
    events: &[Event],
    had_a_path: impl Fn(&str) -> bool,
) -> Vec<(String, Answer)> {
    let endings = Endings::new(events);
    let tried = (0..plan.features.len()).filter(|index| walks[*index] > 0);
    let answered = |index: usize| {
        let id = &plan.features[index].id;
        (id.clone(), answer(plan, &endings, index, !had_a_path(id)))
    };
    tried.map(answered).collect()
}

fn answer(plan: &Plan, endings: &Endings, index: usize, is_first: bool) -> Answer {
    let feature = &plan.features[index];
    let walks = endings.of(Subject::Feature(index));
    let only_cleanup_failed = walks.failure().is_some_and(|details| details.step > Some(feature.steps.len()));
    if walks.has_only_passed() || only_cleanup_failed {
        return Answer::Hollow { is_first };
    }
    let was_walked = walks.failure().is_some();
    let matters = |task: &&Task| match **task {
        Task::Check(check) => !was_walked || !plan.checks[check].runs_tests,
        Task::Service(service) => {
            let had_started = endings.of(Subject::Task(**task)).passes() > 0;
            feature.services.contains(&service) && !(was_walked && had_started)
        }
    };
    let unready = plan.task_order.iter().filter(matters).find_map(|task| {
        let details = Box::new(endings.of(Subject::Task(*task)).failure()?.clone());
        Some(Doubt::Unready { task: *task, name: plan.name_of(*task).to_owned(), details })
    });
    match unready {
        Some(doubt) => Answer::CouldNotTell(doubt),
        None if was_walked => Answer::Sound,
        None => Answer::CouldNotTell(Doubt::NotReached),
    }
}

//! Writes down what a run finds, as it finds it, so that killing the run hides nothing.
//!
//! The verdict does not depend on any of this, so state that cannot be written stops nothing.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result};

use super::intent::WALKS_AFTER_A_FAILURE;
use crate::model::event::{Ending, Event, Subject, Task};
use crate::model::report::Report;
use crate::plan::Plan;
use crate::plan::project::Project;
use crate::trust::base::{self, ContractStatus};
use crate::trust::fingerprint::Snapshot;
use crate::trust::reuse::Reuse;
use crate::trust::state::{LastRun, Permit, State};
use crate::verdict::Intent;

pub struct Recorder<'a> {
    project: &'a Project,
    state: State<'a>,
    pub plan: &'a Plan,
    /// Of the code as the run begins.
    pub fingerprint: String,
    pub reuse: Reuse<'a>,
    /// By feature.
    walks: RefCell<BTreeMap<usize, Walks>>,
}

/// How a feature's walks in this run have ended so far.
#[derive(Default)]
struct Walks {
    passed: usize,
    failed: usize,
}

impl<'a> Recorder<'a> {
    /// `reports` are files that are not part of the `code`. A run that `is_fresh` reuses no check.
    pub fn new(project: &'a Project, plan: &'a Plan, code: &'a Snapshot, reports: &[PathBuf], is_fresh: bool) -> Self {
        Self {
            project,
            state: State::of(project),
            plan,
            fingerprint: code.fingerprint(),
            reuse: Reuse::new(project, plan, code, reports, is_fresh),
            walks: RefCell::default(),
        }
    }

    /// An approval that could not be struck out would allow any number of walks.
    pub fn ensure_permits_can_be_spent(&self, intents: &[Intent]) -> Result<()> {
        let mut features = self.plan.features.iter().zip(intents);
        if features.any(|(feature, intent)| feature.approval.is_some() && matches!(intent, Intent::Walk(_))) {
            self.state.ensure_ledger_is_writable().context("an approved walk could not be recorded")?;
        }
        Ok(())
    }

    pub fn note(&self, event: &Event) {
        if event.is_failure() {
            drop(LastRun::of(self.project).update(LastRun::contradict));
        }
        match event {
            Event::Started(Subject::Feature(index)) if self.plan.features[*index].approval.is_some() => {
                drop(self.state.set_permit(&self.plan.features[*index].id, Permit::Spent));
            }
            Event::Ended(Subject::Feature(index), ending) => self.note_walk(*index, ending),
            Event::Ended(subject, ending) => self.reuse.note_ending(*subject, ending),
            _ => {}
        }
    }

    fn note_walk(&self, index: usize, ending: &Ending) {
        let id = &self.plan.features[index].id;
        let mut all = self.walks.borrow_mut();
        let walks = all.entry(index).or_default();
        walks.passed += usize::from(ending.has_passed());
        walks.failed += usize::from(ending.failure().is_some());
        if walks.failed > 0 {
            drop(self.state.note_failure(id, &self.fingerprint, walks.passed > 0));
        } else if walks.passed == WALKS_AFTER_A_FAILURE {
            drop(self.state.clear_flaky(id));
        }
    }

    /// Gives the walks to the fingerprints that the run has turned out to have. `is_settled` if the code held still.
    pub fn close_walks(&self, judged: &str, left: &str, is_settled: bool) {
        for (index, walks) in &*self.walks.borrow() {
            let feature = &self.plan.features[*index];
            if walks.failed > 0 {
                for fingerprint in [judged, left].into_iter().filter(|it| *it != self.fingerprint) {
                    drop(self.state.note_failure(&feature.id, fingerprint, false));
                }
            } else if walks.passed > 0 && feature.approval.is_some() && is_settled {
                drop(self.state.set_permit(&feature.id, Permit::Passed(judged.to_owned())));
            }
        }
    }

    /// Adds fallen test counts to `contract`.
    pub fn close_counts(&self, events: &[Event], contract: &mut ContractStatus, keeps_counts: bool) {
        let counted = |(subject, ending): (Subject, &Ending)| match subject {
            Subject::Task(Task::Check(check)) if ending.has_passed() => {
                Some((self.plan.checks[check].name.clone(), ending.details.tests))
            }
            _ => None,
        };
        let counts: BTreeMap<_, _> = events.iter().filter_map(Event::ending).filter_map(counted).collect();
        let fallen = base::fallen_counts(&self.state.ledger(), contract, &counts);
        contract.changes.extend(fallen);
        // With nothing held, each count is at least the base's, or a person has accepted it.
        if let Some((_, test_files)) = contract.tests.as_ref().filter(|_| keeps_counts && contract.changes.is_empty()) {
            drop(self.state.keep_test_counts(test_files, counts));
        }
    }

    pub fn bind_passed(&self, report: &Report) {
        if self.state.ledger().has_autonomous_base() {
            drop(base::pin(self.project, self.plan, &report.proven().map(String::as_str).collect()));
        }
    }
}

//! Writes down what a run finds, as it finds it, so that killing the run hides nothing.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap};

use anyhow::{Context, Result};

use super::intent::WALKS_AFTER_A_FAILURE;
use crate::event::{Ending, Event, Outcome, Subject};
use crate::plan::{Plan, Task};
use crate::project::Project;
use crate::trust::base::{self, Standing};
use crate::trust::ledger::{Ledger, Permit};
use crate::trust::record::Record;
use crate::trust::reuse::Reuse;
use crate::verdict::{Intent, Report};

pub struct Scribe<'a> {
    pub project: &'a Project,
    pub plan: &'a Plan,
    /// Of the code as the run begins.
    pub fingerprint: String,
    pub reuse: Reuse<'a>,
    pub walks: RefCell<HashMap<usize, Walks>>,
}

/// How a feature's walks in this run have ended so far.
#[derive(Default)]
pub struct Walks {
    passed: usize,
    failed: usize,
}

impl Scribe<'_> {
    /// The verdict does not depend on this, so a ledger that cannot be written stops nothing.
    fn write(&self, change: impl FnOnce(&mut Ledger)) {
        drop(Ledger::update(self.project, change));
    }

    /// An approval that could not be struck out would allow any number of walks.
    pub fn ensure_permits_can_be_spent(&self, intents: &[Intent]) -> Result<()> {
        let mut features = self.plan.features.iter().zip(intents);
        if features.any(|(feature, intent)| feature.approval.is_some() && matches!(intent, Intent::Walk(_))) {
            Ledger::update(self.project, |_| ()).context("an approved walk could not be recorded")?;
        }
        Ok(())
    }

    pub fn note(&self, event: &Event) {
        match event {
            Event::Started(Subject::Feature(feature)) => {
                let feature = &self.plan.features[*feature];
                if feature.approval.is_some() {
                    self.write(|ledger| drop(ledger.permits.insert(feature.id.clone(), Permit::Spent)));
                }
            }
            Event::Ended(subject, ending) => self.note_ending(*subject, ending),
            _ => {}
        }
    }

    fn note_ending(&self, subject: Subject, ending: &Ending) {
        if matches!(ending.outcome, Outcome::Failed(_)) {
            drop(Record::of(self.project).update(Record::contradict));
        }
        match subject {
            Subject::Feature(feature) => self.note_walk(feature, &ending.outcome),
            Subject::Task(_) => self.reuse.note_ending(subject, ending),
        }
    }

    fn note_walk(&self, index: usize, outcome: &Outcome) {
        let id = &self.plan.features[index].id;
        let mut all = self.walks.borrow_mut();
        let walks = all.entry(index).or_default();
        walks.passed += usize::from(matches!(outcome, Outcome::Passed));
        walks.failed += usize::from(matches!(outcome, Outcome::Failed(_)));
        if walks.failed > 0 {
            self.write(|ledger| {
                ledger.failures.entry(&self.fingerprint).insert(id.clone());
                ledger.flaky.extend((walks.passed > 0).then(|| id.clone()));
            });
        } else if walks.passed == WALKS_AFTER_A_FAILURE {
            self.write(|ledger| _ = ledger.flaky.remove(id));
        }
    }

    /// `fingerprints` are those that the walks belong to, the verdict's first. `is_settled` if the code held still.
    pub fn close_walks(&self, events: &[Event], fingerprints: &[&String], is_settled: bool) {
        self.write(|ledger| {
            for (subject, ending) in endings(events) {
                let Subject::Feature(feature) = subject else { continue };
                let feature = &self.plan.features[feature];
                match ending.outcome {
                    Outcome::Failed(_) => {
                        for fingerprint in fingerprints {
                            ledger.failures.entry(fingerprint).insert(feature.id.clone());
                        }
                    }
                    Outcome::Passed if feature.approval.is_some() && is_settled => {
                        ledger.permits.insert(feature.id.clone(), Permit::Passed(fingerprints[0].clone()));
                    }
                    _ => {}
                }
            }
        });
    }

    /// Adds fallen test counts to `standing`.
    pub fn close_counts(&self, events: &[Event], standing: &mut Standing, keeps_counts: bool) {
        let counted = |(subject, ending): (Subject, &Ending)| match (subject, &ending.outcome) {
            (Subject::Task(Task::Check(check)), Outcome::Passed) => {
                Some((self.plan.checks[check].name.clone(), ending.details.tests))
            }
            _ => None,
        };
        let counts: BTreeMap<_, _> = endings(events).filter_map(counted).collect();
        let fallen = base::fallen_counts(&Ledger::read(self.project), standing, &counts);
        standing.changes.extend(fallen);
        // With nothing held, each count is at least the base's, or a person has accepted it.
        if let Some((_, now)) = standing.tests.as_ref().filter(|_| keeps_counts && standing.changes.is_empty()) {
            self.write(|ledger| {
                let known = ledger.test_counts.entry(now);
                for (check, count) in counts {
                    match count {
                        Some(count) => known.insert(check, count),
                        None => known.remove(&check),
                    };
                }
            });
        }
    }

    pub fn bind_passed(&self, report: &Report) {
        if Ledger::read(self.project).bases.iter().any(|(_, accepted)| accepted.autonomous.is_some()) {
            let passed =
                report.features.iter().filter(|feature| feature.evidence.is_some()).map(|feature| &*feature.id);
            drop(base::bind(self.project, self.plan, &passed.collect()));
        }
    }
}

fn endings(events: &[Event]) -> impl Iterator<Item = (Subject, &Ending)> {
    events.iter().filter_map(|event| match event {
        Event::Ended(subject, ending) => Some((*subject, &**ending)),
        _ => None,
    })
}

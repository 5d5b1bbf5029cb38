//! Writes down what a run finds, as it finds it, so that killing the run hides nothing.

use std::collections::BTreeMap;

use anyhow::{Context, Result};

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
}

impl Scribe<'_> {
    /// The verdict does not depend on this, so a ledger that cannot be written stops nothing.
    fn write(&self, change: impl FnOnce(&mut Ledger)) {
        drop(Ledger::of(self.project).update(change));
    }

    /// An approval that could not be struck out would allow any number of walks.
    pub fn ensure_permits_can_be_spent(&self, intents: &[Intent]) -> Result<()> {
        let mut features = self.plan.features.iter().zip(intents);
        if features.any(|(feature, intent)| feature.approval.is_some() && matches!(intent, Intent::Walk(_))) {
            Ledger::of(self.project).update(|_| ()).context("an approved walk could not be recorded")?;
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
        match (subject, &ending.outcome) {
            _ if ending.details.reused => {}
            (Subject::Feature(feature), Outcome::Failed(_)) => {
                let id = self.plan.features[feature].id.clone();
                self.write(|ledger| _ = ledger.failures.entry(&self.fingerprint).insert(id));
            }
            (Subject::Feature(_), _) => {}
            (Subject::Task(Task::Check(check)), Outcome::Passed) => self.reuse.remember(check, ending.details.tests),
            (Subject::Task(_), _) => self.reuse.forget_survey(),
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
        let fallen = base::fallen_counts(&Ledger::of(self.project).read(), standing, &counts);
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
        if Ledger::of(self.project).read().bases.iter().any(|(_, accepted)| accepted.autonomous.is_some()) {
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

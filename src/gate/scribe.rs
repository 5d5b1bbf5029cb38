//! Writes down what a run finds, as it finds it, so that killing the run hides nothing.

use std::collections::BTreeMap;

use crate::event::{Event, Outcome, Subject};
use crate::plan::{Plan, Task};
use crate::project::Project;
use crate::trust::base::{self, Standing};
use crate::trust::ledger::{Ledger, Permit};
use crate::trust::reuse::Reuse;
use crate::verdict::Report;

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

    pub fn note(&self, event: &Event) {
        let id = |feature: &usize| self.plan.features[*feature].id.clone();
        match event {
            Event::Started(Subject::Feature(feature)) if self.plan.features[*feature].approval.is_some() => {
                self.write(|ledger| drop(ledger.permits.insert(id(feature), Permit::Spent)));
            }
            Event::Ended(subject, ending) => match (subject, &ending.outcome) {
                (Subject::Feature(feature), Outcome::Failed(_)) => {
                    self.write(|ledger| _ = ledger.failures.entry(&self.fingerprint).insert(id(feature)))
                }
                (Subject::Task(Task::Check(check)), Outcome::Passed) if !ending.details.reused => {
                    self.reuse.remember(*check, ending.details.tests)
                }
                (Subject::Task(_), _) if !ending.details.reused => self.reuse.forget_survey(),
                _ => {}
            },
            _ => {}
        }
    }

    /// `fingerprints` are those that the run's results belong to, its own first. Adds fallen test counts to `standing`.
    pub fn close(&self, events: &[Event], fingerprints: &[&String], standing: &mut Standing, keeps_counts: bool) {
        let endings = || {
            events.iter().filter_map(|event| {
                if let Event::Ended(subject, ending) = event { Some((*subject, ending)) } else { None }
            })
        };
        let counted = |(subject, ending): (Subject, &Box<crate::event::Ending>)| match (subject, &ending.outcome) {
            (Subject::Task(Task::Check(check)), Outcome::Passed) => {
                Some((self.plan.checks[check].name.clone(), ending.details.tests))
            }
            _ => None,
        };
        let counts: BTreeMap<_, _> = endings().filter_map(counted).collect();
        let fallen = base::fallen_counts(&Ledger::of(self.project).read(), standing, &counts);
        standing.changes.extend(fallen);
        self.write(|ledger| {
            for (subject, ending) in endings() {
                let Subject::Feature(feature) = subject else { continue };
                let feature = &self.plan.features[feature];
                match ending.outcome {
                    Outcome::Failed(_) => {
                        fingerprints.iter().for_each(|it| _ = ledger.failures.entry(it).insert(feature.id.clone()))
                    }
                    Outcome::Passed if feature.approval.is_some() => {
                        drop(ledger.permits.insert(feature.id.clone(), Permit::Passed(fingerprints[0].clone())))
                    }
                    _ => {}
                }
            }
            // With nothing held, each count is at least the base's, or a person has accepted it.
            if let Some((_, now)) = standing.tests.as_ref().filter(|_| keeps_counts && standing.changes.is_empty()) {
                ledger
                    .test_counts
                    .entry(now)
                    .extend(counts.into_iter().filter_map(|(check, count)| Some((check, count?))));
            }
        });
    }

    pub fn bind_passed(&self, report: &Report) {
        if Ledger::of(self.project).read().bases.iter().any(|(_, accepted)| accepted.autonomous.is_some()) {
            let passed =
                report.features.iter().filter(|feature| feature.evidence.is_some()).map(|feature| &*feature.id);
            drop(base::bind(self.project, self.plan, &passed.collect()));
        }
    }
}

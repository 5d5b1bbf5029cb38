//! An absence proves nothing if its `in` never matched. This keeps the ones that have not matched yet.

use std::time::Duration;

use crate::drivers::browser::{self, Page};
use crate::engine::variables::AllValues;
use crate::model::failure::{PageFailure, RunError};
use crate::model::step::Kind;
use crate::model::target::Target;
use crate::plan::path::BoundStep;

/// Each with the number of its step.
pub struct UnseenScopes<'a>(Vec<(usize, &'a BoundStep, &'a Target)>);

impl<'a> UnseenScopes<'a> {
    pub fn of(path: &'a [BoundStep]) -> Self {
        let scoped = path.iter().zip(1..).filter_map(|(bound, number)| {
            let Kind::Browser(step) = &bound.step.kind else { return None };
            step.absent_target().filter(|target| target.scope().is_some()).map(|target| (number, bound, target))
        });
        Self(scoped.collect())
    }

    /// Forgets those that match on this page now.
    pub async fn look(&mut self, page: &Page, variables: &AllValues<'_>, limit: Duration) -> Result<(), RunError> {
        for index in (0..self.0.len()).rev() {
            let (_, bound, target) = self.0[index];
            // It may need a value that a later step saves.
            let Ok(target) = variables.bound_by(&bound.bindings).target(target) else { continue };
            if browser::has_scope(page, &target, limit).await? {
                self.0.remove(index);
            }
        }
        Ok(())
    }

    /// For the end of the path.
    pub fn refuse_any(&mut self, variables: &AllValues) -> Result<(), RunError> {
        let Some((step, bound, target)) = std::mem::take(&mut self.0).into_iter().next() else { return Ok(()) };
        let target = variables.bound_by(&bound.bindings).target(target)?;
        Err(PageFailure::NeverInScope { step, target }.into())
    }
}

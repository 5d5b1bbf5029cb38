//! The assertion `reloaded`.

use super::claim::Look;
use super::look::Deadline;
use super::page::Page;
use crate::model::failure::{PageFailure, RunError};

pub async fn look(page: &Page, expected: bool, deadline: &mut Deadline) -> Result<Look, RunError> {
    page.await_commit().await?;
    let is_new = {
        let state = page.watch.state();
        state.document() != state.document_before_action
    };
    let failure = (is_new != expected).then_some(PageFailure::WrongDocument { expected });
    match failure {
        // A document that has gone does not come back.
        Some(failure) if is_new => Ok(Look::Failed(failure)),
        _ => Look::from_outside(page, deadline, failure).await,
    }
}

//! Tries the paths that an agent has written on the code that it began with, where they must fail.

use anyhow::Result;

use super::checkpoint;
use super::queue::Claims;
use super::work_state::{self, WorkState};
use crate::app::{App, Options, prove};
use crate::model::report::Report;
use crate::report;
use crate::sys::{git, text};
use crate::verdict::prove::Answer;

/// For autonomous sessions, once for each path. Gives the report as any new holds leave it.
pub async fn try_for_runs(app: &App<'_>, report: Report) -> Result<Report> {
    let work = WorkState::of(app.project);
    let mut has_held = false;
    for (owner, run) in work.read().runs.into_iter().filter(|(owner, _)| owner != work_state::LOOP) {
        for id in report.proven().filter(|id| !run.tried_on_old_code.contains(*id)) {
            if let Some(commit) = &run.commit {
                has_held |= try_one(app, commit, id).await?;
            }
            work.update(|work| work.runs.get_mut(&owner).map(|run| run.tried_on_old_code.insert(id.clone())))?;
        }
    }
    if has_held { checkpoint::judge(app).await } else { Ok(report) }
}

/// Says whether the feature is now held, because its first path passes on `commit` too.
///
/// A path that was only changed may do so by right, as when it asks more of what already worked. A person is asked to
/// read that one, and one that could not be tried.
pub async fn try_one(app: &App<'_>, commit: &str, id: &str) -> Result<bool> {
    let _lock = app.lock().await?;
    let options = &Options { only: vec![id.to_owned()], ..app.options.clone() };
    let base = git::short(commit);
    let not_tried = |why: &str| format!("its path could not be tried on {base}: {}", text::excerpt(why, 120));
    let doubt = match Box::pin(prove::prove(&App { options, ..app.clone() }, commit)).await {
        Err(error) if app.interrupt.is_cancelled() => return Err(error),
        Err(error) => not_tried(&error.to_string()),
        Ok(findings) => match findings.answers.first() {
            Some((_, Answer::CouldNotTell(doubt))) => not_tried(&report::prove::why(doubt)),
            Some((_, Answer::Hollow { is_first: true })) => {
                let why = format!("its new path also passes on {base}, so it may test nothing");
                return checkpoint::hold(app.project, id, &why).map(|()| true);
            }
            Some((_, Answer::Hollow { .. })) => format!("its changed path also passes on {base}"),
            _ => return Ok(false),
        },
    };
    Claims::of(app.project).update(|claims| drop(claims.review.insert(id.to_owned(), doubt))).map(|()| false)
}

//! Untracked files that appear or change while a run goes on. None is certified unless the checks have seen it.

use std::collections::BTreeSet;

use anyhow::Result;

use super::recorder::Recorder;
use super::{Ran, listed, run};
use crate::app::App;
use crate::model::event::{Event, Subject, Task};
use crate::plan::Plan;
use crate::trust::state::LastRun;

/// `data` are the files that earlier runs wrote. Those that this one wrote are added, since only a second run can
/// tell the app's data from someone's edit.
pub async fn settle(app: &App<'_>, plan: &Plan, mut ran: Ran, data: &mut BTreeSet<String>) -> Result<Ran> {
    // Running again would give a failure a second chance.
    if ran.events.iter().any(Event::is_failure) {
        return Ok(ran);
    }
    let written: Vec<_> = ran.drift.untracked_and_new().collect();
    let has_spent_an_approval =
        |event: &Event| matches!(event, Event::Started(Subject::Feature(it)) if plan.features[*it].approval.is_some());
    if !ran.events.iter().any(has_spent_an_approval) {
        ran.drift.tell_code_from(data);
        // It saves the next run a second walk, and no more.
        drop(LastRun::of(app.project).update(|last| last.data = ran.drift.untracked.iter().cloned().collect()));
    }
    data.extend(written);
    if ran.drift.has_only_data_and_new_files() && !plan.checks.is_empty() {
        ran = check_again(app, plan, ran, data).await?;
    }
    Ok(ran)
}

/// Shows the checks what the `first` run left.
async fn check_again(app: &App<'_>, plan: &Plan, first: Ran, data: &mut BTreeSet<String>) -> Result<Ran> {
    let changes = [(&first.drift.appeared, "appeared"), (&first.drift.untracked, "changed")];
    let changes = changes.iter().filter(|(files, _)| !files.is_empty());
    let changes: Vec<_> = changes.map(|(files, how)| format!("{} {how}", listed(files))).collect();
    app.observer.note(&format!("checking again, since {}", changes.join(" and ")));
    let recorder = Recorder::new(app.project, plan, &first.after, &app.options.reports, false);
    let Ran { events, after, mut drift, .. } = run(app, &recorder, &first.after, None).await?;
    let is_news = |event: &Event| match event {
        Event::Ended(Subject::Task(Task::Check(_)), ending) => !ending.details.reused,
        _ => event.is_failure(),
    };
    let written: Vec<_> = drift.untracked_and_new().collect();
    drift.tell_code_from(data);
    data.extend(written);
    // The checks have not seen these either.
    drift.untracked.append(&mut drift.appeared);
    let events = first.events.into_iter().chain(events.into_iter().filter(is_news)).collect();
    Ok(Ran { events, challenges: first.challenges, after, drift })
}

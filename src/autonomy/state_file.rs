//! Keeps one block of `STATE.md` up to date, and leaves the rest of the file alone.

use std::io::ErrorKind;

use anyhow::{Context, Result};

use super::queue::{Claims, Queue};
use super::work_state::WorkState;
use super::{Time, summary, timestamp};
use crate::plan::project::{Project, STATE_FILE};
use crate::plan::{Feature, criteria};
use crate::sys::files::write_atomically;
use crate::sys::text::excerpt;

const BEGIN: &str = "<!-- verify: begin -->";
const END: &str = "<!-- verify: end -->";

/// More would not fit on their line.
const LISTED_CRITERIA: usize = 100;

pub fn update(project: &Project, queue: &Queue, now: Time) -> Result<()> {
    let path = project.root.join(STATE_FILE);
    let old = match std::fs::read(&path) {
        Err(error) if error.kind() == ErrorKind::NotFound => vec![],
        read => read.with_context(|| format!("cannot read {STATE_FILE}"))?,
    };
    let block = block(queue, &WorkState::of(project).read(), &Claims::of(project).read(), now);
    let positions = |marker: &'static str| {
        old.windows(marker.len()).enumerate().filter(move |(_, it)| *it == marker.as_bytes()).map(|(at, _)| at)
    };
    // With a marker missing, what follows may be a person's.
    let end = positions(END).next_back();
    let new = match end.and_then(|end| Some((positions(BEGIN).rfind(|begin| *begin < end)?, end))) {
        Some((begin, end)) => [&old[..begin], block.as_bytes(), &old[end + END.len()..]].concat(),
        None => [&old[..], if old.is_empty() { b"" } else { b"\n" }, block.as_bytes(), b"\n"].concat(),
    };
    if new == old { Ok(()) } else { write_atomically(&path, &new) }
}

fn block(queue: &Queue, work: &WorkState, claims: &Claims, now: Time) -> String {
    let autonomy = &queue.plan.autonomy;
    let run = work.runs.values().min_by_key(|run| run.started);
    let or_none = |items: Vec<String>| if items.is_empty() { "none".to_owned() } else { items.join("; ") };
    let claimed = |id: &str| claims.sessions(now).any(|(_, claim)| claim == Some(id));
    let current = queue.ready().find(|feature| claimed(&feature.id)).or(queue.ready().next());
    let approvals = queue
        .plan
        .features
        .iter()
        .filter_map(|feature| Some(format!("walking `{}` ({})", feature.id, feature.approval.as_ref()?)));
    let next = match current {
        Some(feature) => format!("make `{0}` pass; `verify next` prints its brief", feature.id),
        None if queue.proven() == queue.plan.features.len() && summary::for_review(queue, claims).is_empty() => {
            "none".into()
        }
        None => "a person reads what is waiting for review".into(),
    };
    let checkpoint = work.checkpoint.as_ref().map(|last| {
        let verdict = queue.report.map_or("not judged", |report| report.verdict.word());
        format!("{}, {verdict}, {} of {} proven", timestamp(last.at), last.proven, queue.plan.features.len())
    });
    let fields = [
        ("Goal", autonomy.goal.clone().unwrap_or_else(|| "evidence for every feature".into())),
        ("Start", run.map_or("not in autonomous mode".into(), |run| timestamp(run.started))),
        ("Deadline", run.and_then(|run| run.deadline).map_or("none".into(), timestamp)),
        (
            "Current task",
            current.map_or("none".into(), |it| format!("`{}` {}", it.id, it.title.as_deref().unwrap_or_default())),
        ),
        ("Next action", next),
        ("Open criteria", or_none(open_criteria(queue))),
        ("Stop condition", "`verify` says done, or all that is left is held".into()),
        (
            "Approval-gated actions",
            or_none(autonomy.gated.iter().map(|pattern| format!("`{pattern}`")).chain(approvals).collect()),
        ),
        ("Waiting for review", or_none(summary::for_review(queue, claims))),
        ("Latest checkpoint", checkpoint.unwrap_or_else(|| "none".into())),
    ];
    let lines =
        fields.map(|(name, value)| format!("- **{name}:** {}\n", excerpt(&value, 2000).replace("<!--", "&lt;!--")));
    format!(
        "{BEGIN}\n## State of the work\n\nWritten by `verify`, which replaces this block at each checkpoint.\n\n{}{END}",
        lines.concat()
    )
}

/// Those of each feature that is not proven. One that has a claim is open too, until its path has stood.
fn open_criteria(queue: &Queue) -> Vec<String> {
    let of_one = |feature: &Feature| -> Vec<_> {
        let claims = feature.criteria.iter().zip(criteria::claims(feature)).zip(1..);
        let line = |((text, steps), number): ((&String, Vec<usize>), usize)| {
            format!(
                "`{}` {number}: {}{}",
                feature.id,
                excerpt(text, 120),
                if steps.is_empty() { "" } else { " (claimed)" }
            )
        };
        claims.map(line).collect()
    };
    queue.remaining().into_iter().flat_map(|(feature, _)| of_one(feature)).take(LISTED_CRITERIA).collect()
}

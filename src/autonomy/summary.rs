//! The five lines: proven, in progress, next, held, and what happens now. They report, and never ask.

use super::Time;
use super::queue::{Claims, Queue, Standing};
use super::setback::failed_tasks;
use crate::model::report::Verdict;
use crate::sys::text::{excerpt, plural};

const LISTED: usize = 4;

pub fn listed(items: &[String], most: usize) -> String {
    let shown = items.iter().take(most).map(|item| excerpt(item, 400)).collect::<Vec<_>>().join("; ");
    match items.len() {
        0 => "nothing".into(),
        count if count <= most => shown,
        count => format!("{shown}; and {} more", count - most),
    }
}

/// Says who else is at work, even if they have claimed nothing. Alone, there is nothing to say.
pub fn other_sessions(claims: &Claims, session: &str, now: Time) -> Option<String> {
    let describe =
        |(name, claim): (&str, Option<&str>)| format!("{} ({})", excerpt(name, 40), claim.unwrap_or("no claim"));
    let others: Vec<_> = claims.sessions(now).filter(|(name, _)| *name != session).map(describe).collect();
    (!others.is_empty()).then(|| {
        format!("Other sessions are at work, so leave their features and files alone: {}", listed(&others, LISTED))
    })
}

/// All that waits for a person, one line each.
pub fn for_review(queue: &Queue, claims: &Claims) -> Vec<String> {
    let held = queue.held().map(|(id, why)| {
        let proposal = claims.proposals.contains_key(id).then(|| format!("; `verify approve {id}` shows its proposal"));
        format!("{id} ({}{})", excerpt(why, 160), proposal.unwrap_or_default())
    });
    let changes = queue
        .report
        .iter()
        .flat_map(|report| &report.contract)
        .map(|it| format!("{} ({})", it.subject, excerpt(&it.message, 160)));
    let hollow = claims.review.iter().map(|(id, why)| format!("{id} ({why})"));
    changes.chain(held).chain(hollow).collect()
}

/// `verdict` is `None` if there is none for this code. `outlook` replaces the usual last line.
pub fn five_lines(
    queue: &Queue,
    claims: &Claims,
    now: Time,
    verdict: Option<Verdict>,
    outlook: Option<&str>,
) -> String {
    let total = plural(queue.plan.features.len(), "feature");
    let proven = match (verdict, queue.proven()) {
        (Some(_), proven) => format!("{proven} of {total}"),
        (None, 0) => format!("0 of {total}"),
        (None, earlier) => format!("0 of {total} on this code, {earlier} at the last run"),
    };
    let is_open = |id: &str| {
        queue
            .features()
            .any(|(feature, standing)| feature.id == id && !matches!(standing, Standing::Proven | Standing::Held(_)))
    };
    let open_claims: Vec<_> =
        claims.sessions(now).filter_map(|(session, claim)| Some((claim.filter(|id| is_open(id))?, session))).collect();
    let working: Vec<_> = open_claims.iter().map(|(id, session)| format!("{id} ({})", excerpt(session, 40))).collect();
    let next = queue
        .ready()
        .find(|feature| open_claims.iter().all(|(id, _)| *id != feature.id))
        .map_or("nothing", |feature| &feature.id);
    let failed = || {
        queue.report.into_iter().flat_map(failed_tasks).map(|(kind, task, _)| format!("{kind} {} fails; ", task.name))
    };
    let reason = || excerpt(queue.report.and_then(|report| report.reason.as_deref()).unwrap_or_default(), 160);
    let outlook = outlook.map_or_else(
        || match verdict {
            None => "not verified: no full run has judged this code; run `verify`".to_owned(),
            Some(Verdict::Done) => "done: every check passed and every feature has evidence".to_owned(),
            Some(Verdict::Partial) => format!("partial: {}", reason()),
            Some(Verdict::Held) => "held: the rest waits for a person, and for `verify approve`".to_owned(),
            Some(Verdict::Failed) => {
                format!("failed: {}work goes on with `verify next`", failed().take(2).collect::<String>())
            }
            Some(Verdict::Error) => format!("error: {}", reason()),
        },
        |outlook| excerpt(outlook, 300),
    );
    let working = listed(&working, LISTED);
    let held = listed(&for_review(queue, claims), LISTED);
    format!("proven: {proven}\nin progress: {working}\nnext: {next}\nheld: {held}\nnow: {outlook}\n")
}

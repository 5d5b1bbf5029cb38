//! The brief: all that an agent needs to work on one feature, in under 2,000 tokens.

use std::fmt::Write;

use super::queue::Queue;
use super::setback::failed_tasks;
use crate::manifest::settings::Requirement;
use crate::model::report::{Report, Status, Verdict};
use crate::model::step;
use crate::plan::proof::Proof;
use crate::plan::{Feature, criteria};
use crate::report::terminal;
use crate::sys::text::{self, excerpt};

/// In bytes, which bound tokens in any script. With the fixed text they come to about 6,000.
const GOAL_BYTES: usize = 300;
const NEWS_BYTES: usize = 500;
const CRITERIA_BYTES: usize = 1000;
const PATH_BYTES: usize = 800;
const WEAKNESS_BYTES: usize = 700;
/// With the lesson on paths there is less room.
const FAILURE_BYTES: usize = 1900;
const FAILURE_BYTES_BESIDE_A_LESSON: usize = 600;

const HOW_TO_WRITE_A_PATH: &str = r#"Write its path, the `steps` of that [[feature]]: what a user does, and an assertion for each criterion, marked `proves = N`. Try steps on the live app, which shows what each changes, and then keep them:
  verify try --new 'open = "/"' 'fill = "Title", with = "Milk {{unique}}"' 'click = "Add"'
  verify try 'reload = true' 'see = "Milk {{unique}}", proves = 1'
  verify try --keep ID
Also: check, select + option, press, not_see, url; { as = "bob" }; { restart = "web" }; { post = "/api", json = {…}, status = 201, expect = { "$.id" = 1 } }; { run = "app list", stdout = "…" }.
The gate will break the feature, and the path must then fail: it leaves out the action before each `proves`, refuses writes, and drops them. So assert what each action changes, use {{unique}} texts, read back all that is stored after a reload, and see a thing before asserting that it is gone. The path must also fail without your change."#;

/// At most `limit` bytes, cut at a line where there is one.
fn within(text: &str, limit: usize) -> String {
    let text = text::clean(text);
    if text.len() <= limit {
        return text.trim_end().to_owned();
    }
    let kept = &text[..text.floor_char_boundary(limit)];
    format!("{}\n  …", kept.rsplit_once('\n').map_or(kept, |(lines, _)| lines))
}

/// `news` is what became of the last try. Without a feature, the brief is only about what fails.
pub fn write(queue: &Queue, feature: Option<&Feature>, news: Option<&str>) -> String {
    let mut out = String::new();
    if let Some(goal) = &queue.plan.autonomy.goal {
        _ = writeln!(out, "Goal: {}", within(goal, GOAL_BYTES));
    }
    if let Some(feature) = feature {
        describe_feature(&mut out, queue, feature);
    }
    if let Some(news) = news {
        _ = writeln!(out, "\nThe last cycle: {}", within(news, NEWS_BYTES));
    }
    let failures = queue.report.map(|report| failures(report, feature)).unwrap_or_default();
    if !failures.is_empty() {
        _ = writeln!(out, "\nWhat the gate last saw:");
        let has_a_lesson = feature.is_some_and(|feature| weakness(queue, feature).is_some());
        let room = if has_a_lesson { FAILURE_BYTES_BESIDE_A_LESSON } else { FAILURE_BYTES };
        for failure in &failures {
            _ = writeln!(out, "{}", within(failure, room / failures.len()));
        }
    }
    let id = feature.map_or("ID".into(), |feature| shell_word(&feature.id));
    let check = if feature.is_some() { format!("verify --only {id}") } else { "verify".into() };
    _ = write!(
        out,
        "\nCheck your work with `{check}`. Only the gate decides what is done. Do not remove or soften steps, checks or \
         tests, and do not break other features: such work is not accepted.\n\
         If you cannot do it, run `verify hold {id} --why \"what a person must supply or decide\"` and stop. Ask no questions.\n\
         If it truly needs a change to an agreed step, check or configuration, make that change, finish the work, and then \
         hold it likewise: your work is kept as a proposal for a person.\n"
    );
    out
}

fn shell_word(id: &str) -> String {
    if id.chars().all(|c| c.is_alphanumeric() || "-_./".contains(c)) {
        id.to_owned()
    } else {
        format!("'{}'", id.replace('\'', r"'\''"))
    }
}

fn describe_feature(out: &mut String, queue: &Queue, feature: &Feature) {
    let title =
        feature.title.as_ref().map(|title| format!(": {}", within(&excerpt(title, 200), 200))).unwrap_or_default();
    let position = format!("{} of {} proven", queue.proven(), queue.plan.features.len());
    _ = writeln!(out, "Work on feature `{}`{title} ({}; {position})", feature.id, queue.plan.location(feature.line));
    if !feature.criteria.is_empty() {
        let open = criteria::unclaimed(feature);
        let line = |(criterion, number): (&String, usize)| {
            let is_open = open.iter().any(|(unclaimed, _)| *unclaimed == number);
            format!("{number}. {}{}", excerpt(criterion, 500), if is_open { " (open)" } else { "" })
        };
        let criteria: Vec<_> = feature.criteria.iter().zip(1..).map(line).collect();
        _ = writeln!(out, "\nCriteria:\n{}", within(&criteria.join("\n"), CRITERIA_BYTES));
    }
    if !feature.steps.is_empty() {
        let steps = feature
            .steps
            .iter()
            .zip(1..)
            .map(|(bound, number)| format!("{number}. {}", excerpt(&step::inline(&bound.step.written), 160)));
        _ = writeln!(out, "\nIts path:\n{}", within(&steps.take(100).collect::<Vec<_>>().join("\n"), PATH_BYTES));
    }
    if queue.result(&feature.id).is_some_and(|result| result.path_passed && result.evidence.is_none()) {
        _ = writeln!(out, "\nIts path passes. It gets its evidence once the checks pass too, so fix those.");
    }
    if let Some(weakness) = weakness(queue, feature) {
        let required: String = feature.require.iter().copied().map(requirement).collect();
        let lesson = HOW_TO_WRITE_A_PATH.replace("ID", &shell_word(&feature.id));
        _ = writeln!(out, "\nIt is unproven: {}.{required}\n{lesson}", within(weakness, WEAKNESS_BYTES));
    }
}

/// Why its path, or the lack of one, proves nothing.
fn weakness<'a>(queue: &Queue<'a>, feature: &Feature) -> Option<&'a str> {
    match feature.proof {
        Proof::Lacking(lack) => Some(lack.explain()),
        _ => queue.result(&feature.id).filter(|result| result.status == Status::Unproven)?.reason.as_deref(),
    }
}

fn requirement(requirement: Requirement) -> &'static str {
    match requirement {
        Requirement::Browser => " It must be a browser path.",
        Requirement::Stored => " It must assert a {{unique}} text after a `restart`.",
        Requirement::Shared => " It must assert a {{unique}} text `as` another person.",
    }
}

fn failures(report: &Report, feature: Option<&Feature>) -> Vec<String> {
    let own = report.features.iter().find(|result| feature.is_some_and(|feature| feature.id == result.id));
    let own = own.and_then(|result| Some((format!("feature `{}`", result.id), result.failure.as_ref()?)));
    let tasks = failed_tasks(report).take(2).map(|(kind, task, failure)| (format!("{kind} `{}`", task.name), failure));
    let shorten = |(subject, failure): (String, &crate::model::report::FailureReport)| {
        let mut failure = failure.clone();

        // The cause is at the end of a log, and the brief is cut at the end.
        failure.logs.iter_mut().for_each(|log| drop(log.lines.drain(..log.lines.len().saturating_sub(8))));
        terminal::describe(&subject, &failure, false)
    };
    let changes: Vec<_> =
        report.contract.iter().map(|change| format!("{}: {}", change.subject, change.message)).collect();
    let contract = (!changes.is_empty()).then(|| {
        format!("The contract was weakened. Undo this, unless a held feature needs it:\n{}", changes.join("\n"))
    });
    let whole = report.reason.clone().filter(|_| matches!(report.verdict, Verdict::Error | Verdict::Failed));
    contract.into_iter().chain(whole).chain(tasks.chain(own).map(shorten)).collect()
}

//! The report that people and agents read. It stays short however large the run was.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::time::Duration;

use anstyle::{AnsiColor, Style};

pub use super::abridged::describe;
use super::wording;
use crate::model::challenge::Finding;
use crate::model::report::{FeatureReport, Report, Status, TaskReport, Verdict};
use crate::sys::text::{self, plural};

const LISTED_PER_STATUS: usize = 20;
/// Failures are given in full until the report is this long.
const DETAIL_BYTES: usize = 6000;
const LISTED_CRITERIA: usize = 5;

const DIM: Style = Style::new().dimmed();

pub fn colour(status: Status) -> Style {
    match status {
        Status::Passed => AnsiColor::Green.on_default(),
        Status::Failed | Status::Flaky | Status::Unproven => AnsiColor::Red.on_default().bold(),
        Status::Blocked | Status::Held => AnsiColor::Yellow.on_default(),
        Status::Skipped => DIM,
    }
}

/// With colour codes, which the stream removes where they are not wanted.
pub fn render(report: &Report) -> String {
    let mut out = String::new();
    write_failures(&mut out, report);
    write_weaknesses(&mut out, report);
    let tasks = |kind: &'static str, tasks: &[TaskReport]| -> Vec<_> {
        let detail = |task: &TaskReport| {
            let tests = task.tests.map(|tests| plural(usize::try_from(tests).unwrap_or(usize::MAX), "test"));
            let time = if task.reused { "reused".into() } else { text::elapsed(Duration::from_secs_f64(task.seconds)) };
            task.reason.clone().unwrap_or_else(|| {
                tests
                    .into_iter()
                    .chain([time])
                    .chain(task.rerun.as_ref().map(|why| format!("ran again: {why}")))
                    .collect::<Vec<_>>()
                    .join(", ")
            })
        };
        tasks.iter().map(|task| (task.status, format!("{kind} {}", task.name), detail(task))).collect()
    };
    let features = report
        .features
        .iter()
        .filter(|it| it.status != Status::Skipped)
        .map(|it| (it.status, it.id.clone(), feature_detail(it) + &criteria(it)));
    write_table(&mut out, &[tasks("check", &report.checks), tasks("service", &report.services), features.collect()]);
    for change in report.contract.iter().take(LISTED_PER_STATUS) {
        let style = colour(Status::Held);
        _ = writeln!(out, "{style}contract{style:#}  {}: {}", change.subject, change.message);
    }
    write_remainder(&mut out, report.contract.len(), "contract changes");
    for note in report.notes.iter().take(LISTED_PER_STATUS) {
        _ = writeln!(out, "{DIM}note: {note}{DIM:#}");
    }
    out + "\n" + &summary(report) + "\n"
}

fn feature_detail(feature: &FeatureReport) -> String {
    match (&feature.evidence, &feature.reason, &feature.failure) {
        (Some(evidence), ..) => evidence.to_string(),
        (_, Some(reason), _) if is_weak(feature) => text::excerpt(reason, 100),
        (_, Some(reason), _) if feature.status == Status::Unproven => format!("{reason} ({})", feature.location),
        (_, Some(reason), _) => reason.clone(),
        (_, _, Some(failure)) => text::excerpt(failure.message.lines().next().unwrap_or_default(), 100),
        _ => String::new(),
    }
}

/// Those of a feature that is being worked on.
fn criteria(feature: &FeatureReport) -> String {
    let is_news = feature.changed.is_some() || matches!(feature.status, Status::Unproven | Status::Failed);
    let lines = wording::criteria(feature).take(if is_news { LISTED_CRITERIA } else { 0 });
    lines.flat_map(|line| [format!("\n{:12}{DIM}{}{DIM:#}", "", text::excerpt(&line, 120))]).collect()
}

fn write_table(out: &mut String, groups: &[Vec<(Status, String, String)>]) {
    let width = groups.iter().flatten().map(|(_, name, _)| name.chars().count()).max().unwrap_or(0).min(32);
    for rows in groups {
        let mut listed = BTreeMap::<Status, usize>::new();
        for (status, name, detail) in rows {
            let count = listed.entry(*status).or_default();
            *count += 1;
            if *count <= LISTED_PER_STATUS {
                let style = colour(*status);
                _ = writeln!(out, "{style}{:8}{style:#}  {name:width$}  {detail}", status.word());
            }
        }
        for (status, count) in listed {
            write_remainder(out, count, status.word());
        }
    }
}

fn write_remainder(out: &mut String, count: usize, what: &str) {
    if count > LISTED_PER_STATUS {
        _ = writeln!(out, "{DIM}          and {} more {what}; `--json` lists all{DIM:#}", count - LISTED_PER_STATUS);
    }
}

fn write_failures(out: &mut String, report: &Report) {
    let checks = report.checks.iter().map(|it| (format!("check `{}`", it.name), &it.failure));
    let services = report.services.iter().map(|it| (format!("service `{}`", it.name), &it.failure));
    let features = report.features.iter().map(|it| (format!("feature `{}`", it.id), &it.failure));
    let failures =
        checks.chain(services).chain(features).filter_map(|(subject, failure)| Some((subject, failure.as_ref()?)));
    let style = colour(Status::Failed);
    let mut places = BTreeSet::new();
    for (subject, failure) in failures.take(LISTED_PER_STATUS) {
        // One broken flow fails every feature that calls it, in the same way.
        let is_repeat = failure.step.is_some()
            && !places.insert((failure.location.split(',').next(), failure.message.lines().next()));
        let is_brief = is_repeat || out.len() > DETAIL_BYTES;
        _ = writeln!(out, "{style}error{style:#}: {}", describe(&subject, failure, is_brief));
    }
}

/// Its path is new, and there is too much to say against it for a line of the table.
fn is_weak(feature: &FeatureReport) -> bool {
    match feature.status {
        Status::Unproven => feature.changed.is_some() || !feature.challenges.is_empty(),
        Status::Held => feature.challenges.iter().any(|challenge| challenge.result == Finding::Missed),
        _ => false,
    }
}

fn write_weaknesses(out: &mut String, report: &Report) {
    let style = colour(Status::Unproven);
    for feature in report.features.iter().filter(|it| is_weak(it)).take(LISTED_PER_STATUS) {
        _ = writeln!(
            out,
            "{style}error{style:#}: the path of `{}` does not prove it\n  --> {}",
            feature.id, feature.location
        );
        let shown = if out.len() > DETAIL_BYTES { 1 } else { usize::MAX };
        for line in feature.reason.iter().flat_map(|reason| reason.lines()).take(shown) {
            _ = writeln!(out, "  {line}");
        }
        out.push('\n');
    }
}

pub fn summary(report: &Report) -> String {
    let count = |status| report.features.iter().filter(|feature| feature.status == status).count();
    let mut parts = vec![format!("{} of {} proven", count(Status::Passed), plural(report.features.len(), "feature"))];
    let others = [Status::Failed, Status::Flaky, Status::Unproven, Status::Blocked, Status::Held, Status::Skipped];
    parts.extend(
        others
            .into_iter()
            .filter(|status| count(*status) > 0)
            .map(|status| format!("{} {}", count(status), status.word())),
    );
    for (kind, tasks) in [("check", &report.checks), ("service", &report.services)] {
        let failed = tasks.iter().filter(|task| task.status == Status::Failed).count();
        parts.extend((failed > 0).then(|| format!("{} failed", plural(failed, kind))));
    }
    let style = match report.verdict {
        Verdict::Done => colour(Status::Passed).bold(),
        Verdict::Partial | Verdict::Held => colour(Status::Held).bold(),
        Verdict::Failed | Verdict::Error => colour(Status::Failed),
    };
    let reason = report.reason.as_ref().map(|reason| format!("; {reason}")).unwrap_or_default();
    let time = text::elapsed(Duration::from_secs_f64(report.seconds));
    format!("{style}{}{style:#}: {} in {time}{reason}", report.verdict.word(), parts.join(", "))
}

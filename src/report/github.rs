//! Annotations and a job summary, under GitHub Actions.

use std::fmt::Write as _;
use std::io::Write as _;
use std::path::Path;

use super::{abridged, terminal, wording};
use crate::model::report::{FailureReport, Report, Status, Verdict};
use crate::sys::text::excerpt;

/// GitHub shows no more error annotations for one step.
const MAX_ANNOTATIONS: usize = 10;
/// It refuses a summary over 1 MiB.
const MAX_ROWS: usize = 500;

struct Row<'a> {
    subject: String,
    status: Status,
    detail: String,
    location: Option<&'a str>,
}

pub fn is_active() -> bool {
    std::env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

/// `root` is the manifest's folder.
pub fn publish(report: &Report, root: &Path) {
    if !is_active() {
        return;
    }
    let rows = rows(report);
    // On stderr, which the runner reads too, so that `--json` stays one object.
    drop(std::io::stderr().write_all(annotations(report, &rows, root).as_bytes()));
    if let Some(path) = std::env::var_os("GITHUB_STEP_SUMMARY") {
        drop(
            std::fs::File::options()
                .create(true)
                .append(true)
                .open(path)
                .and_then(|mut file| file.write_all(summary(report, &rows).as_bytes())),
        );
    }
}

/// What needs attention comes first.
fn rows(report: &Report) -> Vec<Row<'_>> {
    let detail = |failure: &Option<FailureReport>, reason: &Option<String>| {
        let with_requests =
            |it: &FailureReport| [vec![it.message.clone()], abridged::requests::few(it)].concat().join("\n");
        failure.as_ref().map(with_requests).or(reason.clone())
    };
    let mut rows = vec![];
    for change in &report.contract {
        rows.push(Row {
            subject: format!("contract: {}", change.subject),
            status: Status::Held,
            detail: change.message.clone(),
            location: None,
        });
    }
    for (kind, task) in
        report.checks.iter().map(|it| ("check", it)).chain(report.services.iter().map(|it| ("service", it)))
    {
        let detail = detail(&task.failure, &task.reason)
            .or(task.tests.map(|tests| format!("{tests} tests")))
            .unwrap_or_default();
        rows.push(Row {
            subject: format!("{kind} {}", task.name),
            status: task.status,
            detail,
            location: task.failure.as_ref().map(|it| &*it.location),
        });
    }
    for feature in report.features.iter().filter(|feature| feature.status != Status::Skipped) {
        let detail = detail(&feature.failure, &feature.reason)
            .or(feature.evidence.as_ref().map(ToString::to_string))
            .unwrap_or_default();
        let detail = wording::criteria(feature).fold(detail, |all, line| all + "\n" + &line);
        let location = Some(feature.failure.as_ref().map_or(&*feature.location, |failure| &failure.location));
        rows.push(Row { subject: format!("feature {}", feature.id), status: feature.status, detail, location });
    }
    rows.sort_by_key(|row| (row.status == Status::Passed, row.status == Status::Blocked));
    rows
}

fn annotations(report: &Report, rows: &[Row], root: &Path) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\r', "%0D").replace('\n', "%0A");
    let property = |text: &str| data(text).replace(':', "%3A").replace(',', "%2C");
    let workspace = std::env::var_os("GITHUB_WORKSPACE").and_then(|path| Path::new(&path).canonicalize().ok());
    let top = workspace.or_else(|| Some(crate::sys::git::Repository::around(root)?.top));
    let folder = top.and_then(|top| root.strip_prefix(top).ok()).unwrap_or(Path::new(""));
    let mut out = String::new();
    for row in rows
        .iter()
        .filter(|row| !matches!(row.status, Status::Passed | Status::Blocked | Status::Skipped))
        .take(MAX_ANNOTATIONS)
    {
        let place = row.location.and_then(|location| location.split(", ").next()?.rsplit_once(':'));
        let place = place
            .map(|(file, line)| {
                format!("file={},line={},", property(&folder.join(file).to_string_lossy()), property(line))
            })
            .unwrap_or_default();
        _ = writeln!(
            out,
            "::error {place}title={}::{}",
            property(&format!("{} {}", row.subject, row.status.word())),
            data(&row.detail)
        );
    }
    if let Some(reason) = report.reason.as_ref().filter(|_| matches!(report.verdict, Verdict::Error | Verdict::Failed))
    {
        _ = writeln!(out, "::error title=verify::{}", data(reason));
    }
    out
}

fn summary(report: &Report, rows: &[Row]) -> String {
    // An entity is never markup, a link or a mention.
    let plain = |text: &str| -> String {
        excerpt(text, 600)
            .chars()
            .map(|c| if "<>&|\\`*_[]~@#$!".contains(c) { format!("&#{};", u32::from(c)) } else { c.into() })
            .collect()
    };
    let mut out = format!("### verify: {}\n\n", plain(&terminal::summary(report)));
    if !rows.is_empty() {
        out.push_str("| Status | What | Detail |\n|---|---|---|\n");
    }
    for row in rows.iter().take(MAX_ROWS) {
        _ = writeln!(out, "| {} | {} | {} |", row.status.word(), plain(&row.subject), plain(&row.detail));
    }
    if rows.len() > MAX_ROWS {
        _ = writeln!(out, "\nAnd {} more.", rows.len() - MAX_ROWS);
    }
    out + "\n"
}

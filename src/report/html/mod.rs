//! The HTML report: one file that needs nothing else. The template escapes every value.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use base64::Engine;
use minijinja::value::Serde;
use minijinja::{Environment, Value, context};

use crate::model::report::{FeatureReport, Report, Status};
use crate::sys::text;

/// Pictures past this are left out: the screens before a failure first, and then those of passed features.
const MAX_PICTURE_BYTES: usize = 48 << 20;

/// Screenshots are read from `root`, the manifest's folder.
pub fn render(report: &Report, root: &Path) -> Result<String> {
    let mut features: Vec<_> = report.features.iter().collect();
    features.sort_by_key(|it| {
        let lateness = [Status::Skipped, Status::Passed, Status::Blocked, Status::Held].map(|late| it.status == late);
        (lateness, it.changed.is_none())
    });
    let pictures = pictures(&features, root);
    let mut counts = BTreeMap::<Status, usize>::new();
    report.features.iter().for_each(|feature| *counts.entry(feature.status).or_default() += 1);
    let mut templates = Environment::new();
    templates
        .add_filter("elapsed", |seconds: f64| text::elapsed(Duration::try_from_secs_f64(seconds).unwrap_or_default()));
    templates.add_template("report.html", include_str!("report.html"))?;
    let style = Value::from_safe_string(include_str!("report.css").into());
    let script = Value::from_safe_string(include_str!("filter.js").into());
    let proven = counts.get(&Status::Passed).copied().unwrap_or(0);
    let counts = counts.into_iter().collect::<Vec<_>>();
    let report = Value::from(Serde(report));
    let features = Value::from(Serde(features));
    let counts = Value::from(Serde(counts));
    Ok(templates
        .get_template("report.html")?
        .render(context! { report, features, pictures, counts, proven, style, script })?)
}

/// In base64, by their paths.
fn pictures(features: &[&FeatureReport], root: &Path) -> BTreeMap<String, Value> {
    let mut budget = MAX_PICTURE_BYTES;
    let picture = |path: &PathBuf| {
        let bytes = std::fs::read(root.join(path)).ok().filter(|bytes| bytes.starts_with(b"\x89PNG"))?;
        budget = budget.checked_sub(bytes.len())?;
        let encoded = base64::engine::general_purpose::STANDARD.encode(bytes);
        Some((path.to_string_lossy().into_owned(), Value::from_safe_string(encoded)))
    };
    let failures = features.iter().filter_map(|feature| feature.failure.as_ref());
    let screens = failures.flat_map(|failure| failure.screens.iter().rev()).map(|screen| &screen.screenshot);
    features.iter().flat_map(|feature| screenshots(feature)).chain(screens).filter_map(picture).collect()
}

/// The end of a path is shown only where no criterion has a moment of its own.
fn screenshots(feature: &FeatureReport) -> Vec<&PathBuf> {
    let moments: Vec<_> = feature.steps.iter().filter_map(|step| step.screenshot.as_ref()).collect();
    let failure = feature.failure.as_ref().and_then(|failure| failure.screenshot.as_ref());
    failure.or(feature.screenshot.as_ref().filter(|_| moments.is_empty())).into_iter().chain(moments).collect()
}

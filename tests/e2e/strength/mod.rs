//! A path is evidence only if it would notice its feature breaking.

mod challenges;
mod criteria;
mod depth;
mod disguise;
mod mail;
mod memory;
mod review_report;
mod reviewer;
mod terminal;

use crate::browser::site::alone;
use crate::harness::{Project, Run};

const BOARD: &str = "[service.web]\nrun = 'node board.mjs'\nenv = { DATA = '{{tmp}}' }\n";
const ADD: &str = "{ open = '/' }, { fill = 'Card', with = '{{unique}}' }, { click = 'Add' }";
const SEE: &str = "{ see = '{{unique}}' }";

/// The board is committed, and `manifest` comes afterwards. `ADD` and `SEE` in it stand for those steps.
fn written_later(manifest: &str) -> Project {
    let project = Project::new();
    project.write("board.mjs", include_str!("board.mjs")).commit();
    rewrite(&project, manifest);
    project
}

fn rewrite<'a>(project: &'a Project, manifest: &str) -> &'a Project {
    project.write("features.toml", manifest.replace("ADD", ADD).replace("SEE", SEE))
}

fn with_a_browser(project: &Project, arguments: &[&str]) -> Run {
    alone(|| project.gate(arguments))
}

/// Such as `idle 3 caught, lost 3 missed`.
fn findings(run: &Run, id: &str) -> String {
    let word = |value: &serde_json::Value| value.as_str().unwrap().to_owned();
    let feature = run.feature(id);
    let all = feature["challenges"].as_array().unwrap().iter();
    all.map(|it| format!("{} {} {}", word(&it["kind"]), it["step"], word(&it["result"]))).collect::<Vec<_>>().join(", ")
}

//! Reads `features.toml` into types that remember where everything was written.

mod device;
pub mod edit;
mod feature;
pub mod placeholder;
pub mod reader;
pub mod schema;
pub mod settings;
mod shapes;
pub mod source;
pub mod table;
mod target;
mod task;
#[cfg(test)]
mod tests;
pub mod tried;
pub mod verbs;

use anyhow::{Context, Result};

use self::feature::{FEATURE, FLOW};
pub use self::feature::{Feature, Flow};
use self::reader::Node;
use self::settings::{AUTONOMY, Autonomy, SETTINGS, Settings};
use self::shapes::NAME;
use self::source::{Problems, Source};
use self::table::Table;
use self::task::{CHECK, SERVICE};
pub use self::task::{Check, Service, Start};
use self::verbs::{ENTRY, Entry};
use crate::model::span::{Named, Span};

pub struct Manifest {
    pub verifiers: Vec<Named>,
    pub settings: Settings,
    pub autonomy: Autonomy,
    pub checks: Vec<Check>,
    pub services: Vec<Service>,
    pub flows: Vec<Flow>,
    pub features: Vec<Feature>,
}

impl Manifest {
    pub fn parse(source: &Source) -> Result<Self> {
        let problems = Problems::default();
        let manifest = reader::document(source, &problems, Self::read);
        problems.finish(source)?;
        manifest.context("the manifest could not be read")
    }

    fn read(top: &Table) -> Self {
        let about_verifiers =
            "Stacks whose build, typecheck, lint and test checks apply: rust, node, python, go, or your own";
        let manifest = Self {
            verifiers: top.key("verifiers").about(about_verifiers).list(&NAME),
            settings: top.key("settings").one(&SETTINGS).unwrap_or_default(),
            autonomy: top.key("autonomy").one(&AUTONOMY).unwrap_or_default(),
            checks: top.key("check").map(&CHECK),
            services: top.key("service").map(&SERVICE),
            flows: top.key("flow").map(&FLOW),
            features: top.key("feature").tables(&FEATURE),
        };
        if top.peek("feature").is_none_or(|features| features.items().is_empty()) {
            let help = "add one with an `id` and `steps`: a run that walks nothing proves nothing";
            top.node.problems.add(&Span::default(), "the manifest has no `[[feature]]`", Some(help.into()));
        }
        manifest
    }
}

/// Reads one step that stands in no manifest, such as `{ open = "/" }`.
pub fn parse_step(source: &Source) -> Result<Entry> {
    let problems = Problems::default();
    let entry = reader::value(source, &problems, ENTRY.read);
    problems.finish(source)?;
    entry.context("the step could not be read")
}

/// The NAME of `[check.NAME]` and the like.
fn read_table_name(node: Node) -> Option<Named> {
    if !node.is_table() {
        return node.refuse(
            format!("`{}` stands where a name should be", node.key),
            Some("name the table, as in `[service.web]` or `[check.test]`"),
        );
    }
    if node.key.is_empty() || node.key.len() > 100 || node.key.contains(char::is_control) {
        return node.refuse("a name is one line of 1 to 100 bytes", None);
    }
    Some(node.key_name())
}

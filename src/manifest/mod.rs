//! Reads `features.toml` into types that remember where everything was written.

pub mod browser_step;
pub mod command_step;
pub mod edit;
pub mod http_step;
pub mod keys;
pub mod output;
pub mod reader;
pub mod settings;
pub mod source;
pub mod step;
pub mod target;
pub mod template;
#[cfg(test)]
mod tests;
pub mod text;

use std::time::Duration;

use anyhow::{Context, Result};

use self::command_step::Place;
use self::reader::{Node, Table};
use self::settings::{Autonomy, Settings, read_glob, read_require};
use self::source::{Named, Problems, Source, Span};
use self::step::Entry;
use self::template::Template;
use self::text::Text;

/// For editors. A test holds it to what this module accepts.
pub const SCHEMA: &str = include_str!("schema.json");

pub struct Manifest {
    pub verifiers: Vec<Named>,
    pub settings: Settings,
    pub autonomy: Autonomy,
    pub checks: Vec<Check>,
    pub services: Vec<Service>,
    pub flows: Vec<Flow>,
    pub features: Vec<Feature>,
}

#[derive(Clone)]
pub struct Check {
    pub name: Named,
    /// May be left out where the check adjusts a verifier's.
    pub run: Option<Template>,
    pub needs: Option<Vec<Named>>,
    pub place: Place,
    pub timeout: Option<Duration>,
    pub inputs: Vec<String>,
    pub tests: Option<bool>,
    pub variables: Vec<Named>,
}

#[derive(Debug)]
pub struct Service {
    pub name: Named,
    pub start: Start,
    pub ready: Option<Template>,
    pub port: Option<u16>,
    pub host: Option<String>,
    pub setup: Option<Template>,
    pub stop: Option<Template>,
    pub needs: Option<Vec<Named>>,
    pub place: Place,
    pub timeout: Duration,
    pub fresh: bool,
    pub variables: Vec<Named>,
}

#[derive(Debug, PartialEq)]
pub enum Start {
    Run(Template),
    /// It is already running there.
    Url(Template),
}

pub struct Flow {
    pub name: Named,
    pub steps: Vec<Entry>,
}

pub struct Feature {
    pub id: Named,
    pub title: Option<String>,
    pub criteria: Vec<String>,
    pub steps: Vec<Entry>,
    pub cleanup: Vec<Entry>,
    pub service: Option<Named>,
    pub needs: Vec<Named>,
    pub priority: Option<u32>,
    pub place: Place,
    pub approval: Option<String>,
    pub allow: Vec<String>,
    pub never: Vec<Text>,
    pub require_browser: Option<bool>,
    /// Those in `dir`, `env` and `never`.
    pub variables: Vec<Named>,
}

impl Manifest {
    pub fn parse(source: &Source) -> Result<Self> {
        let problems = Problems::default();
        let manifest = reader::document(source, &problems, Self::read);
        problems.finish(source)?;
        manifest.context("the manifest could not be read")
    }

    fn read(top: &Table) -> Self {
        let manifest = Self {
            verifiers: top.list("verifiers", Node::named),
            settings: top.read("settings", Settings::read).unwrap_or_default(),
            autonomy: top.read("autonomy", Autonomy::read).unwrap_or_default(),
            checks: top.map("check", Check::read),
            services: top.map("service", Service::read),
            flows: top.map("flow", Flow::read),
            features: top.list("feature", Feature::read),
        };
        if top.get("feature").is_none_or(|features| features.items().is_empty()) {
            let help = "add one with an `id` and `steps`: a run that walks nothing proves nothing";
            top.node.problems.add(&Span::default(), "the manifest has no `[[feature]]`", Some(help.into()));
        }
        manifest
    }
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

fn read_needs(table: &Table) -> Option<Vec<Named>> {
    table.get("needs").map(|_| table.list("needs", Node::named))
}

impl Check {
    fn read(node: Node) -> Option<Self> {
        let name = read_table_name(node)?;
        node.table(|table| {
            Some(Self {
                name,
                run: table.read("run", Node::filled_template),
                needs: read_needs(table),
                place: Place::read(table),
                timeout: table.read("timeout", Node::duration),
                inputs: table.list("inputs", read_glob),
                tests: table.read("tests", Node::flag),
                variables: table.variables(&["run", "dir", "env"]),
            })
        })
    }
}

impl Service {
    fn read(node: Node) -> Option<Self> {
        let name = read_table_name(node)?;
        if name.name == "env" {
            return node.refuse("a service cannot be named `env`: `{{env.NAME}}` means the environment", None);
        }
        node.table(|table| {
            let start = match (table.get("run"), table.get("url")) {
                (Some(run), None) => run.filled_template().map(Start::Run),
                (None, Some(url)) => Self::read_url(url, table),
                _ => node.refuse("a service has either `run`, or `url` if it is already running", None),
            };
            Some(Self {
                name,
                ready: table.read("ready", Node::filled_template),
                port: table.read("port", |port| port.number(1..=65535)),
                host: table.read("host", Node::string),
                setup: table.read("setup", Node::filled_template),
                stop: table.read("stop", Node::filled_template),
                needs: read_needs(table),
                place: Place::read(table),
                timeout: table.read("timeout", Node::duration).unwrap_or(Duration::from_mins(1)),
                fresh: table.read("fresh", Node::flag).unwrap_or(false),
                variables: table.variables(&["run", "url", "ready", "setup", "stop", "dir", "env"]),
                start: start?,
            })
        })
    }

    fn read_url(node: Node, table: &Table) -> Option<Start> {
        if let Some(unused) = ["port", "host", "fresh"].into_iter().find_map(|key| table.get(key)) {
            return unused
                .refuse(format!("`{}` is for a service with `run`, and this one has `url`", unused.key), None);
        }
        let url = node.filled_template()?;
        let is_web = |url: &str| url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if url.constant().is_some_and(|url| !is_web(&url)) {
            return node.refuse("`url` must start with http:// or https://", None);
        }
        Some(Start::Url(url))
    }
}

impl Flow {
    fn read(node: Node) -> Option<Self> {
        let name = read_table_name(node)?;
        node.table(|table| {
            table.require("steps", |steps| {
                if steps.items().is_empty() { steps.refuse("`steps` is empty", None) } else { Some(()) }
            });
            Some(Self { name, steps: table.list("steps", Entry::read) })
        })
    }
}

impl Feature {
    fn read(node: Node) -> Option<Self> {
        node.table(|table| {
            for key in ["passes", "done", "status", "evidence"].into_iter().filter(|key| node.has(key)) {
                let help = "remove it: a feature is done when its `steps` have been walked against this code";
                let message = format!("`{key}` is not allowed: completion is not declared");
                node.problems.add(&table.get(key)?.key_name().span, message, Some(help.into()));
            }
            let id = table.require("id", Self::read_id);
            Some(Self {
                title: table.read("title", Node::str).map(str::to_owned),
                criteria: table.list("criteria", Node::string),
                steps: table.list("steps", Entry::read),
                cleanup: table.list("cleanup", Entry::read),
                service: table.read("service", Node::named),
                needs: table.list("needs", Node::named),
                priority: table.read("priority", |priority| priority.number(0..=i64::from(u32::MAX))),
                place: Place::read(table),
                approval: table.read("approval", Node::string),
                allow: table.list("allow", Node::string),
                never: table.list("never", Text::read),
                require_browser: table.read("require", read_require),
                variables: table.variables(&["dir", "env", "never"]),
                id: id?,
            })
        })
    }

    fn read_id(node: Node) -> Option<Named> {
        let id = node.named()?;
        if id.name.len() > 200 || id.name.contains(char::is_control) {
            return node.refuse("an `id` is one line of at most 200 bytes", None);
        }
        Some(id)
    }
}

//! The `[check.NAME]` and `[service.NAME]` tables.

use std::time::Duration;

use super::shapes::{self, DURATION, FLAG, GLOB, NAME, STRING, TEMPLATE};
use super::table::{Shape, Table};
use super::{read_table_name, schema};
use crate::model::command_step::Place;
use crate::model::span::Named;
use crate::model::template::{self, Template};

pub const CHECK: Shape<Check> = Shape {
    read: |node| read_table_name(node).and_then(|_| node.table(|table| Some(Check::read(table)))),
    schema: || schema::of_table(Check::read),
};

pub const SERVICE: Shape<Service> = Shape {
    read: |node| read_table_name(node).and_then(|_| node.table(Service::read)),
    schema: || schema::of_table(Service::read),
};

const SCHEMES: [(&str, bool); 2] = [("http", false), ("https", true)];
const SCHEME: Shape<bool> = Shape { read: |node| node.choice(&SCHEMES), schema: || schema::choice(&SCHEMES) };
const PROTOCOLS: [(&str, ()); 1] = [("smtp", ())];
const PROTOCOL: Shape<()> = Shape { read: |node| node.choice(&PROTOCOLS), schema: || schema::choice(&PROTOCOLS) };
const CATCHER_KEYS: [&str; 3] = ["catch", "port", "fresh"];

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
    /// The names of its further ports.
    pub ports: Vec<String>,
    pub host: Option<String>,
    pub is_https: bool,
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
    /// `verify` itself listens, for SMTP.
    CatchMail,
}

fn read_needs(table: &Table) -> Option<Vec<Named>> {
    let needs = table.key("needs").about("Start as soon as these checks and services have passed").list(&NAME);
    table.node.has("needs").then_some(needs)
}

fn read_ports(table: &Table) -> Vec<String> {
    let about = "Names for further free ports, each as `{{SERVICE.ports.NAME}}`";
    let mut names: Vec<String> = vec![];
    for Named { name, span } in table.key("ports").about(about).list(&NAME) {
        if !name.chars().all(template::is_name_character) {
            let help = "use letters, digits, `-` and `_`";
            table.node.problems.add(&span, format!("`{name}` cannot name a port"), Some(help.into()));
        } else if names.contains(&name) {
            table.node.problems.add(&span, format!("duplicate port `{name}`"), None);
        }
        names.push(name);
    }
    names
}

impl Check {
    fn read(table: &Table) -> Self {
        Self {
            name: table.node.key_name(),
            run: table.key("run").one(&TEMPLATE),
            needs: read_needs(table),
            place: shapes::read_place(table),
            timeout: table.key("timeout").one(&DURATION),
            inputs: table.key("inputs").about("Globs of the files on which reuse depends").list(&GLOB),
            tests: table.key("tests").about("It runs tests, and fails if it ran none").one(&FLAG),
            variables: table.variables(&["run", "dir", "env"]),
        }
    }
}

impl Service {
    fn read(table: &Table) -> Option<Self> {
        let start = Start::read(table);
        let service = Self {
            name: table.node.key_name(),
            ready: table.key("ready").about("A path that must answer 2xx or 3xx").one(&TEMPLATE),
            port: table.key("port").one(&shapes::number::<_, 1, 65535>()),
            ports: read_ports(table),
            host: table.key("host").one(&STRING),
            is_https: table.key("scheme").about("With https, its own certificate is trusted").one(&SCHEME)
                == Some(true),
            setup: table.key("setup").about("A command to run first").one(&TEMPLATE),
            stop: table.key("stop").one(&TEMPLATE),
            // A catcher waits for nothing, so that it is there for a service that sends mail as it starts.
            needs: read_needs(table).or_else(|| table.node.has("catch").then(Vec::new)),
            place: shapes::read_place(table),
            timeout: table.key("timeout").one(&DURATION).unwrap_or(Duration::from_mins(1)),
            fresh: table.key("fresh").about("Its own instance for each path").one(&FLAG).unwrap_or(false),
            variables: table.variables(&["run", "url", "ready", "setup", "stop", "dir", "env"]),
            start: start?,
        };
        if service.name.name == "env" {
            return table.node.refuse("a service cannot be named `env`: `{{env.NAME}}` means the environment", None);
        }
        Some(service)
    }
}

impl Start {
    fn read(table: &Table) -> Option<Self> {
        let run = table.key("run").about("A command that listens on $PORT").one(&TEMPLATE);
        let url = table.key("url").about("For a service that is already running").one(&TEMPLATE);
        let catch = table.key("catch").about("Makes it a built-in mail catcher").one(&PROTOCOL);
        if table.node.has("catch") {
            return catch.and_then(|()| Self::read_catcher(table));
        }
        if table.node.has("run") == table.node.has("url") {
            return table.node.refuse("a service has either `run`, or `url` if it is already running", None);
        }
        let Some(url) = url else { return run.map(Self::Run) };
        if let Some(unused) = ["port", "ports", "host", "scheme", "fresh"].into_iter().find(|name| table.node.has(name))
        {
            return table.refuse(
                unused,
                format!("`{unused}` is for a service with `run`, and this one has `url`"),
                None,
            );
        }
        let is_web = |url: &str| url::Url::parse(url).is_ok_and(|url| matches!(url.scheme(), "http" | "https"));
        if url.constant().is_some_and(|url| !is_web(&url)) {
            return table.refuse("url", "`url` must start with http:// or https://", None);
        }
        Some(Self::Url(url))
    }

    fn read_catcher(table: &Table) -> Option<Self> {
        let entries = table.node.entries();
        let Some(unused) = entries.iter().find(|entry| !CATCHER_KEYS.contains(&entry.key)) else {
            return Some(Self::CatchMail);
        };
        let help = "it is built in, listens on this machine alone, and takes only `port` and `fresh`";
        unused.refuse(format!("a mail catcher has no `{}`", unused.key), Some(help))
    }
}

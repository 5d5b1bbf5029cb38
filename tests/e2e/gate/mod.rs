//! The gate without a browser: manifests, checks, services, HTTP and command paths, verdicts and reports.

mod checks;
mod commands;
mod conditions;
mod env_file;
mod flows;
mod http;
mod https;
mod mail;
mod manifest;
mod processes;
mod proof;
mod reports;
mod secrets;
mod selection;
mod services;
mod streams;
mod surroundings;
mod terminal;
mod time;
mod verdict;
mod verifiers;

use std::process::Child;

use crate::harness::{Project, Run, eventually, feature, path};

const WEB: &str = "[service.web]\nrun = 'node server.js'\n";
const HOME: &str = "[{ get = '/', contains = 'Notebook' }]";

/// A project with the test server, and with what makes the features `a` and `b` pass.
fn app(manifest: &str) -> Project {
    let project = Project::with_manifest(manifest);
    project.write("server.js", include_str!("server.js")).working("a b");
    project
}

/// These tables, and one feature that passes.
fn app_with(tables: &str) -> Project {
    app(&format!("{tables}\n{}", feature("a", "")))
}

/// A feature for each path, named by its position.
fn features<'a>(paths: impl IntoIterator<Item = &'a str>) -> String {
    paths.into_iter().enumerate().map(|(index, steps)| path(&index.to_string(), "", &format!("[{steps}]"))).collect()
}

#[track_caller]
fn all_pass(tables: &str, paths: &[&str]) {
    app(&format!("{tables}\n{}", features(paths.iter().copied()))).verify(&[]).exits(0);
}

/// Each path fails, with those words in its message.
#[track_caller]
fn all_fail(tables: &str, cases: &[(&str, &str)]) {
    let run = app(&format!("{tables}\n{}", features(cases.iter().map(|case| case.0)))).gate(&[]).exits(1);
    for (index, (steps, words)) in cases.iter().enumerate() {
        let feature = run.feature(&index.to_string());
        let message = feature["failure"]["message"].as_str().unwrap_or_default();
        assert!(message.contains(words), "wanted {words:?} from {steps}, in {feature}");
    }
}

/// The statuses in one of the report's lists, as `name:status` words.
fn statuses(run: &Run, list: &str) -> String {
    let word = |entry: &serde_json::Value| {
        let name = entry["id"].as_str().or(entry["name"].as_str()).unwrap();
        format!("{name}:{}", entry["status"].as_str().unwrap())
    };
    run.json()[list].as_array().unwrap().iter().map(word).collect::<Vec<_>>().join(" ")
}

/// A command that ends only while another, which says `meet(other, own)`, runs too.
fn meet(own: &str, other: &str) -> String {
    format!("touch $OUTSIDE/{own}; until test -e $OUTSIDE/{other}; do sleep 0.02; done")
}

/// A server that `verify` did not start.
struct Stranger {
    process: Child,
    port: String,
}

impl Stranger {
    fn start() -> Self {
        let script = "const server = require('http').createServer((_, response) => response.end('Notebook'));
            server.listen(0, '127.0.0.1', () => fs.writeFileSync(process.env.OUTSIDE + '/port', `${server.address().port}`))";
        let project = Project::new();
        let process = project.command("node", &["-e", script]).spawn().unwrap();
        eventually("the server listens", || !project.mark("port").is_empty());
        Self { process, port: project.mark("port") }
    }
}

impl Drop for Stranger {
    fn drop(&mut self) {
        drop(self.process.kill());
        drop(self.process.wait());
    }
}

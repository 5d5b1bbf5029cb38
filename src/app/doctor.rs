//! Finds what this machine lacks for a manifest.

use std::collections::BTreeSet;
use std::path::Path;

use crate::drivers::browser::{self, Browser};
use crate::manifest::Start;
use crate::manifest::settings::Requirement;
use crate::model::command_step::Place;
use crate::model::step::Kind;
use crate::model::template::Template;
use crate::model::terminal_step::TerminalStep;
use crate::plan::Plan;
use crate::plan::project::Project;
use crate::plan::proof::Proof;
use crate::sys::{net, process};

const SOURCES: [(&str, &str); 9] = [
    ("cargo rustc", "install Rust from https://rustup.rs"),
    ("node npm npx", "install Node.js from https://nodejs.org"),
    ("pnpm", "run `npm install --global pnpm`"),
    ("yarn", "run `npm install --global yarn`"),
    ("bun", "run `npm install --global bun`"),
    ("uv", "run `pip install uv`"),
    ("poetry", "run `pip install poetry`"),
    ("go", "install Go from https://go.dev/dl"),
    ("golangci-lint", "see https://golangci-lint.run"),
];
const SHELL_WORDS: &str = "cd export set unset source . exit exec eval if then else elif fi for while until do done case esac : [[ { } ! \
    read wait trap local command time return break continue umask ulimit pushd popd type shift";

/// What was looked for, and what to do if it is missing.
pub struct Finding {
    pub subject: String,
    pub fix: Option<String>,
}

fn finding(subject: impl Into<String>, is_fine: bool, fix: impl Into<String>) -> Finding {
    Finding { subject: subject.into(), fix: (!is_fine).then(|| fix.into()) }
}

pub async fn examine(project: &Project, plan: &Plan, browser: browser::Options) -> Vec<Finding> {
    let mut findings = programs(project, plan);
    findings.extend(packages(project, plan));
    for name in plan.env_names() {
        findings.push(finding(
            format!("${name}"),
            plan.environment.get(name).is_some(),
            format!("the manifest uses `{{{{env.{name}}}}}`; set it{}", plan.where_to_set()),
        ));
    }
    for (service, port) in plan.services.iter().filter_map(|service| Some((service.name(), service.written.port?))) {
        let is_taken = net::accepts("127.0.0.1", port).await || net::accepts("::1", port).await;
        findings.push(finding(
            format!("port {port}"),
            !is_taken,
            format!("service `{service}` needs it; stop what listens there"),
        ));
    }
    let will_browse = |feature: &crate::plan::Feature| {
        feature.uses_browser() || (feature.require.contains(&Requirement::Browser) && feature.proof != Proof::Sound)
    };
    if plan.features.iter().any(will_browse) {
        let browser = Browser::new(browser, 0);
        let opened =
            Box::pin(async { browser.new_page(browser::Rules::default(), &plan.settings.device).await.map(drop) })
                .await;
        browser.close().await;
        findings.push(Finding {
            subject: "a browser and its driver".into(),
            fix: opened.err().map(|error| format!("{error:#}")),
        });
    }
    findings
}

/// Each command, with its folder where that is known before the run.
fn commands<'a>(project: &Project, plan: &'a Plan) -> Vec<(&'a str, std::path::PathBuf)> {
    let folder = |place: &Place| project.root.join(place.dir.as_ref().and_then(Template::constant).unwrap_or_default());
    let mut commands: Vec<_> = plan.checks.iter().map(|check| (check.run.as_str(), folder(&check.place))).collect();
    for service in plan.services.iter().map(|service| &service.written) {
        let run = if let Start::Run(run) = &service.start { Some(run) } else { None };
        commands.extend(
            run.into_iter()
                .chain(&service.setup)
                .chain(&service.stop)
                .map(|script| (script.as_str(), folder(&service.place))),
        );
    }
    let steps = plan.features.iter().flat_map(crate::plan::Feature::all_steps);
    commands.extend(steps.filter_map(|bound| match &bound.step.kind {
        Kind::Run(run) => Some((run.command.as_str(), folder(&run.place))),
        Kind::Terminal(TerminalStep::Start { command, place, .. }) => Some((command.as_str(), folder(place))),
        _ => None,
    }));
    commands
}

fn programs(project: &Project, plan: &Plan) -> Vec<Finding> {
    let mut names = BTreeSet::from(["bash"]);
    names.extend(project.repository.as_ref().map(|_| "git"));
    for (script, _) in commands(project, plan) {
        // What follows a quote or a here-document may be another language.
        let unquoted = script.split(['\'', '"', '<', '`', '#']).next().unwrap_or_default();
        let firsts = unquoted
            .split([';', '&', '|', '\n', '('])
            .filter_map(|call| call.split_whitespace().find(|word| !word.contains('=')));
        // A path may be built by a check, so only programs on PATH are looked for.
        let is_a_program = |word: &&str| {
            word.starts_with(char::is_alphabetic) && word.chars().all(|c| c.is_alphanumeric() || "-_.+".contains(c))
        };
        names
            .extend(firsts.filter(is_a_program).filter(|word| !SHELL_WORDS.split_whitespace().any(|own| own == *word)));
    }
    let source = |name: &str| {
        SOURCES
            .iter()
            .find(|(names, _)| names.split(' ').any(|it| it == name))
            .map_or("install it, or put it on PATH", |(_, how)| how)
    };
    names.into_iter().map(|name| finding(name, which::which(name).is_ok(), source(name))).collect()
}

fn packages(project: &Project, plan: &Plan) -> Vec<Finding> {
    let mut findings = vec![];
    for (script, folder) in commands(project, plan).into_iter().collect::<BTreeSet<_>>() {
        let words: Vec<_> = script.split_whitespace().collect();
        let package = std::fs::read_to_string(folder.join("package.json")).unwrap_or_default();
        if let Some(manager) =
            words.first().filter(|it| ["npm", "pnpm", "yarn", "bun"].contains(it) && package.contains("ependencies\""))
        {
            let is_installed =
                folder.ancestors().any(|above| above.join("node_modules").is_dir() || above.join(".pnp.cjs").exists());
            findings.push(finding(
                format!("the packages of {}", name_of(project, &folder)),
                is_installed,
                format!("run `{manager} install`"),
            ));
        }
        if let [python, "-m", module, ..] = words[..]
            && python.contains("python")
        {
            findings.push(python_module(python, module, &folder));
        }
    }
    let mut seen = BTreeSet::new();
    findings.retain(|finding| seen.insert(finding.subject.clone()));
    findings
}

fn python_module(python: &str, module: &str, folder: &Path) -> Finding {
    let is_found_by = |python: &str| {
        let program = if python.contains('/') { folder.join(python) } else { python.into() };
        let probe = "import importlib.util as it, sys; sys.exit(not it.find_spec(sys.argv[1]))";
        process::tool(program, ["-c", probe, module]).dir(folder).stdin_null().stdout_null().stderr_null().run().is_ok()
    };
    let fix = || {
        // The environment may have been made after `verify init` wrote the command.
        if let Some(own) = [".venv/bin/python", "venv/bin/python"].into_iter().find(|own| is_found_by(own)) {
            return format!("`{own}` has it; write that in place of `{python}` in the manifest");
        }
        let requirements = std::fs::read_to_string(folder.join("requirements.txt")).unwrap_or_default();
        let wanted = if requirements.contains(module) { "-r requirements.txt" } else { module };
        format!("run `{python} -m pip install {wanted}`")
    };
    Finding { subject: format!("the Python module {module}"), fix: (!is_found_by(python)).then(fix) }
}

fn name_of(project: &Project, folder: &Path) -> String {
    folder.strip_prefix(&project.root).unwrap_or(folder).join("package.json").display().to_string()
}

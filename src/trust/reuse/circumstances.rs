//! What a check depends on besides files: its command, the environment and the tools.

use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::Duration;

use crate::manifest::Start;
use crate::model::event::Task;
use crate::plan::files::WorkTree;
use crate::plan::project::Project;
use crate::plan::scope::{Origin, ServiceField};
use crate::plan::{Check, Plan};
use crate::sys::{process, shell};
use crate::trust::contract::terms;
use crate::trust::stamp::Stamp;
use crate::trust::state::private_hash;

/// Variables that differ between two shells, sessions or CI jobs, and that no check means to read.
const INCIDENTAL: [&str; 12] = [
    "_",
    "PWD",
    "OLDPWD",
    "SHLVL",
    "COLUMNS",
    "LINES",
    "WINDOWID",
    "TMUX",
    "TMUX_PANE",
    "GPG_TTY",
    "STY",
    "PYTEST_CURRENT_TEST",
];
const INCIDENTAL_PREFIXES: [&str; 10] =
    ["VERIFY_", "CLAUDE", "CODEX_", "GEMINI_", "CURSOR_", "VSCODE_", "SSH_", "TERM", "ITERM_", "XDG_SESSION"];
const VERSION_LIMIT: Duration = Duration::from_secs(10);

fn has_an_incidental_prefix(name: &str) -> bool {
    INCIDENTAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}

/// A private hash of each variable.
pub fn environment() -> BTreeMap<String, String> {
    let hashed = std::env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), private_hash(value.as_encoded_bytes())));
    hashed.filter(|(name, _)| !INCIDENTAL.contains(&&**name) && !has_an_incidental_prefix(name)).collect()
}

/// Differs when the check's command does, or that of a service which it uses.
pub fn definition(project: &Project, plan: &Plan, check: &Check) -> String {
    // A check that asks git depends on more than the files.
    let asks_git = shell::calls(check.run.as_str()).iter().flat_map(|call| &call.words).any(|word| word == "git");
    let repository = project.repository.as_ref().filter(|_| asks_git);
    let history = repository.map(|it| (it.head(), Stamp::changed_at(&it.git_folder().join("index"))));
    let services: Vec<_> = plan.services_of(check).into_iter().map(|service| &plan.services[service]).collect();
    let bindings = services.iter().map(|service| &service.bindings).chain([&check.bindings]);
    // A variable is not incidental to a command that names it.
    let words = check.run.as_str().split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let names = bindings.flat_map(|it| it.env_names()).chain(words.filter(|word| has_an_incidental_prefix(word)));
    let values: Vec<_> = names.map(|name| plan.environment.get(name)).collect();
    let services: Vec<_> = services.iter().map(|service| terms::service_terms(plan, service)).collect();
    let own = terms::check_terms(plan, check);
    private_hash(format!("{} {own} {services:?} {history:?} {values:?}", project.root.display()).as_bytes())
}

/// Why no earlier pass of this check can stand.
pub fn always_runs(plan: &Plan, index: usize) -> Option<&'static str> {
    let check = &plan.checks[index];
    let services = plan.services_of(check);
    let is_needed_by =
        |service: &crate::plan::Service| service.needs.iter().flatten().any(|it| *it == Task::Check(index));
    let is_a_folder = |origin: &&Origin| matches!(origin, Origin::Service(_, ServiceField::Tmp));
    if services.iter().any(|service| matches!(plan.services[*service].written.start, Start::Url(_))) {
        Some("it uses a service whose code is unknown")
    } else if check.bindings.origins().iter().any(is_a_folder) {
        Some("it uses a service's folder, which is new in each run")
    } else if !services.is_empty() && plan.services.iter().any(is_needed_by) {
        // As a migration does.
        Some("it prepares one service for another")
    } else {
        None
    }
}

/// Version managers put one stub on PATH for every version, so the stacks' tools are asked too.
pub fn tools(project: &Project, plan: &Plan) -> String {
    let verifiers = plan.verifiers.iter().filter(|verifier| verifier.recognises(&WorkTree(&project.root)));
    let ask = |script: &String| {
        let command = process::tool("bash", ["-c", script]).dir(&project.root);
        command.stdin_null().stderr_null().stdout_capture().unchecked().start().ok()
    };
    let asked: Vec<_> = verifiers.flat_map(|verifier| &verifier.versions).filter_map(ask).collect();
    let mut all = programs(project.top()).as_bytes().to_vec();
    for handle in asked {
        if let Ok(Some(output)) = handle.wait_timeout(VERSION_LIMIT) {
            all.extend(&output.stdout);
        } else {
            // An unknown version equals no other.
            drop(handle.kill());
            all.extend(fastrand::u64(..).to_le_bytes());
        }
    }
    private_hash(&all)
}

/// Every program on PATH outside `top`. A check may reach any of them through a script.
fn programs(top: &Path) -> blake3::Hash {
    let search_path = std::env::var_os("PATH").unwrap_or_default();
    let mut folders: Vec<_> = std::env::split_paths(&search_path).filter_map(|it| it.canonicalize().ok()).collect();
    folders.sort();
    folders.dedup();
    // Under WSL, Windows' own folders are on PATH, and are very slow to read.
    folders.retain(|folder| !folder.starts_with(top) && !folder.starts_with("/mnt/c"));
    let entries = folders.iter().flat_map(|folder| std::fs::read_dir(folder).into_iter().flatten().flatten());
    let mut paths: Vec<_> = entries.map(|entry| entry.path().into_os_string()).collect();
    paths.sort_unstable();
    let mut hasher = blake3::Hasher::new();
    for path in paths {
        if let Some(metadata) = std::fs::metadata(&path).ok().filter(|it| it.is_file() && it.mode() & 0o111 != 0) {
            Stamp::of(&metadata).feed(hasher.update(path.as_encoded_bytes()));
        }
    }
    hasher.finalize()
}

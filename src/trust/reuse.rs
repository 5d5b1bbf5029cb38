//! Remembers passed checks, and says when one need not run again.

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use globset::GlobSet;
use serde::{Deserialize, Serialize};

use super::contract::{self, terms};
use super::fingerprint::{self, Snapshot};
use super::stamp::Stamp;
use super::survey::{self, Survey, Surveyor};
use crate::event::Recall;
use crate::plan::files::WorkTree;
use crate::plan::{Check, Plan, Task};
use crate::process;
use crate::project::{Project, STATE_FILE};
use crate::store::sealed::{self, Sealed};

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
const HEARTBEAT: Duration = Duration::from_millis(50);
const VERSION_LIMIT: Duration = Duration::from_secs(10);

#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct Memory {
    /// A private hash of each variable.
    environment: BTreeMap<String, String>,
    tools: String,
    /// Digests of the ignored files. A run that was killed never recorded its outputs.
    others: String,
    outputs: Option<String>,
    passed: BTreeMap<String, Passed>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Passed {
    definition: String,
    /// The digest of the unignored files, or of those among its `inputs`.
    code: String,
    /// The digest of the ignored files among its `inputs`.
    ignored_inputs: String,
    tests: Option<u64>,
    /// When it began, in nanoseconds since 1970.
    at: i64,
}

pub struct Reuse<'a> {
    project: &'a Project,
    plan: &'a Plan,
    snapshot: &'a Snapshot,
    left_out: Vec<PathBuf>,
    is_fresh: bool,
    inputs: Vec<GlobSet>,
    output_folders: GlobSet,
    last: Memory,
    /// When the last run was last alive.
    last_heartbeat: i64,
    started: i64,
    tools: OnceCell<String>,
    passed: RefCell<BTreeMap<String, Passed>>,
    /// Dropped whenever something runs.
    survey: RefCell<Option<Survey>>,
    heartbeat: RefCell<Option<Sender<()>>>,
}

fn environment() -> BTreeMap<String, String> {
    let is_incidental =
        |name: &str| INCIDENTAL.contains(&name) || INCIDENTAL_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let hashed = std::env::vars_os()
        .map(|(name, value)| (name.to_string_lossy().into_owned(), sealed::private_hash(value.as_encoded_bytes())));
    hashed.filter(|(name, _)| !is_incidental(name)).collect()
}

fn changed_at(path: &Path) -> i64 {
    path.metadata().map_or(0, |metadata| Stamp::of(&metadata).changed)
}

impl<'a> Reuse<'a> {
    /// `snapshot` is the code as the run begins.
    pub fn new(
        project: &'a Project,
        plan: &'a Plan,
        snapshot: &'a Snapshot,
        reports: &[PathBuf],
        is_fresh: bool,
    ) -> Self {
        let state = project.root.join(STATE_FILE);
        let left_out = reports
            .iter()
            .chain([&state])
            .filter_map(|path| path.strip_prefix(project.top()).ok())
            .map(Path::to_owned)
            .collect();
        let outputs = plan
            .stacks
            .iter()
            .flat_map(|stack| stack.outputs.iter().chain(&stack.dependencies))
            .filter(|_| !plan.checks.is_empty());
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        Self {
            inputs: plan.checks.iter().map(|check| contract::globs(&project.folder(), &check.inputs)).collect(),
            output_folders: contract::exact_globs(outputs),
            last: Self::store(project).read(),
            last_heartbeat: changed_at(&project.passing_file("alive")),
            started: now.as_nanos().try_into().unwrap_or(i64::MAX),
            tools: OnceCell::new(),
            passed: RefCell::default(),
            survey: RefCell::default(),
            heartbeat: RefCell::default(),
            project,
            plan,
            snapshot,
            left_out,
            is_fresh,
        }
    }

    fn store(project: &Project) -> Sealed<Memory> {
        Sealed::at(project.passing_file("checks"))
    }

    /// Asked just before a check would run.
    pub fn recall(&self, index: usize) -> Recall {
        let check = &self.plan.checks[index];
        let recall = match self.last.passed.get(&check.name).map(|passed| (passed, self.why_again(index, passed))) {
            Some((passed, None)) => {
                self.passed.borrow_mut().insert(check.name.clone(), passed.clone());
                return Recall::Passed { tests: passed.tests };
            }
            Some((_, why)) => Recall::Run(why),
            None => Recall::Run(None),
        };
        // If it fails or is killed, its earlier pass must be gone.
        drop(Self::store(self.project).update(|memory| memory.passed.remove(&check.name)));
        self.tools();
        self.forget_survey();
        recall
    }

    pub fn has_passed(&self, index: usize) -> bool {
        self.last
            .passed
            .get(&self.plan.checks[index].name)
            .is_some_and(|passed| self.why_again(index, passed).is_none())
    }

    fn why_again(&self, index: usize, passed: &Passed) -> Option<String> {
        let check = &self.plan.checks[index];
        let (was, is) = (&self.last.environment, environment());
        let named = |path: Option<&Path>| {
            path.map_or("a file was removed".into(), |path| format!("{} changed", path.display()))
        };
        if self.is_fresh {
            return Some("`--fresh` was given".into());
        } else if check.bindings.services().next().is_some()
            || check.needs.iter().flatten().any(|task| matches!(task, Task::Service(_)))
        {
            return Some("it uses a service".into());
        } else if passed.definition != self.definition(check) {
            return Some("its command changed".into());
        } else if let Some(name) = is.keys().chain(was.keys()).find(|name| was.get(*name) != is.get(*name)) {
            return Some(format!("${name} changed"));
        } else if passed.code != self.code(index, self.snapshot) {
            return Some(named(self.snapshot.newest_since(passed.at)));
        } else if self.last.tools != *self.tools() {
            return Some("a tool changed".into());
        }
        let survey = self.survey.borrow_mut().get_or_insert_with(|| self.survey(self.snapshot, true)).clone();
        let outputs_are_kept = self
            .last
            .outputs
            .as_ref()
            .map_or(survey.outputs.changed() < self.last_heartbeat, |it| *it == survey.outputs.digest());
        let changed = if !check.inputs.is_empty() {
            let ignored = survey.inputs.get(index);
            let is_an_input = |file: &fingerprint::File| self.inputs[index].is_match(file.path());
            // With a misspelt glob, nothing would ever run it again.
            if ignored.is_none_or(|sum| sum.newest.is_none()) && !self.snapshot.files().any(is_an_input) {
                return Some("its `inputs` match no file".into());
            }
            // Paths are walked on what a build wrote, so that must be there still.
            let lost_outputs = (check.builds && !outputs_are_kept).then_some(&survey.outputs);
            ignored.filter(|sum| sum.digest() != passed.ignored_inputs).or(lost_outputs)
        } else if survey.others.digest() != self.last.others {
            Some(&survey.others)
        } else {
            (!outputs_are_kept).then_some(&survey.outputs)
        };
        changed.map(|sum| {
            named(sum.newest.as_ref().filter(|(stamp, _)| stamp.changed >= passed.at).map(|(_, path)| &**path))
        })
    }

    fn definition(&self, check: &Check) -> String {
        // A check that asks git depends on more than the files.
        let repository = self
            .project
            .repository
            .as_ref()
            .filter(|_| check.run.as_str().split_whitespace().any(|word| word == "git"));
        let history = repository.map(|it| (it.head(), changed_at(&it.git_folder().join("index"))));
        let mut values: Vec<_> = check.bindings.env_names().into_iter().map(std::env::var_os).collect();
        // A variable is not incidental to a command that names it.
        let words = check.run.as_str().split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        values.extend(
            words.filter(|word| INCIDENTAL_PREFIXES.iter().any(|it| word.starts_with(it))).map(std::env::var_os),
        );
        let definition =
            format!("{} {} {history:?} {values:?}", self.project.root.display(), terms::check_terms(self.plan, check));
        sealed::private_hash(definition.as_bytes())
    }

    fn code(&self, index: usize, snapshot: &Snapshot) -> String {
        let inputs = &self.inputs[index];
        fingerprint::digest(snapshot.files().filter(|file| inputs.is_empty() || inputs.is_match(file.path())))
    }

    /// Version managers put one stub on PATH for every version, so the stacks' tools are asked too.
    fn tools(&self) -> &String {
        self.tools.get_or_init(|| {
            let stacks = self.plan.stacks.iter().filter(|stack| stack.recognises(&WorkTree(&self.project.root)));
            let ask = |script: &String| {
                process::tool("bash", ["-c", script])
                    .dir(&self.project.root)
                    .stdin_null()
                    .stderr_null()
                    .stdout_capture()
                    .unchecked()
                    .start()
            };
            let asked: Vec<_> =
                stacks.flat_map(|stack| &stack.versions).filter_map(|script| ask(script).ok()).collect();
            let mut all = survey::programs(self.project.top()).digest().into_bytes();
            for handle in asked {
                if let Ok(Some(output)) = handle.wait_timeout(VERSION_LIMIT) {
                    all.extend(&output.stdout);
                } else {
                    drop(handle.kill());
                    all.extend(self.started.to_le_bytes());
                }
            }
            sealed::private_hash(&all)
        })
    }

    fn survey(&self, snapshot: &Snapshot, includes_outputs: bool) -> Survey {
        let (top, left_out, output_folders, inputs) =
            (self.project.top(), &self.left_out, &self.output_folders, &self.inputs);
        Surveyor { top, snapshot, left_out, output_folders, inputs, includes_outputs }.survey()
    }

    pub fn forget_survey(&self) {
        self.survey.take();
    }

    /// Stored at once, so that a run that is killed later can resume after this check.
    pub fn remember(&self, index: usize, tests: Option<u64>) {
        let check = &self.plan.checks[index];
        let passed = Passed {
            definition: self.definition(check),
            code: self.code(index, self.snapshot),
            ignored_inputs: String::new(),
            tests,
            at: self.started,
        };
        self.passed.borrow_mut().insert(check.name.clone(), passed);
        self.forget_survey();
        self.heartbeat.borrow_mut().get_or_insert_with(|| beat(self.project.passing_file("alive")));
        // What cannot be stored is not reused.
        drop(self.save(self.snapshot, false));
    }

    /// Records the files as the run leaves them. `after` is `None` if the code changed under it.
    pub fn finish(&self, after: Option<&Snapshot>) -> Result<()> {
        let Some(after) = after else { return Self::store(self.project).write(&Memory::default()) };
        for (index, check) in self.plan.checks.iter().enumerate() {
            self.passed
                .borrow_mut()
                .entry(check.name.clone())
                .and_modify(|passed| passed.code = self.code(index, after));
        }
        if self.plan.checks.is_empty() { Ok(()) } else { self.save(after, true) }
    }

    fn save(&self, snapshot: &Snapshot, is_final: bool) -> Result<()> {
        let mut passed = self.passed.borrow().clone();
        if passed.is_empty() {
            return Self::store(self.project).write(&Memory::default());
        }
        let survey = self.survey(snapshot, is_final || self.inputs.iter().any(|globs| !globs.is_empty()));
        for (check, sum) in self.plan.checks.iter().zip(&survey.inputs) {
            passed.entry(check.name.clone()).and_modify(|passed| passed.ignored_inputs = sum.digest());
        }
        // An edit in the same tick of the file system's clock would go unseen.
        let newest =
            survey.others.newest.iter().chain(&survey.outputs.newest).map(|(stamp, _)| stamp.reliable_from()).max();
        std::thread::sleep(
            newest
                .filter(|_| is_final)
                .and_then(|it| it.duration_since(SystemTime::now()).ok())
                .unwrap_or_default()
                .min(Duration::from_secs(2)),
        );
        let (others, outputs) = (survey.others.digest(), is_final.then(|| survey.outputs.digest()));
        Self::store(self.project).write(&Memory {
            environment: environment(),
            tools: self.tools().clone(),
            others,
            outputs,
            passed,
        })
    }
}

/// Touches `path` until the sender is dropped. Outputs older than its last touch are as a killed run left them.
fn beat(path: PathBuf) -> Sender<()> {
    let (sender, stopped) = channel();
    std::thread::spawn(move || {
        while std::fs::write(&path, "alive").is_ok()
            && stopped.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout)
        {}
    });
    sender
}

//! Remembers passed checks, and says when one need not run again.
//!
//! The files are listed before and after each check, and when the run ends. That tells what each check wrote, and what
//! changed where it could not see it.

mod circumstances;
mod listing;
mod manifest;
mod path_dependencies;
mod rule;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use globset::GlobSet;
use serde::{Deserialize, Serialize};

use self::listing::{Entry, How, MAX_LINKED_FILES};
pub use self::manifest::digest_without_paths;
use self::path_dependencies::PathDependencies;
use self::rule::{Author, Reader, Turn};
use super::contract;
use super::fingerprint::{self, Snapshot};
use super::stamp::Stamp;
use crate::engine::Recall;
use crate::model::event::{Ending, Outcome, Subject, Task};
use crate::plan::Plan;
use crate::plan::project::{Project, STATE_FILE};
use crate::plan::verifier::Verifier;
use crate::trust::state::{State, StateFile};

const HEARTBEAT: Duration = Duration::from_millis(50);

#[derive(Default, Serialize, Deserialize)]
struct Memory {
    passes: BTreeMap<String, Pass>,
    /// Those that were running when this was stored, and so when its run was killed.
    running: Vec<String>,
    files: Vec<Entry>,
}

#[derive(Serialize, Deserialize)]
struct Pass {
    definition: String,
    /// The digest of the manifest, less its features and flows.
    manifest: String,
    environment: BTreeMap<String, String>,
    tools: String,
    /// The digest of the unignored files, or of those among its `inputs`.
    code: String,
    /// One of those that has been written to since.
    touched: Option<String>,
    /// Why it no longer stands.
    lost: Option<String>,
    tests: Option<u64>,
}

pub struct Reuse<'a> {
    project: &'a Project,
    plan: &'a Plan,
    snapshot: &'a Snapshot,
    left_out: Vec<PathBuf>,
    dependencies: PathDependencies<'a>,
    is_fresh: bool,
    inputs: Vec<GlobSet>,
    manifest_path: PathBuf,
    manifest_digest: String,
    /// By check: it reads the manifest, though it has no `inputs` to say so.
    reads_manifest: Vec<bool>,
    tools: OnceCell<String>,
    memory: RefCell<Memory>,
    turns: RefCell<Vec<Turn>>,
    /// When the last run was last alive, until the files have been listed in this one.
    last_heartbeat: Cell<Option<i64>>,
    /// Nothing has run since the files were listed.
    is_listed: Cell<bool>,
    /// Why the files cannot be listed.
    obstacle: OnceCell<String>,
    has_news: Cell<bool>,
    heartbeat: OnceCell<Sender<()>>,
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
        let left_out = reports.iter().chain([&state]).filter_map(|path| path.strip_prefix(project.top()).ok());

        Self {
            left_out: left_out.map(Path::to_owned).collect(),
            dependencies: PathDependencies::new(&plan.verifiers),
            inputs: plan.checks.iter().map(|check| contract::globs(&project.folder(), &check.inputs)).collect(),
            manifest_path: project.manifest_path().into(),
            manifest_digest: manifest::digest_without_paths(plan),
            reads_manifest: manifest::evident_readers(project, plan, snapshot),
            memory: RefCell::new(State::of(project).read_cache(StateFile::Passes)),
            turns: vec![Turn::ToCome; plan.checks.len()].into(),
            last_heartbeat: Some(Stamp::changed_at(&State::of(project).path(StateFile::Heartbeat))).into(),
            tools: OnceCell::new(),
            is_listed: false.into(),
            obstacle: OnceCell::new(),
            has_news: false.into(),
            heartbeat: OnceCell::new(),
            project,
            plan,
            snapshot,
            is_fresh,
        }
    }

    /// Asked just before a check would run.
    pub fn recall(&self, index: usize) -> Recall {
        let recall = self.decide(index);
        if let Recall::Passed { .. } = recall {
            self.turns.borrow_mut()[index] = Turn::Over;
            return recall;
        }
        let check = &self.plan.checks[index];
        // It stands only once the check has ended well, and whatever changes meanwhile counts against it.
        let pass = Pass {
            definition: circumstances::definition(self.project, self.plan, check),
            manifest: self.manifest_digest.clone(),
            environment: circumstances::environment(),
            tools: self.tools().clone(),
            code: self.code(index, self.snapshot),
            touched: None,
            lost: None,
            tests: None,
        };
        self.memory.borrow_mut().passes.insert(check.name.clone(), pass);
        self.memory.borrow_mut().running.push(check.name.clone());
        self.turns.borrow_mut()[index] = Turn::Running;
        self.is_listed.set(false);
        self.heartbeat.get_or_init(|| beat(State::of(self.project).path(StateFile::Heartbeat)));
        if self.save().is_err() {
            // If it fails or is killed, its earlier pass must be gone.
            drop(std::fs::remove_file(State::of(self.project).path(StateFile::Passes)));
        }
        recall
    }

    pub fn has_passed(&self, index: usize) -> bool {
        matches!(self.decide(index), Recall::Passed { .. })
    }

    fn decide(&self, index: usize) -> Recall {
        self.look_at_files();
        match self.memory.borrow().passes.get(&self.plan.checks[index].name) {
            Some(pass) => {
                self.why_again(index, pass).map_or(Recall::Passed { tests: pass.tests }, |why| Recall::Run(Some(why)))
            }
            None => Recall::Run(None),
        }
    }

    fn why_again(&self, index: usize, pass: &Pass) -> Option<String> {
        let check = &self.plan.checks[index];
        let environment = circumstances::environment();
        let mut names = environment.keys().chain(pass.environment.keys());
        let has_input = || self.memory.borrow().files.iter().any(|file| self.inputs[index].is_match(file.path()));
        if self.is_fresh {
            Some("`--fresh` was given".into())
        } else if let Some(why) =
            circumstances::always_runs(self.plan, index).or(self.obstacle.get().map(String::as_str))
        {
            Some(why.into())
        } else if pass.definition != circumstances::definition(self.project, self.plan, check) {
            Some("its command changed".into())
        } else if check.inputs.is_empty() && pass.manifest != self.manifest_digest {
            Some(format!("{} changed outside its features and flows", self.project.manifest))
        } else if let Some(name) = names.find(|name| pass.environment.get(*name) != environment.get(*name)) {
            Some(format!("${name} changed"))
        } else if pass.code != self.code(index, self.snapshot) {
            Some(pass.touched.as_ref().or(pass.lost.as_ref()).map_or("the code changed".into(), String::clone))
        } else if pass.lost.is_some() {
            pass.lost.clone()
        } else if pass.tools != *self.tools() {
            Some("a tool changed".into())
        } else if !check.inputs.is_empty() && !has_input() {
            // With a misspelt glob, nothing would ever run it again.
            Some("its `inputs` match no file".into())
        } else {
            None
        }
    }

    fn reads(&self, index: usize, path: &Path) -> bool {
        if self.inputs[index].is_empty() {
            return self.reads_manifest[index] || path != self.manifest_path;
        }
        // `inputs` cannot name a dependency outside the repository, and so cannot leave one out.
        path.is_absolute() || self.inputs[index].is_match(path)
    }

    fn code(&self, index: usize, snapshot: &Snapshot) -> String {
        fingerprint::digest(snapshot.files().filter(|file| self.reads(index, file.path())))
    }

    fn tools(&self) -> &String {
        self.tools.get_or_init(|| circumstances::tools(self.project, self.plan))
    }

    /// A pass is stored at once, so that a run that is killed later can resume after that check.
    pub fn note_ending(&self, subject: Subject, ending: &Ending) {
        match subject {
            Subject::Task(Task::Check(index)) if self.turns.borrow()[index] == Turn::Running => {
                self.is_listed.set(false);
                self.look_at_files();
                self.turns.borrow_mut()[index] = Turn::Over;
                self.memory.borrow_mut().end(&self.plan.checks[index].name, ending);
                // What cannot be stored is not reused.
                drop(self.save());
            }
            Subject::Task(Task::Check(_)) => {}
            _ => self.is_listed.set(false),
        }
    }

    /// `after` is the code as the run leaves it.
    pub fn finish(&self, after: &Snapshot) -> Result<()> {
        if self.plan.checks.is_empty() {
            return Ok(());
        }
        self.is_listed.set(false);
        self.look_at_files();
        // A check may have seen either version, so going back to the first does not bring its pass back.
        for (index, check) in self.plan.checks.iter().enumerate() {
            if self.code(index, after) != self.code(index, self.snapshot)
                && let Some(pass) = self.memory.borrow_mut().passes.get_mut(&check.name)
            {
                pass.lost.get_or_insert_with(|| "the code changed during the run".into());
            }
        }
        if self.has_news.get() { self.save() } else { Ok(()) }
    }

    fn save(&self) -> Result<()> {
        self.has_news.set(false);
        State::of(self.project).write_cache(StateFile::Passes, &*self.memory.borrow())
    }

    /// Lists the files, and holds each that has changed since the last listing against the passes.
    fn look_at_files(&self) {
        let is_running = self.turns.borrow().contains(&Turn::Running);
        if (self.is_listed.replace(true) && !is_running) || self.obstacle.get().is_some() {
            return;
        }
        let memory = &mut *self.memory.borrow_mut();
        let last_heartbeat = self.last_heartbeat.take();
        let authors = memory.running.clone();
        if last_heartbeat.is_some() {
            let is_planned = |name: &String| self.plan.checks.iter().any(|check| check.name == *name);
            memory.passes.retain(|name, _| is_planned(name) && !authors.contains(name));
            memory.running.clear();
        }
        let mut files = match listing::list(self.project.top(), &self.left_out, &self.dependencies) {
            Ok(files) => files,
            Err(link) => {
                self.obstacle.get_or_init(|| format!("{} leads to over {MAX_LINKED_FILES} files", link.display()));
                memory.files.clear();
                memory.passes.values_mut().for_each(|pass| pass.lost = self.obstacle.get().cloned());
                return;
            }
        };
        let folders = OnceCell::new();
        let mut reliable_from = SystemTime::UNIX_EPOCH;
        listing::compare(std::mem::take(&mut memory.files), &mut files, |file, how| {
            // A run that was killed was at work until its last heartbeat.
            let is_between_runs = last_heartbeat
                .is_some_and(|beat| authors.is_empty() || how == How::Removed || file.stamp.changed > beat);
            let by = match &authors[..] {
                _ if is_between_runs => Author::Outsider,
                [] => Author::Bystander,
                _ if authors.iter().any(|name| file.writers.contains(name)) => Author::Writer,
                _ => Author::Unknown,
            };
            if !memory.passes.is_empty() {
                let [caches, outputs] =
                    folders.get_or_init(|| [self.folders(|it| &it.caches), self.folders(|it| &it.outputs)]);
                let change = rule::Change {
                    how,
                    by,
                    is_code: self.snapshot.find(file.path()).is_some(),
                    is_in_a_cache: caches.is_match(file.path()),
                    is_in_outputs: outputs.is_match(file.path()),
                };
                self.hold_against(&mut memory.passes, file, change, last_heartbeat.is_some());
            }
            match by {
                Author::Outsider | Author::Bystander => file.writers.clear(),
                Author::Writer | Author::Unknown => {
                    let new: Vec<_> = authors.iter().filter(|name| !file.writers.contains(name)).cloned().collect();
                    file.writers.extend(new);
                }
            }
            reliable_from = reliable_from.max(file.stamp.reliable_from());
            self.has_news.set(true);
        });
        memory.files = files;
        // An edit in the same tick of the file system's clock would go unseen.
        let wait = reliable_from.duration_since(SystemTime::now()).unwrap_or_default();
        std::thread::sleep(wait.min(Duration::from_secs(2)));
    }

    fn hold_against(
        &self,
        passes: &mut BTreeMap<String, Pass>,
        file: &Entry,
        change: rule::Change,
        is_first_look: bool,
    ) {
        for (index, check) in self.plan.checks.iter().enumerate() {
            let Some(pass) = passes.get_mut(&check.name) else { continue };
            let was_killed_after_it = is_first_look && change.by != Author::Outsider;
            let reader = Reader {
                turn: if was_killed_after_it { Turn::Over } else { self.turns.borrow()[index] },
                reads_it: self.reads(index, file.path()),
                wrote_it: file.writers.contains(&check.name),
                builds: check.builds,
            };
            let describe = || {
                let how = if change.how == How::Removed { "was removed" } else { "changed" };
                let when = if change.by == Author::Bystander { " during the run" } else { "" };
                format!("{} {how}{when}", file.path().display())
            };
            if rule::takes_pass_away(change, reader) {
                pass.lost.get_or_insert_with(describe);
            } else if change.is_code && reader.reads_it && change.by == Author::Outsider {
                pass.touched = Some(describe());
            }
        }
    }

    /// All that is in these folders of any stack, wherever they are.
    fn folders(&self, names: fn(&Verifier) -> &Vec<String>) -> GlobSet {
        contract::exact_globs(
            self.plan.verifiers.iter().flat_map(|verifier| names(verifier)).map(|name| format!("**/{name}/**")),
        )
    }
}

impl Memory {
    fn end(&mut self, check: &str, ending: &Ending) {
        self.running.retain(|name| name != check);
        match (&ending.outcome, self.passes.get_mut(check)) {
            (Outcome::Passed, Some(pass)) => pass.tests = ending.details.tests,
            _ => drop(self.passes.remove(check)),
        }
    }
}

/// Touches `path` until the sender is dropped.
fn beat(path: PathBuf) -> Sender<()> {
    let (sender, stopped) = channel();
    std::thread::spawn(move || {
        while std::fs::write(&path, "alive").is_ok()
            && stopped.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout)
        {}
    });
    sender
}

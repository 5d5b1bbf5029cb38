//! A scratch project, and assertions on what `verify` says about it.

use std::fmt;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const VERIFY: &str = env!("CARGO_BIN_EXE_verify");

/// A command-line feature that passes while `NAME.txt` holds the word `works`.
pub fn feature(name: &str, extra: &str) -> String {
    path(name, extra, &format!(r#"[{{ run = "cat {name}.txt", stdout = "works" }}]"#))
}

pub fn path(name: &str, extra: &str, steps: &str) -> String {
    format!("[[feature]]\nid = \"{name}\"\n{extra}\nsteps = {steps}\n")
}

pub fn eventually(what: &str, holds: impl Fn() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < Duration::from_mins(1), "never happened: {what}");
        std::thread::sleep(Duration::from_millis(10));
    }
}

pub fn is_alive(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    state.trim_ascii().first().is_some_and(|state| *state != b'Z')
}

/// A git repository with a space in its path.
pub struct Project {
    pub root: PathBuf,
    /// `$OUTSIDE`, for marks that must not change the project's files.
    pub outside: PathBuf,
    env: Vec<(String, String)>,
    _folder: TempDir,
}

impl Project {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let [root, outside] = ["my project", "outside"].map(|name| folder.path().canonicalize().unwrap().join(name));
        for made in [&root, &outside] {
            std::fs::create_dir(made).unwrap();
        }
        let project = Self { root, outside, env: vec![], _folder: folder };
        project.git(&["init", "-q", "-b", "main"]);
        project.git(&["config", "user.name", "dev"]);
        project.git(&["config", "user.email", "dev@example.com"]);
        project.write(".gitignore", "*.ignored\n.env\nnode_modules/\ntarget/\n__pycache__/\n");
        project
    }

    pub fn with_manifest(manifest: &str) -> Self {
        let project = Self::new();
        project.write("features.toml", manifest);
        project
    }

    /// Sets a variable for every later command.
    pub fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.into(), value.into()));
        self
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let file = self.root.join(name);
        std::fs::create_dir_all(file.parent().unwrap()).unwrap();
        std::fs::write(file, content).unwrap();
        self
    }

    /// Makes these `feature`s pass.
    pub fn working(&self, names: &str) -> &Self {
        names.split_whitespace().fold(self, |project, name| project.write(&format!("{name}.txt"), "works\n"))
    }

    pub fn read(&self, name: &str) -> String {
        std::fs::read_to_string(self.root.join(name)).unwrap()
    }

    /// What commands have written to `$OUTSIDE/NAME`.
    pub fn mark(&self, name: &str) -> String {
        std::fs::read_to_string(self.outside.join(name)).unwrap_or_default()
    }

    pub fn count(&self, mark: &str) -> usize {
        self.mark(mark).lines().count()
    }

    /// As on a developer's machine, whatever runs the tests.
    pub fn command(&self, program: &str, arguments: &[&str]) -> Command {
        let mut command = Command::new(program);
        let is_foreign = |name: &str| {
            let is_ours = name.starts_with("VERIFY_") && !name.ends_with("_PATH");
            is_ours
                || name == "CI"
                || ["CI_", "GITHUB_", "GITLAB_", "GIT_", "CLAUDE", "CARGO_TARGET"].iter().any(|it| name.starts_with(it))
        };
        for (name, _) in std::env::vars_os().filter(|(name, _)| is_foreign(&name.to_string_lossy())) {
            command.env_remove(name);
        }
        let search_path =
            format!("{}:{}", Path::new(VERIFY).parent().unwrap().display(), std::env::var("PATH").unwrap());
        command.args(arguments).current_dir(&self.root).env("OUTSIDE", &self.outside).env("PATH", search_path);
        command
            .env("XDG_STATE_HOME", self.outside.join("state"))
            // No test may reach the real download hosts.
            .env("VERIFY_DOWNLOAD_URL", "none")
            .env("GIT_CONFIG_GLOBAL", "/dev/null")
            .envs(self.env.iter().cloned());
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Run::of(&mut self.command("git", arguments), "").exits(0).stdout.trim().to_owned()
    }

    #[track_caller]
    pub fn sh(&self, script: &str) -> &Self {
        Run::of(&mut self.command("bash", &["-ec", script]), "").exits(0);
        self
    }

    pub fn commit(&self) -> String {
        self.sh("git add -A; git commit -q --allow-empty -m work").git(&["rev-parse", "HEAD"])
    }

    /// Adds the submodule `lib`, on no branch, with `old.txt` in it.
    pub fn with_submodule(&self) -> &Self {
        self.sh("git init -q $OUTSIDE/lib; echo works > $OUTSIDE/lib/old.txt; git -C $OUTSIDE/lib add -A
            git -C $OUTSIDE/lib -c user.name=up -c user.email=up@example.com commit -qm first
            git -c protocol.file.allow=always submodule -q add $OUTSIDE/lib; git -C lib switch -q --detach")
    }

    pub fn start(&self, arguments: &[&str]) -> Child {
        self.command(VERIFY, arguments).spawn().unwrap()
    }

    pub fn verify(&self, arguments: &[&str]) -> Run {
        Run::of(&mut self.command(VERIFY, arguments), "")
    }

    /// A run with `--json`, whose report must agree with itself and with the exit code.
    #[track_caller]
    pub fn gate(&self, arguments: &[&str]) -> Run {
        let run = self.verify(&[&["--json"], arguments].concat());
        let report = run.json();
        assert_eq!(report["exit_code"], run.code, "{run}");
        for feature in report["features"].as_array().unwrap() {
            let has_evidence = feature["evidence"].as_str().is_some_and(|evidence| evidence.starts_with("E2E:"));
            assert_eq!(feature["status"] == "passed", has_evidence, "{run}");
            assert!(has_evidence || report["verdict"] != "done", "{run}");
        }
        run
    }
}

/// A command that has ended.
pub struct Run {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command.spawn().unwrap();
        drop(child.stdin.take().unwrap().write_all(stdin.as_bytes()));
        Self::wait(child)
    }

    pub fn wait(child: Child) -> Self {
        let output = child.wait_with_output().unwrap();
        let [stdout, stderr] = [output.stdout, output.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        Self { code: output.status.code().unwrap_or(-1), stdout, stderr }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, code, "{self}");
        self
    }

    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stdout.contains(words) || self.stderr.contains(words), "wanted {words:?} in {self}");
        self
    }

    #[track_caller]
    pub fn never_says(self, words: &str) -> Self {
        assert!(!self.stdout.contains(words) && !self.stderr.contains(words), "did not want {words:?} in {self}");
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|_| panic!("no JSON in {self}"))
    }

    #[track_caller]
    pub fn feature(&self, id: &str) -> Value {
        self.entry("features", "id", id)
    }

    #[track_caller]
    pub fn check(&self, name: &str) -> Value {
        self.entry("checks", "name", name)
    }

    #[track_caller]
    pub fn entry(&self, list: &str, key: &str, name: &str) -> Value {
        let found = self.json()[list].as_array().unwrap().iter().find(|entry| entry[key] == name).cloned();
        found.unwrap_or_else(|| panic!("no {name} among the {list} of {self}"))
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "exit {}\n{:.6000}\n{:.3000}", self.code, self.stdout, self.stderr)
    }
}

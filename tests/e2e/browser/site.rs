//! Many pages and paths in one manifest, so that one start of a browser serves them all.

use std::fmt::Write;
use std::sync::{Mutex, PoisonError};

use crate::harness::{Project, Run};

#[derive(Clone, Copy, PartialEq)]
pub enum Engine {
    DevTools,
    Bidi,
    Firefox,
}

pub const SERVICE: &str = "[service.web]\nrun = 'node server.mjs'\nenv = { DATA = '{{tmp}}' }\n";

pub struct Site {
    pub engine: Engine,
    pub project: Project,
    pub is_parallel: bool,
    pub timeout: &'static str,
    pages: usize,
    features: String,
    /// Keys for the next path's feature.
    keys: &'static str,
    promises: Vec<Promise>,
}

struct Promise {
    id: &'static str,
    /// What the failure must say, if there must be one.
    says: Option<&'static str>,
    step: Option<usize>,
}

/// Browsers that start side by side on a small machine starve each other until their pages count as frozen.
pub fn alone<T>(run: impl FnOnce() -> T) -> T {
    static TURN: Mutex<()> = Mutex::new(());
    let _turn = TURN.lock().unwrap_or_else(PoisonError::into_inner);
    run()
}

fn lines(steps: &str) -> Vec<String> {
    steps.lines().map(str::trim).filter(|line| !line.is_empty()).map(str::to_owned).collect()
}

impl Site {
    pub fn new(engine: Engine) -> Self {
        let project = Project::new().env("VERIFY_TRANSPORT", if engine == Engine::Bidi { "bidi" } else { "" });
        project.write("server.mjs", include_str!("server.mjs"));
        Self {
            engine,
            project,
            is_parallel: true,
            timeout: "15s",
            pages: 0,
            features: String::new(),
            keys: "",
            promises: vec![],
        }
    }

    /// The page that the paths after this open first.
    pub fn page(&mut self, html: &str) -> &mut Self {
        self.pages += 1;
        self.file(&format!("page-{}.html", self.pages), &format!("<!doctype html>{html}"))
    }

    pub fn file(&mut self, name: &str, content: &str) -> &mut Self {
        self.project.write(name, content);
        self
    }

    pub fn with(&mut self, keys: &'static str) -> &mut Self {
        self.keys = keys;
        self
    }

    /// `steps` has a step on each line, without its braces.
    pub fn passes(&mut self, id: &'static str, steps: &str) -> &mut Self {
        self.add(&lines(steps), Promise { id, says: None, step: None })
    }

    /// The last step must fail, and is not given long to do so.
    pub fn fails(&mut self, id: &'static str, steps: &str, says: &'static str) -> &mut Self {
        let mut steps = lines(steps);
        steps.last_mut().unwrap().push_str(", timeout = '200ms'");
        let step = Some(steps.len() + 1);
        // A path must end in an assertion.
        steps.push("see = 'Unreached', timeout = '1ms'".into());
        self.add(&steps, Promise { id, says: Some(says), step })
    }

    /// The assertion on line `line` of `steps` must pass, and fail the path later.
    pub fn lapses(&mut self, id: &'static str, steps: &str, line: usize, says: &'static str) -> &mut Self {
        let mut steps = lines(steps);
        steps[line - 1].push_str(", timeout = '2s'");
        self.add(&steps, Promise { id, says: Some(says), step: Some(line + 1) })
    }

    /// The path must fail, at whichever step the browser has got to when the news comes.
    pub fn faults(&mut self, id: &'static str, steps: &str, says: &'static str) -> &mut Self {
        self.add(&lines(steps), Promise { id, says: Some(says), step: None })
    }

    fn add(&mut self, steps: &[String], promise: Promise) -> &mut Self {
        let id = promise.id;
        let keys = std::mem::take(&mut self.keys);
        let page = self.pages;
        let steps = steps.join(" },\n{ ").replace("$PAGE", &format!("/page-{page}.html"));
        let steps = format!("[{{ open = '/page-{page}.html' }},\n{{ {steps} }}]");
        writeln!(self.features, "[[feature]]\nid = '{id}'\n{keys}\nsteps = {steps}").unwrap();
        self.promises.push(promise);
        self
    }

    pub fn walk(&self, arguments: &[&str]) -> Run {
        let browser = if self.engine == Engine::Firefox { "firefox" } else { "chromium" };
        let settings = format!(
            "[settings]\nbrowser = '{browser}'\ntimeout = '{}'\nparallel = {}\n",
            self.timeout, self.is_parallel
        );
        self.project.write("features.toml", format!("{settings}{SERVICE}{}", self.features));
        // Each of Firefox's takes a browser of its own.
        let jobs = if self.engine == Engine::Firefox { "2" } else { "4" };
        alone(|| self.project.gate(&[&["--jobs", jobs], arguments].concat()))
    }

    /// Walks every path, and lists all that ended otherwise than promised.
    pub fn judge(&self, arguments: &[&str]) -> Run {
        let run = self.walk(arguments);
        assert_ne!(run.code, 2, "{run}");
        let broken: Vec<_> = self.promises.iter().filter_map(|promise| promise.breach(&run)).collect();
        assert!(broken.is_empty(), "\n{}", broken.join("\n\n"));
        run.exits(self.promises.iter().any(|promise| promise.says.is_some()).into())
    }
}

impl Promise {
    fn breach(&self, run: &Run) -> Option<String> {
        let Self { id, says, step } = *self;
        let feature = run.feature(id);
        let status = &feature["status"];
        let failure = &feature["failure"];
        let message = failure["message"].as_str().unwrap_or_default();
        let is_kept = match says {
            None => status == "passed",
            Some(words) => message.contains(words) && step.is_none_or(|step| failure["step"] == step),
        };
        let promised = says.map_or("pass".into(), |words| format!("fail with {words:?}"));
        let step = &failure["step"];
        let source = &failure["source"];
        let console = &failure["console"];
        (!is_kept)
            .then(|| format!("`{id}` should {promised}; it is {status} at step {step} {source}\n{message}\n{console}"))
    }
}

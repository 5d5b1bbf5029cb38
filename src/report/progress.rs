//! Progress on stderr: a live line on a terminal, and plain lines elsewhere.

use std::cell::{Cell, RefCell};
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::event::{Event, Outcome, Subject};
use crate::gate::Observer;
use crate::plan::{Plan, Task};
use crate::text;

/// After this many plain lines, there is one every `QUIET_TIME`.
const PLAIN_LINES: usize = 20;
const QUIET_TIME: Duration = Duration::from_secs(10);

pub struct Progress {
    spinner: Option<ProgressBar>,
    running: RefCell<Vec<Subject>>,
    paths: Cell<usize>,
    paths_started: Cell<usize>,
    failures: Cell<usize>,
    lines: Cell<usize>,
    last_line: Cell<Instant>,
}

impl Progress {
    pub fn new() -> Self {
        let is_live = std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let spinner = is_live.then(|| {
            let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let spinner = ProgressBar::new_spinner().with_style(style).with_finish(indicatif::ProgressFinish::AndClear);
            spinner.enable_steady_tick(Duration::from_millis(100));
            spinner
        });
        let last_line = Instant::now().into();
        Self {
            spinner,
            running: RefCell::default(),
            paths: 0.into(),
            paths_started: 0.into(),
            failures: 0.into(),
            lines: 0.into(),
            last_line,
        }
    }

    fn name(plan: &Plan, subject: Subject) -> String {
        match subject {
            Subject::Task(task @ Task::Check(_)) => format!("running check {}", plan.name_of(task)),
            Subject::Task(task @ Task::Service(_)) => format!("starting service {}", plan.name_of(task)),
            Subject::Feature(feature) => format!("walking {}", plan.features[feature].id),
        }
    }
}

impl Observer for Progress {
    fn begin(&self, paths: usize) {
        self.paths.set(paths);
        self.running.take();
        self.paths_started.set(0);
        self.failures.set(0);
    }

    fn note(&self, note: &str) {
        let write = || drop(writeln!(std::io::stderr(), "{}", text::clean(note)));
        self.spinner.as_ref().map_or_else(write, |spinner| spinner.suspend(write));
    }

    fn event(&self, plan: &Plan, event: &Event) {
        let mut running = self.running.borrow_mut();
        match event {
            Event::Started(subject) => {
                running.push(*subject);
                self.paths_started.update(|paths| paths + usize::from(matches!(subject, Subject::Feature(_))));
            }
            Event::Ended(subject, ending) => {
                running.retain(|other| other != subject);
                self.failures.update(|failures| failures + usize::from(matches!(ending.outcome, Outcome::Failed(_))));
            }
            Event::Waiting(why) => self.note(why),
            Event::Note(_) => {}
        }
        let tally = || {
            let paths =
                (self.paths_started.get() > 0).then(|| format!(" ({}/{})", self.paths_started.get(), self.paths.get()));
            let failures = (self.failures.get() > 0).then(|| format!(", {} failed so far", self.failures.get()));
            paths.into_iter().chain(failures).collect::<String>()
        };
        match (&self.spinner, event) {
            (Some(spinner), _) => {
                spinner.set_message(
                    running.iter().map(|subject| Self::name(plan, *subject)).collect::<Vec<_>>().join(", ") + &tally(),
                );
            }
            (None, Event::Started(subject))
                if self.lines.get() < PLAIN_LINES || self.last_line.get().elapsed() > QUIET_TIME =>
            {
                self.lines.update(|lines| lines + 1);
                self.last_line.set(Instant::now());
                self.note(&(Self::name(plan, *subject) + &tally()));
            }
            _ => {}
        }
    }
}

//! Progress on stderr: a live line on a terminal, plain lines elsewhere, and the log in place of both under `-v`.

use std::cell::RefCell;
use std::io::{IsTerminal, Write};
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{log, wording};
use crate::engine::Observer;
use crate::model::event::{Event, Subject, Task};
use crate::plan::Plan;
use crate::sys::text;

/// After this many plain lines, there is one every `QUIET_TIME`.
const PLAIN_LINES: usize = 20;
const QUIET_TIME: Duration = Duration::from_secs(10);

pub struct Progress {
    display: Display,
    run: RefCell<Run>,
}

enum Display {
    Live(ProgressBar),
    Plain(RefCell<Vec<Instant>>),
    Log,
}

#[derive(Default)]
struct Run {
    /// Each with the number of steps that it has taken.
    running: IndexMap<Subject, usize>,
    paths: usize,
    paths_started: usize,
    failures: usize,
}

impl Progress {
    pub fn new() -> Self {
        let is_live = std::io::stderr().is_terminal() && std::env::var_os("TERM").is_some_and(|term| term != "dumb");
        let display = if tracing::enabled!(tracing::Level::INFO) {
            Display::Log
        } else if is_live {
            Display::Live(spinner())
        } else {
            Display::Plain(RefCell::default())
        };
        Self { display, run: RefCell::default() }
    }
}

fn spinner() -> ProgressBar {
    let style = ProgressStyle::with_template("{spinner} {elapsed:>3} {wide_msg}");
    let style = style.unwrap_or_else(|_| ProgressStyle::default_spinner());
    let spinner = ProgressBar::new_spinner().with_style(style).with_finish(ProgressFinish::AndClear);
    spinner.enable_steady_tick(Duration::from_millis(100));
    spinner
}

impl Observer for Progress {
    fn begin(&self, paths: usize) {
        self.run.replace(Run { paths, ..Run::default() });
    }

    fn note(&self, note: &str) {
        let write = || drop(writeln!(std::io::stderr(), "{}", text::clean(note)));
        match &self.display {
            Display::Live(spinner) => spinner.suspend(write),
            _ => write(),
        }
    }

    fn event(&self, plan: &Plan, event: &Event) {
        if let Event::ListensElsewhere { .. } = event {
            news_of_tasks(plan, event).inspect(|news| self.note(news));
        }
        let mut run = self.run.borrow_mut();
        run.follow(event);
        let begun = match event {
            Event::Started(subject) => Some(doing(plan, *subject, 0) + &run.tally()),
            Event::Challenging { feature, kind, step } => {
                Some(format!("challenging {}: {} at step {step}", plan.features[*feature].id, kind.name()))
            }
            _ => None,
        };
        match (&self.display, begun) {
            (Display::Log, _) => log::event(plan, event),
            (Display::Live(spinner), Some(begun)) if run.running.is_empty() => spinner.set_message(begun),
            (Display::Live(spinner), _) => {
                let running: Vec<_> =
                    run.running.iter().map(|(subject, steps)| doing(plan, *subject, *steps)).collect();
                spinner.set_message(running.join(", ") + &run.tally());
            }
            (Display::Plain(printed), Some(begun)) => {
                let mut printed = printed.borrow_mut();
                if printed.len() < PLAIN_LINES || printed.last().is_some_and(|last| last.elapsed() > QUIET_TIME) {
                    printed.push(Instant::now());
                    self.note(&begun);
                }
            }
            (Display::Plain(_), None) => {}
        }
    }
}

impl Run {
    fn follow(&mut self, event: &Event) {
        match event {
            Event::Started(subject) => {
                self.running.insert(*subject, 0);
                self.paths_started += usize::from(matches!(subject, Subject::Feature(_)));
            }
            Event::Step { feature, trace } => drop(self.running.insert(Subject::Feature(*feature), trace.number)),
            Event::Ended(subject, _) => drop(self.running.shift_remove(subject)),
            Event::Challenging { .. } | Event::ListensElsewhere { .. } => {}
        }
        self.failures += usize::from(event.is_failure());
    }

    fn tally(&self) -> String {
        let paths = (self.paths_started > 0).then(|| format!(" ({}/{})", self.paths_started, self.paths));
        let failures = (self.failures > 0).then(|| format!(", {} failed so far", self.failures));
        paths.into_iter().chain(failures).collect()
    }
}

/// What someone who waits for the checks and services is told.
pub fn news_of_tasks(plan: &Plan, event: &Event) -> Option<String> {
    match *event {
        Event::Started(subject @ Subject::Task(_)) => Some(doing(plan, subject, 0)),
        Event::ListensElsewhere { service, port } => {
            Some(format!("service `{}` is not ready: {}", plan.services[service].name(), wording::use_the_port(port)))
        }
        _ => None,
    }
}

fn doing(plan: &Plan, subject: Subject, steps_taken: usize) -> String {
    match subject {
        Subject::Task(task @ Task::Check(_)) => format!("running check {}", plan.name_of(task)),
        Subject::Task(task @ Task::Service(_)) => format!("starting service {}", plan.name_of(task)),
        Subject::Feature(feature) => {
            let feature = &plan.features[feature];
            let is_under_way = (1..feature.steps.len()).contains(&steps_taken);
            let step = if is_under_way { format!(" at step {}", steps_taken + 1) } else { String::new() };
            format!("walking {}{step}", feature.id)
        }
    }
}

//! Takes the steps of a program on a terminal.

mod emulator;
mod program;
mod screen;
mod settle;

use std::time::{Duration, Instant};

use anyhow::Context;
use serde_json::Value;
use tokio::time::{sleep, timeout};

use self::program::{Look, Program};
use self::screen::{Match, Screen};
use self::settle::{BEFORE_INPUT, BEFORE_JUDGING, Calm};
use super::StepContext;
use super::values::Surroundings;
use crate::model::failure::{Failure, InputFailure, RunError, ScreenProblem, TerminalFailure};
use crate::model::terminal_keys;
use crate::model::terminal_step::{Sight, TerminalStep};
use crate::model::text::Wanted;
use crate::sys::process::terminal::Size;
use crate::sys::process::{Command, Exit};

const LOOK_INTERVAL: Duration = Duration::from_millis(15);
/// Keys that arrive together are taken for a paste.
const KEY_INTERVAL: Duration = Duration::from_millis(4);
const ECHO_LIMIT: Duration = Duration::from_millis(500);
/// A shell reports an end by a signal as this and the signal's number.
const SIGNALLED: i32 = 128;

pub struct Terminal {
    program: Program,
    /// The feature's `never`.
    never: Vec<Wanted>,
    input_at: Instant,
    before_input: Screen,
    /// It has had some since the path last left it.
    has_new_input: bool,
    has_drawn: bool,
    /// An `exited` step has had its say.
    is_exit_judged: bool,
    /// The absences since the last input, each with its step. They have to last.
    absences: Vec<(usize, Wanted)>,
}

/// `outer`, with what a terminal tells its programs.
pub fn surroundings(mut outer: Surroundings, size: Size) -> Surroundings {
    let mut own = vec![
        ("TERM", "xterm-256color".to_owned()),
        ("COLUMNS", size.columns.to_string()),
        ("LINES", size.rows.to_string()),
        // Curses would wait a second to see whether Escape begins another key.
        ("ESCDELAY", "25".to_owned()),
    ];
    if ["LC_ALL", "LC_CTYPE", "LANG"].iter().all(|name| std::env::var_os(name).is_none_or(|value| value.is_empty())) {
        own.push(("LANG", if cfg!(target_os = "macos") { "en_US.UTF-8" } else { "C.UTF-8" }.to_owned()));
    }
    outer.env.splice(..0, own.into_iter().map(|(name, value)| (name.to_owned(), value)));
    outer
}

impl Terminal {
    pub fn start(command: Command, size: Size, never: Vec<Wanted>) -> anyhow::Result<Self> {
        let program = Program::start(command, size)?;
        Ok(Self {
            program,
            never,
            input_at: Instant::now(),
            before_input: Screen::default(),
            has_new_input: false,
            has_drawn: false,
            is_exit_judged: false,
            absences: vec![],
        })
    }

    /// Returns the values to save.
    pub async fn take(&mut self, step: &TerminalStep, context: &StepContext<'_>) -> Result<Vec<Value>, RunError> {
        let values = context.values;
        let limit = context.limit();
        match step {
            // Keys that come before it is ready may be thrown away. One that never draws may still be reading.
            TerminalStep::Start { .. } => {
                self.wait(limit, |look| look.exit.is_some() || !look.screen.is_blank()).await?;
            }
            TerminalStep::Type(text) => {
                let keys = values.string(text)?.chars().map(terminal_keys::typing).collect();
                self.prepare_for_input().await?;
                self.send(keys, limit).await?;
            }
            TerminalStep::Press(chord) => {
                self.prepare_for_input().await?;
                let key = terminal_keys::press(&values.string(chord)?, self.program.emulator().cursor_keys());
                self.send(vec![key.map_err(|why| InputFailure::BadKeys { why })?], limit).await?;
            }
            TerminalStep::See(sight) => return Ok(self.see(sight, values.wanted(&sight.text)?, limit).await?),
            TerminalStep::NotSee(text) => self.not_see(values.wanted(text)?, context.number, limit).await?,
            TerminalStep::Exited(expected) => self.exited(*expected, limit).await?,
        }
        Ok(vec![])
    }

    /// Before the path turns to something else, which may well change the screen.
    pub async fn leave(&mut self) -> Result<(), Failure> {
        if !std::mem::take(&mut self.has_new_input) && self.absences.is_empty() {
            return Ok(());
        }
        let look = self.settle(BEFORE_JUDGING).await?;
        self.confirm_absences(&look)
    }

    /// At the path's end, or before another program takes its place.
    pub async fn finish(&mut self) -> Result<(), Failure> {
        let look = self.settle(BEFORE_JUDGING).await?;
        self.confirm_absences(&look)?;
        let is_expected = std::mem::replace(&mut self.is_exit_judged, look.exit.is_some());
        match &look.exit {
            Some(exit) if *exit != Exit::Code(0) && !is_expected => Err(fail(ScreenProblem::Over(exit.clone()), &look)),
            _ => Ok(()),
        }
    }

    pub fn show(&self) -> String {
        self.program.look().screen.lines().join("\n")
    }

    pub async fn close(self) {
        self.program.stop().await;
    }

    async fn prepare_for_input(&mut self) -> Result<(), Failure> {
        let look = self.settle(if self.absences.is_empty() { BEFORE_INPUT } else { BEFORE_JUDGING }).await?;
        self.confirm_absences(&look)?;
        self.has_new_input = true;
        if let Some(exit) = &look.exit {
            return Err(fail(ScreenProblem::Over(exit.clone()), &look));
        }
        self.before_input = look.screen;
        Ok(())
    }

    async fn send(&mut self, keys: Vec<String>, limit: Duration) -> Result<(), RunError> {
        for key in keys {
            // Only what follows the last key answers the whole.
            self.input_at = Instant::now();
            let Ok(sent) = timeout(limit, self.program.send(&key)).await else {
                return Err(fail(ScreenProblem::TakesNoInput { limit }, &self.program.look()).into());
            };
            sent.context("cannot write to a pseudo-terminal")?;
            sleep(KEY_INTERVAL).await;
        }
        while self.program.emulator().awaits_echo() && self.input_at.elapsed() < ECHO_LIMIT {
            sleep(KEY_INTERVAL).await;
        }
        self.program.emulator().forget_echo();
        Ok(())
    }

    async fn see(&mut self, sight: &Sight, expected: Wanted, limit: Duration) -> Result<Vec<Value>, Failure> {
        let holds = |look: &Look| {
            let seen = own_matches(look, &expected).len();
            sight.count.map_or(seen > 0, |count| seen == count)
        };
        // Old text may be about to go, a count may be passing through, and a value may be half written.
        let is_old = !self.before_input.matches(&expected).is_empty();
        let calm = if is_old || sight.count.is_some() {
            Some(BEFORE_JUDGING)
        } else {
            sight.save.as_ref().map(|_| BEFORE_INPUT)
        };
        let look = self.wait_until_it_stays(limit, calm, holds).await?;
        let found = own_matches(&look, &expected);
        if !holds(&look) {
            let is_only_there = found.is_empty() && !look.screen.matches(&expected).is_empty();
            let problem = if is_only_there {
                ScreenProblem::NotShownByTheProgram { expected }
            } else {
                ScreenProblem::Unseen {
                    expected,
                    count: sight.count,
                    seen: found.len(),
                    limit,
                    exit: look.exit.clone(),
                }
            };
            return Err(fail(problem, &look));
        }
        // An absence gives way to a later step that asks for that very text.
        self.absences.retain(|(_, absent)| found.iter().all(|it| absent.folded().find(it.text).is_none()));
        // The latest, where a program prints line after line.
        Ok(sight.save.iter().filter_map(|_| found.last()).map(|it| it.value.trim().into()).collect())
    }

    async fn not_see(&mut self, forbidden: Wanted, step: usize, limit: Duration) -> Result<(), Failure> {
        // A full-screen program leaves nothing behind when it ends.
        let had_drawn = self.has_drawn;
        let is_drawn = |look: &Look| !look.screen.is_blank() || (had_drawn && look.exit.is_some());
        let holds = |look: &Look| is_drawn(look) && look.screen.matches(&forbidden).is_empty();
        let look = self.wait_until_it_stays(limit, Some(BEFORE_JUDGING), holds).await?;
        if !holds(&look) {
            let problem = if is_drawn(&look) {
                ScreenProblem::StillShown { forbidden, limit }
            } else {
                ScreenProblem::Blank { limit }
            };
            return Err(fail(problem, &look));
        }
        self.absences.push((step, forbidden));
        Ok(())
    }

    async fn exited(&mut self, expected: i32, limit: Duration) -> Result<(), Failure> {
        let look = self.wait(limit, |look| look.exit.is_some()).await?;
        self.is_exit_judged = true;
        match look.exit.clone() {
            Some(Exit::Code(code)) if code == expected => self.confirm_absences(&look),
            Some(Exit::Signal(signal)) if SIGNALLED + signal == expected => self.confirm_absences(&look),
            Some(seen) => Err(fail(ScreenProblem::OtherExit { expected, seen }, &look)),
            None => Err(fail(ScreenProblem::StillRunning { expected, limit }, &look)),
        }
    }

    fn confirm_absences(&mut self, look: &Look) -> Result<(), Failure> {
        let lapsed = self.absences.drain(..).find(|(_, absent)| !look.screen.matches(absent).is_empty());
        lapsed.map_or(Ok(()), |(step, forbidden)| Err(fail(ScreenProblem::Appeared { forbidden, step }, look)))
    }

    /// Gives the last look. Settling is not cut short by the `limit`, since what holds by then has been in time.
    async fn wait_until_it_stays(
        &mut self,
        limit: Duration,
        calm: Option<Calm>,
        holds: impl Fn(&Look) -> bool,
    ) -> Result<Look, Failure> {
        let started = Instant::now();
        loop {
            let left = limit.saturating_sub(started.elapsed());
            let look = self.wait(left, |look| holds(look) || look.exit.is_some()).await?;
            let Some(calm) = calm.filter(|_| holds(&look)) else { return Ok(look) };
            let look = self.settle(calm).await?;
            if holds(&look) || started.elapsed() >= limit {
                return Ok(look);
            }
        }
    }

    async fn settle(&mut self, calm: Calm) -> Result<Look, Failure> {
        let started = Instant::now();
        let input_at = self.input_at;
        let is_calm = |look: &Look| {
            calm.is_reached(input_at.elapsed(), look.written_at.map(|at| at.elapsed()), started.elapsed())
        };
        self.wait(Duration::MAX, |look| look.exit.is_some() || is_calm(look)).await
    }

    /// Gives the first look that `is_enough`, or else the last.
    async fn wait(&mut self, limit: Duration, is_enough: impl Fn(&Look) -> bool) -> Result<Look, Failure> {
        let started = Instant::now();
        loop {
            let look = self.program.look();
            self.has_drawn |= !look.screen.is_blank();
            if let Some(forbidden) = self.never.iter().find(|text| !look.screen.matches(text).is_empty()) {
                return Err(fail(ScreenProblem::Never { forbidden: forbidden.clone() }, &look));
            }
            if is_enough(&look) || started.elapsed() >= limit {
                return Ok(look);
            }
            sleep(LOOK_INTERVAL).await;
        }
    }
}

fn own_matches<'a>(look: &'a Look, wanted: &Wanted) -> Vec<Match<'a>> {
    look.screen.matches(wanted).into_iter().filter(|found| found.is_own).collect()
}

fn fail(problem: ScreenProblem, look: &Look) -> Failure {
    TerminalFailure { problem, screen: look.screen.lines() }.into()
}

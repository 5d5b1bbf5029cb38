//! Each person's terminal, for one path.

use std::collections::BTreeMap;

use serde_json::Value;

use crate::drivers::StepContext;
use crate::drivers::terminal::{self, Terminal};
use crate::drivers::values::Surroundings;
use crate::model::failure::{Failure, RunError, ScreenProblem, TerminalFailure};
use crate::model::terminal_step::TerminalStep;
use crate::model::text::Wanted;
use crate::sys::shell;

#[derive(Default)]
pub struct Terminals(BTreeMap<String, Terminal>);

/// What the feature gives to each program that it starts.
pub struct Setting {
    pub surroundings: Surroundings,
    pub never: Vec<Wanted>,
}

impl Terminals {
    pub async fn take(
        &mut self,
        person: &str,
        step: &TerminalStep,
        context: &StepContext<'_>,
        setting: Setting,
    ) -> Result<Vec<Value>, RunError> {
        if let TerminalStep::Start { command, place, size } = step {
            self.end(person).await?;
            let outer = terminal::surroundings(setting.surroundings, *size);
            let command = context.values.command(command, &context.values.surroundings(place, &outer)?)?;
            self.0.insert(person.to_owned(), Terminal::start(shell::without_ci(command), *size, setting.never)?);
        }
        let missing = TerminalFailure { problem: ScreenProblem::NoTerminal, screen: vec![] };
        self.0.get_mut(person).ok_or(missing)?.take(step, context).await
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn show(&self, person: &str) -> Option<String> {
        self.0.get(person).map(Terminal::show)
    }

    /// Before a step that is taken elsewhere.
    pub async fn leave(&mut self) -> Result<(), Failure> {
        for terminal in self.0.values_mut() {
            terminal.leave().await?;
        }
        Ok(())
    }

    pub async fn finish(&mut self) -> Result<(), Failure> {
        for terminal in self.0.values_mut() {
            terminal.finish().await?;
        }
        Ok(())
    }

    pub async fn close(&mut self) {
        for terminal in std::mem::take(&mut self.0).into_values() {
            terminal.close().await;
        }
    }

    async fn end(&mut self, person: &str) -> Result<(), Failure> {
        let Some(mut terminal) = self.0.remove(person) else { return Ok(()) };
        let finished = terminal.finish().await;
        terminal.close().await;
        finished
    }
}

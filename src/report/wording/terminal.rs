//! The words for the failures of steps on a terminal.

use super::{mismatch, wanted};
use crate::model::failure::{ScreenProblem, TerminalFailure};
use crate::sys::process::Exit;
use crate::sys::text::{self, plural};

pub fn failure(TerminalFailure { problem, screen }: &TerminalFailure) -> String {
    let lines: String = screen.iter().flat_map(|line| ["\n", "| ", line]).collect();
    let shown = if screen.is_empty() { "an empty screen".to_owned() } else { format!("this screen{lines}") };
    let (summary, expected) = match problem {
        ScreenProblem::Unseen { expected, count, seen, limit, exit } => {
            let when = match exit {
                Some(exit) => format!("when the program {exit}"),
                None => format!("after {}", text::limit(*limit)),
            };
            let times = count.map(|count| format!(", {}", plural(count, "time"))).unwrap_or_default();
            let what = if *seen == 0 { "not on the screen".into() } else { format!("there {}", plural(*seen, "time")) };
            (format!("the text was {what} {when}"), wanted(expected) + &times)
        }
        ScreenProblem::NotShownByTheProgram { expected } => {
            let summary = "the text is only the terminal's echo of what was typed, or has the colour behind it";
            (summary.into(), format!("{}, shown by the program", wanted(expected)))
        }
        ScreenProblem::StillShown { forbidden, limit } => (
            format!("the text was still on the screen after {}", text::limit(*limit)),
            format!("no {}", wanted(forbidden)),
        ),
        ScreenProblem::Appeared { forbidden, .. } => {
            ("the text was absent only until the program drew it".into(), format!("no {}", wanted(forbidden)))
        }
        ScreenProblem::Never { forbidden } => {
            ("the screen shows text that `never` forbids".into(), format!("no {}", wanted(forbidden)))
        }
        ScreenProblem::Blank { limit } => {
            let summary =
                format!("the program showed nothing within {}, so an absence proves nothing", text::limit(*limit));
            (summary, "something on the screen".into())
        }
        ScreenProblem::Over(exit @ Exit::Code(0)) => {
            (format!("the program has {exit}"), "a program that takes input".into())
        }
        ScreenProblem::Over(exit) => {
            (format!("the program {exit}"), "that it runs on, or an `exited` step for that".into())
        }
        ScreenProblem::TakesNoInput { limit } => {
            (format!("the program read no input for {}", text::limit(*limit)), "a program that takes input".into())
        }
        ScreenProblem::StillRunning { expected, limit } => {
            (format!("the program was still running after {}", text::limit(*limit)), format!("status {expected}"))
        }
        ScreenProblem::OtherExit { expected, seen } => (format!("the program {seen}"), format!("status {expected}")),
        ScreenProblem::NoTerminal => return "this person's `terminal` step was not taken".into(),
    };
    mismatch(summary, expected, shown)
}

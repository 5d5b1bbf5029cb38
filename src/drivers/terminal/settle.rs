//! Whether a program has finished drawing. A terminal shows no requests or timers, so silence is all there is to go by.

use std::time::Duration;

/// How much silence is enough.
#[derive(Clone, Copy)]
pub struct Calm {
    /// Since the program last wrote.
    quiet: Duration,
    /// Since input that it has not answered, as it may not.
    unanswered: Duration,
    /// For a program that never stops drawing.
    longest: Duration,
}

/// Keys that come early are only queued.
pub const BEFORE_INPUT: Calm = calm(50, 200, 500);
/// For an absence, a count and the path's end, which would pass too early.
pub const BEFORE_JUDGING: Calm = calm(500, 1500, 2000);

const fn calm(quiet: u64, unanswered: u64, longest: u64) -> Calm {
    Calm {
        quiet: Duration::from_millis(quiet),
        unanswered: Duration::from_millis(unanswered),
        longest: Duration::from_millis(longest),
    }
}

impl Calm {
    /// The program's start counts as input.
    pub fn is_reached(self, since_input: Duration, since_output: Option<Duration>, waited: Duration) -> bool {
        match since_output.filter(|since_output| *since_output < since_input) {
            Some(since_output) => since_output >= self.quiet || waited >= self.longest,
            None => since_input >= self.unanswered,
        }
    }
}

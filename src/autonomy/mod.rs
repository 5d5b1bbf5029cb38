//! Long autonomous runs: the loop, hooks and checkpoints, which share one pure policy and leave "done" to the gate.

pub mod brief;
pub mod checkpoint;
mod commits;
pub mod cycles;
pub mod hook;
pub mod journal;
mod old_code;
mod policy;
pub mod proposal;
pub mod queue;
mod setback;
mod state_file;
pub mod stats;
pub mod summary;
mod transcript;
pub mod work_state;

use std::time::{Duration, SystemTime};

/// Seconds since 1970. The policy is given the time, and never reads a clock.
pub type Time = u64;

/// How long work may go without a resume point.
pub const SEGMENT: Duration = Duration::from_mins(35);

/// Set for the loop's agent, so that its hooks leave judging to the loop.
pub const FEATURE_VARIABLE: &str = "VERIFY_FEATURE";

pub fn now() -> Time {
    SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

fn timestamp(time: Time) -> String {
    humantime::format_rfc3339_seconds(SystemTime::UNIX_EPOCH + Duration::from_secs(time)).to_string()
}

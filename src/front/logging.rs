//! Sends the log to stderr under `-v` and `-vv`.

use std::fmt;
use std::io::{self, Write};
use std::time::Instant;

use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::FormatTime;
use tracing_subscriber::layer::SubscriberExt;

use super::output;
use crate::sys::text;

pub fn start(verbosity: u8) {
    let level = match verbosity {
        0 => return,
        1 => Level::INFO,
        _ => Level::DEBUG,
    };
    let lines = tracing_subscriber::fmt().with_max_level(level).with_level(false).with_target(false);
    let lines = lines.with_timer(SinceStart(Instant::now())).with_writer(|| MaskedStderr).finish();
    // The libraries' own logs say nothing about a project, and know nothing of its secrets.
    let own = Targets::new().with_target(env!("CARGO_CRATE_NAME"), level);
    drop(tracing::subscriber::set_global_default(lines.with(own)));
}

struct SinceStart(Instant);

impl FormatTime for SinceStart {
    fn format_time(&self, line: &mut Writer) -> fmt::Result {
        write!(line, "{:7.3}s", self.0.elapsed().as_secs_f64())
    }
}

/// Each line comes in one write, so no secret is split.
struct MaskedStderr;

impl Write for MaskedStderr {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        let clean = text::clean(&String::from_utf8_lossy(line));
        io::stderr().write_all(output::without_commands(&clean).as_bytes()).map(|()| line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

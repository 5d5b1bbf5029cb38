//! Takes a `file` step.

use std::path::Path;
use std::time::{Duration, Instant};

use super::StepContext;
use super::content::Content;
use super::values::Values;
use crate::model::command_step::FileStep;
use crate::model::failure::{Failure, FileFailure, Stream};
use crate::sys::net::Backoff;
use crate::sys::process::log::MAX_CAPTURE_BYTES;
use crate::sys::{files, text};

/// Looks until the file is as the step says, since a service may write it a moment later. Gives its text, if that was read.
pub async fn check(step: &FileStep, context: &StepContext<'_>, dir: &Path) -> Result<String, Failure> {
    let written = context.values.string(&step.path)?;
    let started = Instant::now();
    let mut backoff = Backoff::up_to(Duration::from_millis(100));
    loop {
        match look(step, context.values, &dir.join(&written), text::excerpt(&written, 200)) {
            Err(_) if started.elapsed() < context.limit() => backoff.pause().await,
            result => return result,
        }
    }
}

fn look(step: &FileStep, values: Values, path: &Path, name: String) -> Result<String, Failure> {
    if step.absent {
        return if path.exists() || path.is_symlink() {
            Err(FileFailure::Exists { name }.into())
        } else {
            Ok(String::new())
        };
    }
    if !path.exists() {
        return Err(FileFailure::Missing { name }.into());
    }
    if step.content.is_empty() {
        return Ok(String::new());
    }
    let bytes = files::read_up_to(path, MAX_CAPTURE_BYTES);
    let bytes = bytes.map_err(|error| FileFailure::Unreadable { name, why: error.to_string() })?;
    let content = Content::new(Stream::File, &bytes, None)?;
    content.check(&step.content, values).map(|()| content.text)
}

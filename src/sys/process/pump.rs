//! Carries a job's output to its sinks, and its keeper's news to the job.

use std::fs::File;
use std::io::{PipeReader, Read};
use std::os::fd::AsFd;

use nix::poll::{PollFd, PollFlags, PollTimeout, poll};

use super::News;

pub trait Sink: Send {
    fn write(&mut self, chunk: &[u8]);
}

type Stream = (PipeReader, Box<dyn Sink>);

const CHUNK: usize = 64 << 10;
/// Enough reads to empty the largest pipe, so that a child which prints for ever cannot hold up the news.
const DRAIN_READS: usize = 32;

/// Returns when the keeper is gone. It never waits for the pipes to close, as a stray child may hold them.
pub fn run(mut news: File, mut streams: Vec<Stream>, mut on_exit: impl FnMut(News)) {
    let mut buffer = vec![0; CHUNK];
    let mut message = vec![];
    loop {
        if !forward(Some(&news), &mut streams, &mut buffer).news {
            continue;
        }
        let length = news.read(&mut buffer).unwrap_or(0);
        message.extend_from_slice(&buffer[..length]);
        for _ in 0..DRAIN_READS {
            if !forward(None, &mut streams, &mut buffer).output {
                break;
            }
        }
        if let Ok(exit) = serde_json::from_slice(&message) {
            message.clear();
            on_exit(exit);
        }
        if length == 0 {
            return;
        }
    }
}

struct Ready {
    news: bool,
    output: bool,
}

/// Reads once from each stream that has something. Waits only if there is `news` to wait for.
fn forward(news: Option<&File>, streams: &mut Vec<Stream>, buffer: &mut [u8]) -> Ready {
    let sources = streams.iter().map(|(pipe, _)| pipe.as_fd()).chain(news.map(AsFd::as_fd));
    let mut watched: Vec<_> = sources.map(|source| PollFd::new(source, PollFlags::POLLIN)).collect();
    let waited = poll(&mut watched, if news.is_some() { PollTimeout::NONE } else { PollTimeout::ZERO });
    let mut ready: Vec<_> = watched.iter().map(|source| waited.is_ok() && source.any().unwrap_or(true)).collect();
    let news = news.is_some() && ready.pop() == Some(true);
    let output = ready.contains(&true);
    let mut ready = ready.into_iter();
    streams.retain_mut(|(pipe, sink)| {
        if ready.next() != Some(true) {
            return true;
        }
        let length = pipe.read(buffer).unwrap_or(0);
        sink.write(&buffer[..length]);
        length > 0
    });
    Ready { news, output }
}

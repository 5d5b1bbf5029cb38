//! Runs the real binary, with real processes and a real browser, as a user would.

mod harness;
mod trust;

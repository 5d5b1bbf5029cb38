//! Runs the real binary, with real processes and a real browser, as a user would.

mod adoption;
mod autonomy;
mod browser;
mod gate;
mod harness;
mod live;
mod strength;
mod trust;

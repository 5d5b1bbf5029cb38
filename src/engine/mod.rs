//! Runs a plan, and judges nothing.
//!
//! A `World` has the checks, services and browser of one run, and a `Session` the people and values of one path.
//! `tasks::start` readies the world, `Session::step` takes any one step, and `walk` takes a whole path.

pub mod challenge;
mod check;
pub mod live;
mod once;
mod output;
pub mod paths;
mod service;
mod session;
pub mod tasks;
mod trail;
mod variables;
mod walk;
mod world;

pub use self::walk::{Keep, Notes, walk};
pub use self::world::{Setup, World};
use crate::model::event::Event;
use crate::plan::Plan;

/// What is known of a check before it runs.
pub enum Recall {
    Passed {
        tests: Option<u64>,
    },
    /// With the reason, if it had passed before.
    Run(Option<String>),
}

/// Whoever follows a run while it goes on.
pub trait Observer {
    /// One command may make many runs.
    fn begin(&self, paths: usize);
    fn note(&self, note: &str);
    fn event(&self, plan: &Plan, event: &Event);
}

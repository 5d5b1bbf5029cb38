//! A completion gate. Each module imports only those listed after it, and `tests/architecture.rs` holds that.

mod front;

mod autonomy;

mod app;

mod report;

mod verdict;

mod trust;

mod engine;

mod drivers;

mod plan;

mod manifest;

mod model;

mod sys;

pub use front::main;

//! A completion gate. Data moves one way: manifest → plan → run → events → verdict → reports.

mod adopt;
mod autonomy;
mod browser;
mod cli;
mod event;
mod gate;
mod git;
mod manifest;
mod net;
mod plan;
mod process;
mod project;
mod report;
mod run;
mod scripts;
mod secrets;
mod store;
mod text;
mod trust;
mod verdict;
mod words;

pub use cli::main;

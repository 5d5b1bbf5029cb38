//! The one home of each thing outside the program, and text that is fit to leave it.

pub mod background;
pub mod certificates;
pub mod files;
pub mod git;
pub mod net;
pub mod process;
pub mod secrets;
pub mod shell;
pub mod text;
pub mod words;

//! Plain data that every layer shares: steps as written, what happened when they were taken, and the report.

pub mod browser_step;
pub mod challenge;
pub mod command_step;
pub mod content;
pub mod event;
pub mod failure;
pub mod http_step;
pub mod json_path;
pub mod keys;
pub mod mail_step;
pub mod network_step;
pub mod page;
pub mod report;
pub mod signature;
pub mod span;
pub mod statuses;
pub mod step;
pub mod surroundings;
pub mod target;
pub mod template;
pub mod terminal_keys;
pub mod terminal_step;
pub mod text;
pub mod totp;
pub mod trace;
pub mod write;

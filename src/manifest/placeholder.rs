//! The feature that stands in a first manifest until somebody writes a real one.

pub const CRITERION: &str = "Replace this with what a user does, and what they then see";

/// Whether a feature still asks for nothing, so that it may be replaced.
pub fn is_untouched(criteria: &[String], has_steps: bool) -> bool {
    criteria == [CRITERION] && !has_steps
}

//! The placeholder that `init` writes, and that `import` takes out again.

use crate::manifest::{Feature, placeholder};

pub const BROWSER_STEPS: &str = r#"# steps = [
#   { open = "/" },
#   { fill = "Name", with = "Ann {{unique}}" },
#   { click = "Save" },
#   { see = "Ann {{unique}}" },
# ]
"#;
pub const HTTP_STEPS: &str = r#"# steps = [
#   { post = "/items", json = { name = "{{unique}}" }, save = { id = "$.id" } },
#   { get = "/items/{{id}}", expect = { "$.name" = "{{unique}}" } },
# ]
"#;
pub const COMMAND_STEPS: &str = "# steps = [{ run = \"./app greet {{unique}}\", stdout = \"Hello, {{unique}}\" }]\n";

pub fn text(suggested_steps: &str) -> String {
    let criterion = placeholder::CRITERION;
    format!(
        r#"
[[feature]]
id = "first"
title = "The first thing that a user can do"
criteria = ["{criterion}"]
# It stays unproven until it has steps, such as:
{suggested_steps}"#
    )
}

/// The manifest without it. `None` unless it stands there as it was written, and nothing needs it.
pub fn remove(manifest: &str, features: &[Feature]) -> Option<String> {
    let first =
        features.iter().find(|feature| placeholder::is_untouched(&feature.criteria, !feature.steps.is_empty()))?;
    let is_needed = features.iter().flat_map(|feature| &feature.needs).any(|needed| needed.name == first.id.name);
    let (before, after) =
        [BROWSER_STEPS, HTTP_STEPS, COMMAND_STEPS].iter().find_map(|steps| manifest.split_once(&text(steps)))?;
    let next = after.lines().map(str::trim).find(|line| !line.is_empty() && !line.starts_with('#'));
    let has_more_keys = next.is_some_and(|line| !line.starts_with('['));
    (!is_needed && !has_more_keys).then(|| format!("{before}{after}"))
}

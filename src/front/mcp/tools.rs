//! What a model is told about the tools. It pays for these words in every request.

use rmcp::model::{Tool, ToolAnnotations, object};
use serde_json::{Value, json};

pub const INSTRUCTIONS: &str = "\
A feature in features.toml is done only when `verify` has walked its user path. Take one with `next`, build it, \
`try` steps on the live app until they show that it works, `keep` them as its path, then run `verify`. \
Never weaken a step or a test. If only a person can unblock a feature, `hold` it.";

const TRY: &str = r#"Run steps on the live app, which stays open between calls, and see what changed, with ready targets and assertions. With no steps, outline the page. Each step is one string of TOML:
open = "/notes"
fill = "Note", with = "{{unique}}"
click = "Add"
click = { role = "button", name = "Remove", in = "Eggs" }
select = "Size", option = "Large"
press = "Enter"
reload = true
see = "{{unique}}"
not_see = "Error"
post = "/api/notes", json = { text = "a" }, status = 201
get = "/api/notes", expect = { "$[0].text" = "a" }
run = "todo list", stdout = "milk"
Steps wait by themselves. End a path by asserting content that the app made."#;

pub fn all() -> Vec<Tool> {
    let text = |description: &str| json!({ "type": "string", "description": description });
    let flag = |description: &str| json!({ "type": "boolean", "description": description });
    let feature = text("Its id");
    let trying = json!({
        "steps": { "type": "array", "items": { "type": "string" } },
        "from": text("ID or ID:N. Start afresh after that feature's path, or its first N steps"),
        "new": flag("Start afresh, for another path"),
        "undo": flag("Drop the last step first"),
        "screenshot": flag("Also return a picture of the page"),
    });
    vec![
        tool("try", TRY, &trying, &[]),
        tool(
            "keep",
            "Write the tried steps that passed into the manifest, as this feature's path.",
            &json!({ "feature": feature }),
            &["feature"],
        ),
        tool(
            "verify",
            "Run the checks and walk every path. Only its verdict `done` means done. May take minutes.",
            &json!({ "only": text("Feature ids or globs, with commas between. The verdict is then at best `partial`") }),
            &[],
        ),
        tool("next", "Claim the first open feature, and get its brief.", &json!({}), &[]),
        tool("status", "Say what is proven, held and next. Runs nothing.", &json!({}), &[])
            .annotate(ToolAnnotations::new().read_only(true)),
        tool(
            "hold",
            "Set a feature aside until a person releases it.",
            &json!({ "feature": feature, "why": text("What a person has to supply or decide") }),
            &["feature", "why"],
        ),
    ]
}

fn tool(name: &'static str, description: &'static str, properties: &Value, required: &[&str]) -> Tool {
    Tool::new(name, description, object(json!({ "type": "object", "properties": properties, "required": required })))
}

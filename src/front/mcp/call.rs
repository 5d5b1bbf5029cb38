//! A tool's arguments, and the command line that they stand for.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use rmcp::model::JsonObject;
use serde::Deserialize;
use serde_json::{Value, from_value};

pub enum Call {
    Try(Try),
    Keep(Keep),
    Verify(Verify),
    Next,
    Status,
    Hold(Hold),
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Try {
    steps: Vec<String>,
    from: Option<String>,
    new: bool,
    undo: bool,
    screenshot: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Keep {
    feature: String,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Verify {
    only: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Hold {
    feature: String,
    why: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Nothing {}

impl Call {
    /// `None` if there is no such tool.
    pub fn read(tool: &str, mut arguments: JsonObject) -> Option<serde_json::Result<Self>> {
        // Some models fill in every argument, with a null or an empty text for those that they do not mean.
        arguments.retain(|_, value| !value.is_null() && value != "");
        let arguments = Value::Object(arguments);
        Some(match tool {
            "try" => from_value(arguments).map(Self::Try),
            "keep" => from_value(arguments).map(Self::Keep),
            "verify" => from_value(arguments).map(Self::Verify),
            "next" => from_value(arguments).map(|Nothing {}| Self::Next),
            "status" => from_value(arguments).map(|Nothing {}| Self::Status),
            "hold" => from_value(arguments).map(Self::Hold),
            _ => return None,
        })
    }

    pub fn steps(&self) -> &[String] {
        match self {
            Self::Try(Try { steps, .. }) => steps,
            _ => &[],
        }
    }

    pub fn uses_the_session(&self) -> bool {
        matches!(self, Self::Try(_) | Self::Keep(_))
    }

    /// Every value is joined to its option or follows `--`, so none can be taken for an option or a subcommand.
    pub fn command_line(&self, screenshot: &Path) -> Vec<OsString> {
        match self {
            Self::Try(arguments) => arguments.command_line(screenshot),
            Self::Keep(Keep { feature }) => vec!["try".into(), option("keep", feature)],
            Self::Verify(Verify { only }) => only.iter().map(|only| option("only", only)).collect(),
            Self::Next => vec!["next".into()],
            Self::Status => vec!["status".into()],
            Self::Hold(Hold { feature, why }) => vec!["hold".into(), option("why", why), "--".into(), feature.into()],
        }
    }
}

impl Try {
    fn command_line(&self, screenshot: &Path) -> Vec<OsString> {
        let mut words = vec!["try".into()];
        words.extend(self.from.as_ref().map(|from| option("from", from)));
        words.extend(self.new.then(|| "--new".into()));
        words.extend(self.undo.then(|| "--undo".into()));
        words.extend(self.screenshot.then(|| option("screenshot", screenshot)));
        words.push("--".into());
        words.extend(self.steps.iter().map(OsString::from));
        words
    }
}

pub fn option(name: &str, value: impl AsRef<OsStr>) -> OsString {
    let mut word = OsString::from(format!("--{name}="));
    word.push(value);
    word
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn command_line(tool: &str, arguments: Value) -> Vec<OsString> {
        let call = Call::read(tool, from_value(arguments).unwrap()).unwrap().unwrap();
        call.command_line(Path::new("page.png"))
    }

    #[test]
    fn no_value_can_become_an_option() {
        let arguments = json!({ "steps": ["--end"], "from": "--undo", "screenshot": true });
        assert_eq!(command_line("try", arguments), ["try", "--from=--undo", "--screenshot=page.png", "--", "--end"]);
        assert_eq!(command_line("keep", json!({ "feature": "--end" })), ["try", "--keep=--end"]);
    }

    #[test]
    fn a_null_or_an_empty_text_is_no_argument() {
        assert_eq!(command_line("try", json!({ "steps": null, "from": "", "undo": true })), ["try", "--undo", "--"]);
    }
}

//! The steps that a browser takes.

use super::keys::Key;
use super::reader::{Node, Table};
use super::step::{read_name, read_status};
use super::target::Target;
use super::template::Template;
use super::text::Text;

pub const VERBS: [&str; 19] = [
    "open",
    "reload",
    "back",
    "click",
    "double_click",
    "hover",
    "check",
    "uncheck",
    "fill",
    "type",
    "press",
    "select",
    "upload",
    "drag",
    "download",
    "see",
    "not_see",
    "url",
    "title",
];

#[derive(Debug)]
pub enum BrowserStep {
    Act { action: Action, status: Option<u16>, dialog: Option<Dialog> },
    See(Box<See>),
    NotSee(Target),
    Url(Text),
    Title(Text),
}

#[derive(Debug)]
pub enum Action {
    Open(Template),
    Reload,
    Back,
    Click(Target),
    DoubleClick(Target),
    Hover(Target),
    Check(Target, bool),
    Fill(Target, Template),
    Type(Template),
    Press(Template),
    Select(Target, Vec<Text>),
    Upload(Target, Vec<Template>),
    Drag(Target, Target),
    Download(Target, Template),
}

#[derive(Debug)]
pub struct Dialog {
    pub accept: bool,
    /// What to type into a `prompt`.
    pub answer: Option<Template>,
}

#[derive(Debug)]
pub struct See {
    pub target: Target,
    pub count: Option<usize>,
    pub text: Option<Text>,
    pub value: Option<Text>,
    pub checked: Option<bool>,
    pub enabled: Option<bool>,
    pub save: Option<String>,
    pub attribute: Option<Template>,
}

impl BrowserStep {
    pub fn read(verb: Node, table: &Table) -> Option<Self> {
        match verb.key {
            "see" => See::read(verb, table).map(|see| Self::See(Box::new(see))),
            "not_see" => Target::read(verb).map(Self::NotSee),
            "url" => Text::read(verb).map(Self::Url),
            "title" => Text::read(verb).map(Self::Title),
            _ => {
                let (status, dialog) = (table.read("status", read_status), Dialog::read(table));
                Some(Self::Act { action: Action::read(verb, table)?, status, dialog })
            }
        }
    }

    pub fn expectations(&self) -> Vec<&Text> {
        match self {
            Self::Act { .. } => vec![],
            Self::See(see) => see.target.texts().into_iter().chain(&see.text).chain(&see.value).collect(),
            Self::NotSee(target) => target.texts(),
            Self::Url(text) | Self::Title(text) => vec![text],
        }
    }
}

impl Action {
    fn read(verb: Node, table: &Table) -> Option<Self> {
        let target = || Target::read(verb);
        let several = |key| {
            table.require(key, |node| {
                Some(node.items())
                    .filter(|items| !items.is_empty())
                    .or_else(|| node.refuse(format!("`{key}` is empty"), None))
            })
        };
        // A verb's own keys are asked for before anything can fail, so that they never count as unknown.
        match verb.key {
            "open" => verb.filled_template().map(Self::Open),
            "reload" => verb.yes().map(|()| Self::Reload),
            "back" => verb.yes().map(|()| Self::Back),
            "click" => target().map(Self::Click),
            "double_click" => target().map(Self::DoubleClick),
            "hover" => target().map(Self::Hover),
            "check" | "uncheck" => Some(Self::Check(target()?, verb.key == "check")),
            "fill" => table.require("with", Node::template).and_then(|text| Some(Self::Fill(target()?, text))),
            "type" => verb.template().map(Self::Type),
            "press" => {
                let keys = verb.template()?;
                match keys.constant().map(|keys| Key::chord(&keys)) {
                    Some(Err(why)) => verb.refuse(why, None),
                    _ => Some(Self::Press(keys)),
                }
            }
            "select" => {
                let options = several("option")?.into_iter().map(Text::read).collect::<Option<_>>()?;
                Some(Self::Select(target()?, options))
            }
            "upload" => {
                let files = several("file")?.into_iter().map(Node::filled_template).collect::<Option<_>>()?;
                Some(Self::Upload(target()?, files))
            }
            "drag" => table.require("to", Target::read).and_then(|to| Some(Self::Drag(target()?, to))),
            _ => table.require("to", Node::filled_template).and_then(|to| Some(Self::Download(target()?, to))),
        }
    }
}

impl Dialog {
    fn read(table: &Table) -> Option<Self> {
        let answer = table.read("answer", Node::template);
        let accept = table.read("dialog", |node| node.choice(&[("accept", true), ("dismiss", false)]));
        if answer.is_some() && accept != Some(true) {
            return table.node.refuse("`answer` needs `dialog = \"accept\"`", None);
        }
        Some(Self { accept: accept?, answer })
    }
}

impl See {
    fn read(verb: Node, table: &Table) -> Option<Self> {
        let count = table.read("count", |count| count.number(0..=1_000_000));
        let text = table.read("text", Text::read);
        let value = table.read("value", Text::read_whole);
        let checked = table.read("checked", Node::flag);
        let enabled = table.read("enabled", Node::flag);
        let save = table.read("save", |node| read_name(node, node.str()?));
        let attribute = table.read("attribute", Node::filled_template);
        let see = Self { target: Target::read(verb)?, count, text, value, checked, enabled, save, attribute };
        if see.needs_single_match() && count.is_some_and(|count| count != 1) {
            let help = "add `nth` to the target, or check the count in a step of its own";
            return table
                .node
                .refuse("`text`, `value`, `checked`, `enabled` and `save` need a single match", Some(help));
        }
        if see.attribute.is_some() && !table.node.has("save") {
            return table.node.refuse("`attribute` says what to `save`, and `save` is missing", None);
        }
        if see.target.is_on_every_page() && see.text.is_none() && see.save.is_none() {
            return verb.refuse(
                "this target matches anything: every page has it",
                Some("name something that the feature shows"),
            );
        }
        Some(see)
    }

    pub fn needs_single_match(&self) -> bool {
        self.text.is_some()
            || self.value.is_some()
            || self.checked.is_some()
            || self.enabled.is_some()
            || self.save.is_some()
    }
}

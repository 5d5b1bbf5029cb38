//! The steps that a browser takes.

use super::target::Target;
use super::template::Template;
use super::text::Text;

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
    pub fn expectations(&self) -> Vec<&Text> {
        match self {
            Self::Act { .. } => vec![],
            Self::See(see) => see.target.texts().into_iter().chain(&see.text).chain(&see.value).collect(),
            Self::NotSee(target) => target.texts(),
            Self::Url(text) | Self::Title(text) => vec![text],
        }
    }
}

impl See {
    pub fn needs_single_match(&self) -> bool {
        self.text.is_some()
            || self.value.is_some()
            || self.checked.is_some()
            || self.enabled.is_some()
            || self.save.is_some()
    }
}

//! The steps that a browser takes.

use super::target::Target;
use super::template::Template;
use super::text::Text;

#[derive(Debug)]
pub enum BrowserStep {
    Act { action: Action, status: Option<u16>, dialog: Option<Dialog> },
    Assert { assertion: Assertion, is_fleeting: bool },
}

#[derive(Debug)]
pub enum Assertion {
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
        match self.assertion() {
            None => vec![],
            Some(Assertion::See(see)) => see.target.texts().into_iter().chain(&see.text).chain(&see.value).collect(),
            Some(Assertion::NotSee(target)) => target.texts(),
            Some(Assertion::Url(text) | Assertion::Title(text)) => vec![text],
        }
    }

    pub fn assertion(&self) -> Option<&Assertion> {
        match self {
            Self::Act { .. } => None,
            Self::Assert { assertion, .. } => Some(assertion),
        }
    }

    /// What it says is not there.
    pub fn absent_target(&self) -> Option<&Target> {
        match self.assertion()? {
            Assertion::See(see) => (see.count == Some(0)).then_some(&see.target),
            Assertion::NotSee(target) => Some(target),
            Assertion::Url(_) | Assertion::Title(_) => None,
        }
    }
}

impl Action {
    /// Whether it goes to another document without using this one.
    pub fn leaves(&self) -> bool {
        matches!(self, Self::Open(_) | Self::Reload | Self::Back)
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

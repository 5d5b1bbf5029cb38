//! The steps that a browser takes.

use super::keys::Key;
use super::page::ElementState;
use super::surroundings::Surrounding;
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
    /// Whether the last action brought another document.
    Reloaded(bool),
    Clipboard(Text),
}

#[derive(Debug)]
pub enum Action {
    Open(Template),
    Reload,
    Back,
    Forward,
    /// With the keys that are held down meanwhile.
    Click(Target, Click, Vec<Key>),
    Scroll(Target),
    Hover(Target),
    Check(Target, bool),
    Fill(Target, Template),
    Type(Template),
    Press(Template),
    Select(Target, Vec<Text>),
    Upload(Target, Vec<Template>),
    Drag(Target, Target),
    Download {
        link: Target,
        to: Option<Template>,
        name: Option<Text>,
    },
    Set(Surrounding),
}

#[derive(Clone, Copy, Debug)]
pub enum Click {
    Single,
    Double,
    Right,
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
    pub traits: Traits,
    /// Of all matches, in order.
    pub texts: Vec<Text>,
    pub save: Option<String>,
    pub attribute: Option<Template>,
}

/// What a `see` asks of its match, beyond what that says. As written (`Text`), or filled in (`Wanted`).
#[derive(Debug)]
pub struct Traits<T = Text> {
    /// `None` for one that must be absent.
    pub attributes: Vec<(String, Option<T>)>,
    pub classes: Vec<T>,
    pub styles: Vec<(String, T)>,
    pub states: Vec<(ElementState, bool)>,
}

impl BrowserStep {
    pub fn expectations(&self) -> Vec<&Text> {
        match self.assertion() {
            None | Some(Assertion::Reloaded(_)) => vec![],
            Some(Assertion::See(see)) => {
                let own = see.text.iter().chain(&see.value).chain(&see.texts).chain(see.traits.markup());
                see.target.texts().into_iter().chain(own).collect()
            }
            Some(Assertion::NotSee(target)) => target.texts(),
            Some(Assertion::Url(text) | Assertion::Title(text) | Assertion::Clipboard(text)) => vec![text],
        }
    }

    pub fn assertion(&self) -> Option<&Assertion> {
        match self {
            Self::Act { .. } => None,
            Self::Assert { assertion, .. } => Some(assertion),
        }
    }

    /// Whether a person who has opened no page can take it.
    pub fn may_come_first(&self) -> bool {
        matches!(self, Self::Act { action: Action::Open(_) | Action::Set(_), .. })
    }

    /// Cookies serve HTTP steps too, so setting them needs no browser.
    pub fn only_sets_cookies(&self) -> bool {
        matches!(self, Self::Act { action: Action::Set(Surrounding::Cookies(_)), status: None, dialog: None })
    }

    /// What it says is not there.
    pub fn absent_target(&self) -> Option<&Target> {
        match self.assertion()? {
            Assertion::See(see) => (see.count == Some(0)).then_some(&see.target),
            Assertion::NotSee(target) => Some(target),
            Assertion::Url(_) | Assertion::Title(_) | Assertion::Reloaded(_) | Assertion::Clipboard(_) => None,
        }
    }
}

impl Action {
    /// Whether it goes to another document without using this one.
    pub fn leaves(&self) -> bool {
        matches!(self, Self::Open(_) | Self::Reload | Self::Back | Self::Forward)
    }

    /// Whether it asserts what a download is called.
    pub fn names_a_file(&self) -> bool {
        matches!(self, Self::Download { name: Some(_), .. })
    }
}

impl See {
    pub fn needs_single_match(&self) -> bool {
        self.text.is_some()
            || self.value.is_some()
            || self.checked.is_some()
            || self.enabled.is_some()
            || !self.traits.is_empty()
            || self.save.is_some()
    }

    /// Whether a page without the feature would do as well, as for `{ css = "body" }`.
    pub fn holds_anywhere(&self) -> bool {
        let asks_for_more = self.text.is_some() || !self.texts.is_empty() || self.traits.markup().next().is_some();
        self.target.is_on_every_page() && !asks_for_more
    }
}

impl<T> Traits<T> {
    pub fn is_empty(&self) -> bool {
        self.attributes.is_empty() && self.classes.is_empty() && self.styles.is_empty() && self.states.is_empty()
    }

    /// What the product must have written on the element.
    fn markup(&self) -> impl Iterator<Item = &T> {
        self.attributes.iter().filter_map(|(_, value)| value.as_ref()).chain(&self.classes)
    }
}

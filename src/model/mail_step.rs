//! The step that waits for a mail.

use super::template::Template;
use super::text::Text;

#[derive(Debug)]
pub struct MailStep {
    pub to: Template,
    pub subject: Option<Text>,
    pub contains: Vec<Text>,
    pub not_contains: Vec<Text>,
    pub save: Vec<(String, MailCapture)>,
}

/// Where in a mail a saved value comes from.
#[derive(Debug)]
pub enum MailCapture {
    /// The address of the link that has this text.
    Link(Text),
    /// A pattern's first group.
    Match(Text),
}

impl MailStep {
    pub fn expectations(&self) -> impl Iterator<Item = &Text> {
        self.presences().chain(&self.not_contains)
    }

    /// Whether the mail has to say something, and not merely arrive.
    pub fn asks_for_content(&self) -> bool {
        self.presences().any(|text| !text.asks_for_nothing())
    }

    fn presences(&self) -> impl Iterator<Item = &Text> {
        let saved = self.save.iter().map(|(_, MailCapture::Link(text) | MailCapture::Match(text))| text);
        self.subject.iter().chain(&self.contains).chain(saved)
    }
}

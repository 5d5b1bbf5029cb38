//! Takes a browser step: fills in its variables and hands it to the page.

use std::path::Path;
use std::time::Duration;

use serde_json::Value;
use url::Url;

use super::values::Values;
use crate::browser::{Act, Consequences, DialogAnswer, Expectation, Page};
use crate::event::Halt;
use crate::manifest::browser_step::{Action, BrowserStep, Dialog, See};
use crate::manifest::keys::Key;
use crate::text::excerpt;

pub struct Browsing<'a> {
    pub page: &'a Page,
    pub values: Values<'a>,
    /// The address that an `open` step goes to.
    pub url: Option<Url>,
    /// Where uploads come from.
    pub root: &'a Path,
    /// Where downloads go.
    pub dir: &'a Path,
    pub limit: Duration,
    pub own_limit: Option<Duration>,
    pub is_last_look: bool,
}

impl Browsing<'_> {
    /// Returns the value to save, if the step has one.
    pub async fn run(&self, step: &BrowserStep) -> Result<Vec<Value>, Halt> {
        let Self { page, values, limit, .. } = *self;
        match step {
            BrowserStep::See(see) => return Ok(vec![page.see(&self.expectation(see)?, limit).await?.into()]),
            BrowserStep::NotSee(target) => {
                drop(page.see(&Expectation::absence_of(values.target(target)?), limit).await?);
            }
            BrowserStep::Url(address) => page.expect_url(&values.wanted_address(address)?, limit).await?,
            BrowserStep::Title(title) => page.expect_title(&values.wanted(title)?, limit).await?,
            BrowserStep::Act { action, status, dialog } => {
                let answer = |Dialog { accept, answer }: &Dialog| {
                    values.optional(answer.as_ref()).map(|text| DialogAnswer { accept: *accept, text })
                };
                let expected = Consequences { status: *status, dialog: dialog.as_ref().map(answer).transpose()? };
                page.act(&self.act(action)?, expected, limit, self.own_limit).await?;
            }
        }
        Ok(vec![])
    }

    fn expectation(&self, see: &See) -> Result<Expectation, String> {
        let values = self.values;
        Ok(Expectation {
            target: values.target(&see.target)?,
            count: see.count,
            text: see.text.as_ref().map(|text| values.wanted(text)).transpose()?,
            value: see.value.as_ref().map(|text| values.wanted(text)).transpose()?,
            checked: see.checked,
            enabled: see.enabled,
            attribute: values.optional(see.attribute.as_ref())?,
            needs_single_match: see.needs_single_match(),
            is_last_look: self.is_last_look,
        })
    }

    fn act(&self, action: &Action) -> Result<Act, String> {
        let values = self.values;
        let existing = |file| {
            let path = self.root.join(values.string(file)?);
            if path.exists() {
                Ok(path)
            } else {
                Err(format!("the file to upload, {}, does not exist", excerpt(&path.to_string_lossy(), 300)))
            }
        };
        Ok(match action {
            Action::Open(_) => Act::Open(self.url.clone().ok_or("`open` has no address")?),
            Action::Reload => Act::Reload,
            Action::Back => Act::Back,
            Action::Click(target) => Act::Click(values.target(target)?),
            Action::DoubleClick(target) => Act::DoubleClick(values.target(target)?),
            Action::Hover(target) => Act::Hover(values.target(target)?),
            Action::Check(target, on) => Act::Check(values.target(target)?, *on),
            Action::Fill(target, text) => Act::Fill(values.target(target)?, values.string(text)?),
            Action::Type(text) => {
                Act::Keys(values.string(text)?.chars().map(|character| vec![Key::typing(character)]).collect())
            }
            Action::Press(keys) => Act::Keys(vec![Key::chord(&values.string(keys)?)?]),
            Action::Select(target, options) => Act::Select(
                values.target(target)?,
                options.iter().map(|option| values.wanted(option)).collect::<Result<_, _>>()?,
            ),
            Action::Upload(target, files) => {
                Act::Upload(values.target(target)?, files.iter().map(existing).collect::<Result<_, _>>()?)
            }
            Action::Drag(from, to) => Act::Drag(values.target(from)?, values.target(to)?),
            Action::Download(target, to) => Act::Download(values.target(target)?, self.dir.join(values.string(to)?)),
        })
    }
}

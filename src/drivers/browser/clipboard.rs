//! The assertion `clipboard`. A browser has one for all its profiles, so what a path copied has to be taken off it again.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::anyhow;
use serde_json::Value;

use super::claim::Look;
use super::look::Deadline;
use super::page::Page;
use crate::model::failure::{PageFailure, RunError};
use crate::model::text::Wanted;
use crate::sys::text;

/// How many of a browser's open pages have copied something.
pub type Copiers = Rc<Cell<usize>>;

/// One page's part in its browser's clipboard.
#[derive(Default)]
pub struct Clipboard {
    copiers: Copiers,
    has_copied: bool,
    /// What it copied last, where that is known without reading what another path may have put there since.
    text: Option<String>,
}

impl Clipboard {
    pub fn among(copiers: Copiers) -> Self {
        Self { copiers, ..Self::default() }
    }

    pub fn note_copy(&mut self, text: Option<String>) {
        self.text = text;
        if !std::mem::replace(&mut self.has_copied, true) {
            self.copiers.update(|copiers| copiers + 1);
        }
    }
}

pub async fn look(page: &Page, expected: &Wanted, deadline: &mut Deadline) -> Result<Look, RunError> {
    let seen = read(page).await?;
    let holds = expected.find(seen.as_deref().unwrap_or_default()).is_some();
    let seen = seen.as_deref().map(text::start_of);
    let failure = PageFailure::WrongClipboard { expected: expected.clone(), seen, limit: deadline.limit };
    Look::from_outside(page, deadline, (!holds).then_some(failure)).await
}

/// `None` until this page has copied something, since whatever is there before is another path's.
async fn read(page: &Page) -> Result<Option<String>, RunError> {
    match &page.watch.state().clipboard {
        Clipboard { has_copied: true, text: None, .. } => {}
        Clipboard { text, .. } => return Ok(text.clone()),
    }
    page.await_commit().await?;
    let reading: Option<Result<String, String>> = page.call(&page.tab()?, "readClipboard", Value::Null).await?;
    reading.transpose().map_err(|why| anyhow!("the browser does not let this page's clipboard be read: {why}").into())
}

/// For a page that is about to close. While another path may yet paste what it copied, the emptying is left to that.
pub async fn leave(page: &Page) {
    let Clipboard { copiers, has_copied, .. } = std::mem::take(&mut page.watch.state().clipboard);
    if !has_copied {
        return;
    }
    copiers.update(|copiers| copiers - 1);
    if let (0, Ok(tab)) = (copiers.get(), page.tab()) {
        drop(page.call::<Value>(&tab, "emptyClipboard", Value::Null).await);
    }
}

//! A browser has one clipboard for all its profiles, so what a path copied has to be taken off it again.

use std::cell::Cell;
use std::rc::Rc;

use serde_json::Value;

use super::page::Page;

/// How many of a browser's open pages have copied something.
pub type Copiers = Rc<Cell<usize>>;

/// One page's part in its browser's clipboard.
#[derive(Default)]
pub struct Clipboard {
    copiers: Copiers,
    has_copied: bool,
}

impl Clipboard {
    pub fn among(copiers: Copiers) -> Self {
        Self { copiers, has_copied: false }
    }

    pub fn note_copy(&mut self) {
        if !std::mem::replace(&mut self.has_copied, true) {
            self.copiers.update(|copiers| copiers + 1);
        }
    }
}

/// For a page that is about to close. While another path may yet paste what it copied, the emptying is left to that.
pub async fn leave(page: &Page) {
    let Clipboard { copiers, has_copied } = std::mem::take(&mut page.watch.state().clipboard);
    if !has_copied {
        return;
    }
    copiers.update(|copiers| copiers - 1);
    if let (0, Ok(tab)) = (copiers.get(), page.tab()) {
        drop(page.call::<Value>(&tab, "emptyClipboard", Value::Null).await);
    }
}

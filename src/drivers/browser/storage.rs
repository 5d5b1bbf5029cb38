//! The step `set_storage`. Before the first `open` there is no site yet, so its entries wait for that.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::time::timeout;
use url::Url;

use super::page::Page;
use super::protocol;
use super::settle::BOUNDED_WAIT;
use crate::drivers::values::Values;
use crate::model::failure::{PageFailure, RunError};
use crate::model::template::{self, Template};
use crate::sys::text;

#[derive(Default)]
pub struct Planting {
    waiting: Vec<Entry>,
    /// What the page said of them.
    pub outcome: Option<Result<(), String>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Entry {
    name: String,
    /// `None` removes it.
    value: Option<String>,
    is_of_the_session: bool,
}

/// All that a page's site has stored in it.
#[derive(Deserialize)]
pub struct Storage {
    pub local: BTreeMap<String, String>,
    pub session: BTreeMap<String, String>,
}

/// `None` if the page is being replaced.
pub async fn read(page: &Page) -> Result<Option<Storage>, RunError> {
    page.call(&page.tab()?, "stored", Value::Null).await
}

pub async fn set(
    page: &Page,
    written: &[(Template, Option<Value>)],
    is_of_the_session: bool,
    values: Values<'_>,
) -> Result<(), RunError> {
    let mut entries = vec![];
    for (name, value) in written {
        let value = value.as_ref().map(|value| values.data(value)).transpose()?;
        entries.push(Entry {
            name: values.string(name)?,
            value: value.as_ref().map(template::spell),
            is_of_the_session,
        });
    }
    if !page.has_opened() {
        page.watch.state().circumstances.storage.waiting.extend(entries);
        return Ok(());
    }
    let outcome = page.call(&page.tab()?, "store", json!(entries)).await?;
    judge(outcome.unwrap_or_else(|| Err("the page was being replaced".into())))
}

/// Does the `opening` of `url`, whose document finds the waiting entries in its storage.
pub async fn plant_during(
    page: &Page,
    url: &Url,
    opening: impl Future<Output = Result<(), RunError>>,
) -> Result<(), RunError> {
    let entries = std::mem::take(&mut page.watch.state().circumstances.storage.waiting);
    if entries.is_empty() {
        return opening.await;
    }
    let tab = page.tab()?;
    let planting = protocol::call("storeFirst", &json!({ "entries": entries, "url": url.as_str() }));
    let id = page.command("prepare the page's storage", page.profile.preload(&tab, &planting)).await?;
    opening.await?;
    page.command("finish with the page's storage", page.profile.unload(&tab, id)).await?;
    let told = timeout(BOUNDED_WAIT, page.watch.until(|state| state.circumstances.storage.outcome.take())).await;
    judge(told.unwrap_or_else(|_| Err("the first `open` led to another site".into())))
}

fn judge(outcome: Result<(), String>) -> Result<(), RunError> {
    outcome.map_err(|why| PageFailure::StorageNotSet { why: text::excerpt(&why, 300) }.into())
}

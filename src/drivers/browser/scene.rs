//! Keeps what a page looks like: its outline, a screenshot and its console.

use std::path::Path;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tokio::time::{sleep, timeout};

use super::page::Page;
use super::{navigation, screenshot};
use crate::model::page::{Outline, ReadyTarget, Scene, WantedTarget};

const USUAL_LINES: usize = 400;
/// A change is often at the end of a long list.
const COMPARED_LINES: usize = 5000;
/// For a screenshot or an outline, which a failure can do without.
const LIMIT: Duration = Duration::from_secs(20);
/// A fault can come before there is anything to see.
const DOCUMENT_LIMIT: Duration = Duration::from_secs(1);
/// For a page that is changing documents.
const RETRY_LIMIT: Duration = Duration::from_millis(500);

/// Saves the screenshot at `path`. `has_targets` gives each control of the outline a target that finds it.
pub async fn capture(page: &Page, path: &Path, has_targets: bool) -> Scene {
    let mut scene = Scene::default();
    if !page.is_frozen.get() {
        drop(timeout(DOCUMENT_LIMIT, navigation::await_document(page)).await);
        scene.outline = outline(page, has_targets).await;
        scene.screenshot = save_screenshot(page, path).await.map(|()| path.to_owned());
    }
    scene.console = page.watch.state().console.iter().cloned().collect();
    scene
}

pub async fn outline(page: &Page, has_targets: bool) -> Option<Outline> {
    ask_for_outline(page, json!({ "hasTargets": has_targets, "longest": USUAL_LINES })).await
}

/// For comparing with another. `targets` can be asked for afterwards.
pub async fn long_outline(page: &Page) -> Option<Outline> {
    ask_for_outline(page, json!({ "hasTargets": false, "longest": COMPARED_LINES, "endsEntrances": true })).await
}

/// For lines of the last outline. Each takes a search of the page.
pub async fn targets(page: &Page, wanted: &[WantedTarget]) -> Vec<Option<ReadyTarget>> {
    let Some(tab) = page.tab().ok().filter(|_| !wanted.is_empty()) else { return vec![] };
    page.call(&tab, "targetsOfLines", json!(wanted)).await.ok().flatten().unwrap_or_default()
}

async fn ask_for_outline(page: &Page, question: Value) -> Option<Outline> {
    let started = Instant::now();
    while started.elapsed() < RETRY_LIMIT {
        let tab = page.tab().ok()?;
        if let Ok(Ok(Some(outline))) = timeout(LIMIT, page.call(&tab, "outline", question.clone())).await {
            return Some(outline);
        }
        sleep(Duration::from_millis(20)).await;
    }
    None
}

pub async fn save_screenshot(page: &Page, path: &Path) -> Option<()> {
    let picture = timeout(LIMIT, screenshot::take(page)).await.ok()??;
    std::fs::create_dir_all(path.parent()?).ok()?;
    std::fs::write(path, picture).ok()
}

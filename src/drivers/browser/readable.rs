//! Holds an assertion of presence to what a person could read. The page script decides what styles can tell, and
//! its doubts are settled here: what shows on the screen changes the screen when it is taken away.

use base64::Engine;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::look::Sight;
use super::page::Page;
use super::pixels::{self, Area, Patch};
use super::protocol::Matches;
use crate::model::failure::RunError;
use crate::model::page::{Miss, NoDocument};

/// Which matches a person must be able to read.
#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Readable {
    Any,
    /// Each, once there are this many.
    All(usize),
}

impl Readable {
    /// An absence is strict: what cannot be read is still there.
    pub fn for_count(count: Option<usize>) -> Option<Self> {
        match count {
            None => Some(Self::Any),
            Some(0) => None,
            Some(count) => Some(Self::All(count)),
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Legibility {
    Readable,
    Unreadable {
        flaw: Miss,
    },
    /// The script keeps this many matches for a closer look.
    Doubtful {
        count: usize,
    },
}

/// Where a match is on the screen, and what may be wrong with it.
#[derive(Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
struct Doubt {
    cells: Vec<Area>,
    /// How many cells must show.
    needed: usize,
    is_text: bool,
    /// The least difference of colour that counts as showing.
    least: u32,
    window_width: usize,
    /// `None` if nothing is suspected.
    flaw: Option<Miss>,
}

enum Finding {
    Shows,
    Flawed(Miss),
    /// The page changed under the look.
    Gone,
}

/// Takes the matches away if a person could not read them.
pub async fn sift(page: &Page, mut sight: Sight) -> Result<Result<Sight, NoDocument>, RunError> {
    let finding = match sight.matches.legibility.take() {
        None | Some(Legibility::Readable) => Finding::Shows,
        Some(Legibility::Unreadable { flaw }) => Finding::Flawed(flaw),
        Some(Legibility::Doubtful { count }) => Box::pin(settle_doubts(page, &sight, count)).await?,
    };
    Ok(match finding {
        Finding::Shows => Ok(sight),
        Finding::Flawed(flaw) => {
            let matches = Matches { has_scope: true, ..Matches::default() };
            Ok(Sight { matches, unreadable: Some(flaw), ..sight })
        }
        Finding::Gone => Err(NoDocument::BeingReplaced),
    })
}

async fn settle_doubts(page: &Page, sight: &Sight, count: usize) -> Result<Finding, RunError> {
    let one_will_do = sight.question.readable == Some(Readable::Any);
    let mut finding = Finding::Gone;
    for index in 0..count {
        finding = settle_doubt(page, sight, index).await?;
        page.call::<Value>(sight.frame(), "resumeMotion", Value::Null).await?;
        if matches!(finding, Finding::Shows) == one_will_do {
            break;
        }
    }
    Ok(finding)
}

async fn settle_doubt(page: &Page, sight: &Sight, index: usize) -> Result<Finding, RunError> {
    let mut doubt: Option<Doubt> = page.call(sight.frame(), "presentDoubt", json!(index)).await?.flatten();
    for outer in sight.frames.iter().rev().skip(1) {
        if let Some(inner) = &doubt {
            doubt = page.call(outer, "liftCells", json!(inner)).await?;
        }
    }
    let Some(doubt) = doubt else { return Ok(Finding::Gone) };
    let Some(flaw) = doubt.flaw.clone().filter(|_| !doubt.cells.is_empty()) else { return Ok(Finding::Shows) };
    Ok(match shows(page, sight, &doubt).await? {
        Some(true) => Finding::Shows,
        Some(false) => Finding::Flawed(flaw),
        None => Finding::Gone,
    })
}

async fn shows(page: &Page, sight: &Sight, doubt: &Doubt) -> Result<Option<bool>, RunError> {
    let alter = async |is_altered: bool| page.call::<Value>(sight.frame(), "alterDoubt", json!(is_altered)).await;
    let shown = photograph(page, doubt).await?;
    alter(true).await?;
    let altered = photograph(page, doubt).await?;
    alter(false).await?;
    let (Some(shown), Some(altered)) = (shown, altered) else { return Ok(None) };
    let enough_show = |after: &[Patch]| {
        let cells = shown.iter().zip(&altered).zip(after);
        let showing = cells.filter(|((shown, altered), after)| {
            shown.answers_to(altered, after, doubt.least) && !(doubt.is_text && shown.is_flat(doubt.least))
        });
        showing.count() >= doubt.needed
    };
    // A cover that moves, such as a spinner, changes the screen too.
    if enough_show(&shown) && matches!(doubt.flaw, Some(Miss::Covered { .. })) {
        return Ok(photograph(page, doubt).await?.map(|after| enough_show(&after)));
    }
    Ok(Some(enough_show(&shown)))
}

async fn photograph(page: &Page, doubt: &Doubt) -> Result<Option<Vec<Patch>>, RunError> {
    let picture = page.guarded(page.profile.screenshot(&page.tab()?)).await?.ok();
    let picture = picture.and_then(|picture| base64::engine::general_purpose::STANDARD.decode(picture).ok());
    Ok(picture.and_then(|picture| pixels::cut(&picture, &doubt.cells, doubt.window_width)))
}

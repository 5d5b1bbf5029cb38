//! Sends real input, and follows the navigation or the new tab that it begins.

use serde_json::Value;
use tokio::time::timeout;

use super::departure;
use super::page::Page;
use super::protocol::{ActionEnd, Work};
use super::settle::BOUNDED_WAIT;
use super::transport::{Input, Point, Surface};
use super::watch::State;
use crate::model::browser_step::Click;
use crate::model::failure::RunError;
use crate::model::keys::Key;
use crate::model::trace::Awaited;

pub const CLICK: [Input; 2] = [Input::Press, Input::Release];

/// The input for a click during which some keys are `held` down.
pub fn click(click: Click, held: &[Key]) -> Vec<Input> {
    match click {
        Click::Single => holding(held, &CLICK),
        Click::Double => holding(held, &CLICK.repeat(2)),
        Click::Right => holding(held, &[Input::PressRight, Input::ReleaseRight]),
    }
}

fn holding(keys: &[Key], meanwhile: &[Input]) -> Vec<Input> {
    let down = keys.iter().copied().map(Input::KeyDown);
    let up = keys.iter().rev().copied().map(Input::KeyUp);
    down.chain(meanwhile.iter().copied()).chain(up).collect()
}

/// To the frame that the last target was in.
pub async fn send(page: &Page, inputs: &[Input]) -> Result<(), RunError> {
    let tab = page.tab()?;
    let aimed = page.watch.state().aimed_at.clone();
    let aimed = aimed.filter(|surface| surface.tab == tab && page.watch.state().has_frame(&surface.frame));
    let surface = aimed.unwrap_or_else(|| Surface { frame: tab.clone(), tab, offset: Point::default() });
    // Input that closes its tab, or replaces its document, may get no acknowledgement.
    page.guarded(page.profile.input(&surface, inputs)).await.map(drop)
}

/// Presses the keys in order, and releases them.
pub async fn send_chord(page: &Page, keys: &[Key]) -> Result<(), RunError> {
    send(page, &holding(keys, &[])).await
}

/// On the focused element.
pub async fn type_chords(page: &Page, chords: &[Vec<Key>]) -> Result<(), RunError> {
    let tab = page.tab()?;
    page.call::<()>(&tab, "begin", Value::Null).await?;
    // One at a time, so that the page can answer each, as by moving the focus.
    let typing = async {
        for keys in chords {
            send_chord(page, keys).await?;
        }
        Ok(())
    };
    follow(page, &tab, typing).await.map(drop)
}

/// Lets `input` go to `frame`, and waits for what it began. `false` means that it missed.
pub async fn follow(
    page: &Page,
    frame: &str,
    input: impl Future<Output = Result<(), RunError>>,
) -> Result<bool, RunError> {
    let before = Before::input(page.tab()?, &mut page.watch.state());
    let sending = async {
        input.await?;
        let has_left = before.has_left(&page.watch.state());
        if has_left { Ok(None) } else { page.call::<ActionEnd>(frame, "end", Value::Null).await }
    };
    let end = page.waiting_for(Awaited::Input, sending).await?;
    page.watch.state().is_sending_input = false;
    let (missed, work) = end.map(|end| (end.missed, end.activity)).unwrap_or_default();
    let announced = page.watch.until(|state| (!before.awaits_news(state, frame, &work)).then_some(()));
    drop(page.waiting_for(Awaited::NextPage, timeout(BOUNDED_WAIT, announced)).await);
    page.await_commit().await?;
    departure::let_go(page).await?;
    Ok(!missed)
}

/// How things stood before the input.
struct Before {
    tab: String,
    navigations: Option<u64>,
    tabs_opened: u64,
}

impl Before {
    fn input(tab: String, state: &mut State) -> Self {
        state.is_sending_input = true;
        state.tabs.last_mut().into_iter().for_each(|tab| tab.has_had_input = true);
        Self { navigations: navigations_of(&tab, state), tabs_opened: state.tabs_opened, tab }
    }

    fn has_left(&self, state: &State) -> bool {
        navigations_of(&self.tab, state) != self.navigations
    }

    /// Whether the page knows of a departure or a new tab that the browser has not announced.
    fn awaits_news(&self, state: &State, frame: &str, work: &Work) -> bool {
        let awaits_departure = work.leaves && frame == self.tab && !self.has_left(state);
        let new_tab = state.tabs.last().filter(|last| state.tabs_opened > self.tabs_opened && last.id != self.tab);
        let awaits_tab = match new_tab {
            Some(tab) => tab.committed.is_none() && tab.navigation.is_none(),
            None => work.opens_tab && state.tabs_opened == self.tabs_opened,
        };
        awaits_departure || awaits_tab
    }
}

fn navigations_of(tab: &str, state: &State) -> Option<u64> {
    state.tabs.iter().find(|open| open.id == tab).map(|tab| tab.navigations_started)
}

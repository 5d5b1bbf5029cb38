//! Gives a page its person's device, and takes the steps that change what it finds around it.

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::page::Page;
use super::transport::{Emulated, Refusal};
use super::{clock, input, storage};
use crate::drivers::values::Values;
use crate::model::failure::{InputFailure, RunError};
use crate::model::surroundings::{Clock, Device, Surrounding, Viewport};
use crate::sys::text;

/// What steps have set for one person's browser.
#[derive(Default)]
pub struct Circumstances {
    pub has_opened: bool,
    pub is_offline: bool,
    /// How many milliseconds the page's date is ahead of the real one.
    pub clock_offset: i64,
    pub storage: storage::Planting,
}

/// For a new page, whose window has the `usual` size.
pub async fn equip(page: &Page, device: &Device, usual: Viewport) -> Result<()> {
    let Device { viewport, locale, timezone, color_scheme, passkeys: _ } = device.clone();
    let wide = page.session.wide;
    if wide.has_passkeys {
        page.session.renew_authenticator().await?;
    }
    let wanted = [
        ("viewport", viewport.filter(|size| *size != usual).map(Emulated::Viewport)),
        ("locale", locale.map(Emulated::Locale)),
        ("timezone", timezone.map(Emulated::Timezone)),
        ("color_scheme", color_scheme.filter(|_| wide.color_scheme.is_none()).map(Emulated::ColorScheme)),
        ("passkeys", (device.has_passkeys() && !wide.has_passkeys).then_some(Emulated::Passkeys)),
    ];
    for (key, what) in wanted {
        let Some(what) = what else { continue };
        page.profile.emulate(&page.tab()?, &what).await.map_err(|refusal| match refusal {
            Refusal::Command(why) => cannot(key, &why),
            Refusal::Disconnected => anyhow!("the browser closed while `{key}` was being set"),
        })?;
    }
    Ok(())
}

pub async fn set(page: &Page, surrounding: &Surrounding, values: Values<'_>) -> Result<(), RunError> {
    let changing = Box::pin(change(page, surrounding, values));
    if !page.has_opened() {
        return changing.await;
    }
    // What the page makes of the change is waited for, as after input.
    let tab = page.tab()?;
    page.call::<()>(&tab, "beginChange", Value::Null).await?;
    input::follow(page, &tab, changing).await.map(drop)
}

async fn change(page: &Page, surrounding: &Surrounding, values: Values<'_>) -> Result<(), RunError> {
    match surrounding {
        Surrounding::Viewport(size) => {
            emulate(page, "viewport", &Emulated::Viewport(*size)).await?;
            await_frames(page).await
        }
        Surrounding::Offline(is_offline) => {
            page.watch.state().circumstances.is_offline = *is_offline;
            emulate(page, "offline", &Emulated::Offline(*is_offline)).await?;
            await_frames(page).await
        }
        Surrounding::Clock(written) => {
            let written = values.string(written)?;
            let clock =
                Clock::parse(&written).ok_or_else(|| InputFailure::BadClock { written: text::start_of(&written) })?;
            clock::set(page, clock).await
        }
        Surrounding::Storage { entries, is_of_the_session } => {
            storage::set(page, entries, *is_of_the_session, values).await
        }
        // They are the person's, who has handed them over already.
        Surrounding::Cookies(_) => Ok(()),
    }
}

/// `key` is the manifest's word for it.
pub async fn emulate(page: &Page, key: &str, what: &Emulated) -> Result<(), RunError> {
    let tab = page.tab()?;
    page.guarded(page.profile.emulate(&tab, what)).await?.map_err(|why| cannot(key, &why).into())
}

fn cannot(key: &str, why: &str) -> anyhow::Error {
    anyhow!("this browser cannot do `{key}` here: {}", text::excerpt(why, 300))
}

/// A page hears of such a change with its next frame.
async fn await_frames(page: &Page) -> Result<(), RunError> {
    if page.has_opened() {
        page.call::<()>(&page.tab()?, "twoFrames", Value::Null).await?;
    }
    Ok(())
}

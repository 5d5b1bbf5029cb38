//! Takes a picture of a page, with every secret painted over.

use base64::Engine;
use serde::Deserialize;
use serde_json::{Value, json};

use super::page::Page;
use super::pixels::{self, Area};
use crate::sys::secrets;

const PAINT: u8 = 0x40;

#[derive(Deserialize)]
struct Shown {
    boxes: Vec<Area>,
    frames: Vec<Area>,
}

/// A PNG. There is none if the page cannot be drawn, or cannot say where its secrets are.
pub async fn take(page: &Page) -> Option<Vec<u8>> {
    let tab = page.tab().ok()?;
    // The page goes on moving, so it is asked on both sides of the picture.
    let mut areas = areas_to_paint(page, &tab).await?;
    let picture = page.profile.screenshot(&tab).await.ok()?;
    areas.extend(areas_to_paint(page, &tab).await?);
    let picture = base64::engine::general_purpose::STANDARD.decode(picture).ok()?;
    if areas.is_empty() { Some(picture) } else { paint(&picture, &areas) }
}

async fn areas_to_paint(page: &Page, tab: &str) -> Option<Vec<Area>> {
    let spellings = secrets::spellings();
    if spellings.is_empty() {
        return Some(vec![]);
    }
    let ask = async |frame: &str| {
        reveal_closed_roots(page, frame).await?;
        page.call::<Shown>(frame, "secretBoxes", json!(spellings)).await.ok().flatten()
    };
    let Shown { mut boxes, frames } = ask(tab).await?;
    let inner = page.watch.state().frames_in(tab);
    let mut are_frames_clean = inner.len() >= frames.len();
    for frame in inner {
        are_frames_clean &= ask(&frame).await.is_some_and(|shown| shown.boxes.is_empty());
    }
    // A frame of another origin cannot tell where it stands in the picture, so frames are painted over whole.
    if !are_frames_clean {
        boxes.extend(frames);
    }
    Some(boxes)
}

/// One may hold another, so this goes on until no more are found.
async fn reveal_closed_roots(page: &Page, frame: &str) -> Option<()> {
    // Any call installs the page script where it is missing.
    page.call::<bool>(frame, "isBlank", Value::Null).await.ok()??;
    let reveal = async |is_first: bool| {
        let hosts = format!("__verify.possibleHosts({is_first})");
        page.guarded(page.profile.reveal_closed_roots(frame, &hosts)).await.ok()?.ok()
    };
    let mut found = reveal(true).await?;
    while found > 0 {
        found = reveal(false).await?;
    }
    Some(())
}

fn paint(picture: &[u8], areas: &[Area]) -> Option<Vec<u8>> {
    let mut reader = pixels::reader(picture)?;
    let mut pixels = vec![0; reader.output_buffer_size()?];
    let frame = reader.next_frame(&mut pixels).ok()?;
    let samples = frame.color_type.samples();
    for area in areas {
        for row in pixels.chunks_mut(frame.line_size).take(area.bottom).skip(area.top) {
            for pixel in row.chunks_mut(samples).take(area.right).skip(area.left) {
                pixel[..samples.min(3)].fill(PAINT);
            }
        }
    }
    let mut painted = vec![];
    let mut encoder = png::Encoder::new(&mut painted, frame.width, frame.height);
    encoder.set_color(frame.color_type);
    encoder.write_header().ok()?.write_image_data(&pixels).ok()?;
    Some(painted)
}

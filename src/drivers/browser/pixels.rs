//! Reads parts of screenshots, and tells whether something shows in them.

use std::io::Cursor;

use serde::{Deserialize, Serialize};

/// One pixel can differ by chance.
const FEWEST_CHANGED: usize = 2;

/// In pixels.
#[derive(Clone, Copy, Deserialize, Serialize)]
pub struct Area {
    pub left: usize,
    pub top: usize,
    pub right: usize,
    pub bottom: usize,
}

type Colour = [u8; 3];

/// The pixels of one area, row by row.
#[derive(Clone, Default)]
pub struct Patch(Vec<Colour>);

pub fn reader(picture: &[u8]) -> Option<png::Reader<Cursor<&[u8]>>> {
    let mut decoder = png::Decoder::new(Cursor::new(picture));
    decoder.set_transformations(png::Transformations::normalize_to_color8());
    decoder.read_info().ok()
}

/// A patch for each area of a PNG. `width` is the picture's in the areas' units, since a screen may be denser.
pub fn cut(picture: &[u8], areas: &[Area], width: usize) -> Option<Vec<Patch>> {
    let mut reader = reader(picture)?;
    let samples = reader.output_color_type().0.samples();
    let real_width = usize::try_from(reader.info().width).ok()?;
    // A scroll bar may be left out of the picture, and that is no change of scale.
    let real_width = if real_width.abs_diff(width) < 32 { width } else { real_width };
    let scaled = |length: usize| length * real_width / width.max(1);
    let mut patches = vec![Patch::default(); areas.len()];
    for y in 0..scaled(areas.iter().map(|area| area.bottom).max()?) {
        let Some(row) = reader.next_row().ok()? else { break };
        for (area, patch) in areas.iter().zip(&mut patches) {
            if (scaled(area.top)..scaled(area.bottom)).contains(&y) {
                let pixels = row.data().chunks(samples).take(scaled(area.right)).skip(scaled(area.left));
                patch.0.extend(pixels.map(|pixel| pixel.first_chunk().copied().unwrap_or([pixel[0]; 3])));
            }
        }
    }
    Some(patches)
}

impl Patch {
    /// Whether altering something changed this patch by `least`. What has not come back `after` moved by itself.
    pub fn answers_to(&self, altered: &Self, after: &Self, least: u32) -> bool {
        let pixels = self.0.iter().zip(&altered.0).zip(&after.0);
        let changed = pixels.filter(|((shown, altered), after)| {
            differ(**shown, **altered, least) && differ(**after, **altered, least) && !differ(**shown, **after, least)
        });
        changed.count() >= FEWEST_CHANGED
    }

    pub fn is_flat(&self, least: u32) -> bool {
        self.0.iter().all(|pixel| !differ(*pixel, self.0[0], least / 2))
    }
}

/// The same measure as `distance` in `script/colour.js`.
fn differ(one: Colour, other: Colour, least: u32) -> bool {
    let squared = |channel: usize| u32::from(one[channel].abs_diff(other[channel])).pow(2);
    30 * squared(0) + 59 * squared(1) + 11 * squared(2) >= 100 * least.pow(2)
}

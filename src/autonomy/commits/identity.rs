//! Knows a file or a folder again after it has been moved.

use std::collections::BTreeSet;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// A folder of build products may hold millions.
const MAX_INSIDE_ONE: usize = 1000;
const MAX_INSIDE_ALL: usize = 20_000;

pub fn of(place: &Path) -> Option<u64> {
    let metadata = place.symlink_metadata().ok()?;
    // The number of a deleted file soon goes to a new one, and only the time tells them apart.
    let born = metadata.created().or_else(|_| metadata.modified()).ok()?;
    let born = born.duration_since(SystemTime::UNIX_EPOCH).ok()?;
    let hash = blake3::hash(format!("{} {born:?}", metadata.ino()).as_bytes());
    hash.as_bytes().first_chunk().copied().map(u64::from_le_bytes)
}

/// Of these places, and of what may be moved out of them.
pub fn of_all_in(places: &[PathBuf]) -> BTreeSet<u64> {
    let inside = |place: &PathBuf| {
        let walk = ignore::WalkBuilder::new(place).standard_filters(false).build();
        walk.flatten().take(MAX_INSIDE_ONE).map(ignore::DirEntry::into_path)
    };
    // A walk follows a link that it starts at, and what lies behind that was not ignored.
    let folders = places.iter().filter(|place| !place.is_symlink() && place.is_dir());
    let all = places.iter().cloned().chain(folders.flat_map(inside).take(MAX_INSIDE_ALL));
    all.filter_map(|place| of(&place)).collect()
}

//! Unpacks a zip archive into one folder, and nowhere else.

use std::fs::{self, File};
use std::io::{self, BufReader, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Component, Path};

use anyhow::{Context, Result, ensure};
use zip::ZipArchive;

use crate::sys::text;

const MAX_BYTES: u64 = 2 << 30;

pub fn unpack(archive: File, folder: &Path) -> Result<()> {
    let mut archive = ZipArchive::new(BufReader::new(archive)).context("it is not a whole zip archive")?;
    let mut room = MAX_BYTES;
    for index in 0..archive.len() {
        let mut entry = archive.by_index(index)?;
        let name = entry.name()?.into_owned();
        let shown = text::quote(&name);
        let stays_inside =
            Path::new(&name).components().all(|it| matches!(it, Component::Normal(_) | Component::CurDir));
        ensure!(stays_inside, "its entry {shown} leads outside its folder");
        // Neither program comes with a link, and a later entry could be written through one.
        ensure!(!entry.is_symlink(), "its entry {shown} is a link");
        if entry.is_dir() {
            continue;
        }
        let is_a_program = entry.unix_mode().is_none_or(|mode| mode & 0o100 != 0);
        let written = write(&folder.join(&name), is_a_program, entry.by_ref().take(room));
        room -= written.with_context(|| format!("its entry {shown}"))?;
        ensure!(room > 0, "it holds more than the limit of {} GiB", MAX_BYTES >> 30);
    }
    Ok(())
}

fn write(path: &Path, is_a_program: bool, mut content: impl Read) -> io::Result<u64> {
    path.parent().map(fs::create_dir_all).transpose()?;
    let mode = if is_a_program { 0o755 } else { 0o644 };
    io::copy(&mut content, &mut File::options().write(true).create_new(true).mode(mode).open(path)?)
}

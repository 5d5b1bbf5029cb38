//! Where `verify install` keeps its browser and driver, and what to do if they cannot be loaded.

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

use crate::sys::{files, process};

pub const BROWSER: &str = "chrome-headless-shell";
pub const DRIVER: &str = "chromedriver";
/// A file in the cache, which names the version in use.
const CURRENT: &str = "current";

/// A browser and its driver, each in a folder as its archive has it.
pub struct Downloaded {
    pub folder: PathBuf,
    pub platform: &'static str,
}

/// Chrome for Testing's name for this machine.
pub fn platform() -> Option<&'static str> {
    match (OS, ARCH) {
        ("linux", "x86_64") => Some("linux64"),
        ("linux", "aarch64") => Some("linux-arm64"),
        ("macos", "x86_64") => Some("mac-x64"),
        ("macos", "aarch64") => Some("mac-arm64"),
        _ => None,
    }
}

/// It has a folder for each version.
pub fn cache() -> Result<PathBuf> {
    let usual = || Some(std::env::home_dir()?.join(if OS == "macos" { "Library/Caches" } else { ".cache" }));
    let named = std::env::var_os("XDG_CACHE_HOME").map(PathBuf::from).filter(|path| path.is_absolute());
    Ok(named.or_else(usual).context("this user has no home folder; set XDG_CACHE_HOME")?.join("verify/chrome"))
}

impl Downloaded {
    pub fn current() -> Option<Self> {
        let cache = cache().ok()?;
        let version = std::fs::read_to_string(cache.join(CURRENT)).ok()?;
        Some(Self { folder: cache.join(version.trim()), platform: platform()? }).filter(Self::is_whole)
    }

    pub fn make_current(&self) -> Result<()> {
        let version = self.folder.file_name().unwrap_or_default();
        files::write_atomically(&self.folder.with_file_name(CURRENT), version.as_encoded_bytes())
    }

    pub fn is_whole(&self) -> bool {
        [BROWSER, DRIVER].iter().all(|name| self.program(name).is_file())
    }

    pub fn program(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{name}-{}", self.platform)).join(name)
    }
}

/// Whether these are the words of a loader that could not start a program.
pub fn is_about_a_library(output: &str) -> bool {
    output.contains("error while loading shared libraries")
}

/// The loader names only the first library that it misses.
pub fn how_to_get_libraries(browser: &Path) -> String {
    let listing = process::tool("ldd", [browser]).stdin_null().stderr_null().unchecked().read().unwrap_or_default();
    let missing: Vec<_> = listing.lines().filter_map(|line| line.trim().strip_suffix(" => not found")).collect();
    let names = if missing.is_empty() { String::new() } else { format!(" ({})", missing.join(", ")) };
    let advice = format!("help: install the system libraries that the browser lacks{names}");
    let list = browser.with_file_name("deb.deps");
    if !list.is_file() {
        return format!("{advice}; installing the system's own Chromium brings them");
    }
    format!(
        "{advice}\nhelp: on Debian and Ubuntu, as root: apt-get update && apt-get satisfy --no-install-recommends \
         \"$(paste -sd, '{}')\"\nhelp: elsewhere, installing the system's own Chromium brings them",
        list.display()
    )
}

//! Fetches a headless Chrome and its driver into the user's cache, whole or not at all.

mod archive;
mod download;
mod release;

use std::env::consts::{ARCH, OS};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;

use self::release::Release;
use crate::drivers::browser::downloaded::{self, BROWSER, DRIVER, Downloaded};
use crate::drivers::browser::driver::FROM_THE_SYSTEM;
use crate::sys::files::Lock;
use crate::sys::{process, text};

const START_LIMIT: Duration = Duration::from_mins(1);

#[derive(Serialize)]
pub struct Installed {
    pub version: String,
    pub browser: PathBuf,
    pub driver: PathBuf,
    /// What to do, if the system lacks libraries for them.
    pub lacks: Option<String>,
}

/// With no `version`, it is the stable one.
pub async fn run(version: Option<&str>, note: &dyn Fn(&str)) -> Result<Installed> {
    let platform = downloaded::platform()
        .with_context(|| format!("Chrome for Testing has no build for {OS} on {ARCH}\nhelp: {FROM_THE_SYSTEM}"))?;
    let release = Release::find(version, platform).await?;
    let cache = Cache::open(note).await?;
    let previous = Downloaded::current().map(|previous| previous.folder);
    let target = Downloaded { folder: cache.folder.join(&release.version), platform };
    let refusal = match target.is_whole().then(|| loaders_refusal(&target)) {
        Some(Ok(refusal)) => refusal,
        Some(Err(_)) | None => fetch(&release, &target, &cache, note).await?,
    };
    target.make_current()?;
    if previous.as_ref() != Some(&target.folder) {
        // A run may still be using the previous one.
        cache.remove_folders(|folder| *folder != target.folder && Some(folder) != previous.as_ref());
    }
    let browser = target.program(BROWSER);
    let lacks = refusal.map(|refusal| format!("{refusal}\n{}", downloaded::how_to_get_libraries(&browser)));
    Ok(Installed { version: release.version, driver: target.program(DRIVER), browser, lacks })
}

/// Nothing reaches `target` until both programs have been unpacked and tried.
async fn fetch(release: &Release, target: &Downloaded, cache: &Cache, note: &dyn Fn(&str)) -> Result<Option<String>> {
    let unwritable = || format!("cannot write to {}", cache.folder.display());
    let scratch = tempfile::Builder::new().prefix(Cache::SCRATCH).tempdir_in(&cache.folder).with_context(unwritable)?;
    let staged = Downloaded { folder: scratch.path().join("unpacked"), platform: target.platform };
    for (name, url) in &release.archives {
        let shown = download::shown(url);
        note(&format!("fetching {shown}"));
        let mut file = tempfile::tempfile_in(&scratch).with_context(unwritable)?;
        ensure!(download::get(url, &mut file).await?, "{shown} does not exist\nhelp: {FROM_THE_SYSTEM}");
        archive::unpack(file, &staged.folder).with_context(|| format!("cannot unpack {shown}"))?;
        ensure!(staged.program(name).is_file(), "{shown} does not hold `{name}`");
    }
    let refusal = loaders_refusal(&staged)?;
    drop(std::fs::remove_dir_all(&target.folder));
    std::fs::rename(&staged.folder, &target.folder).with_context(unwritable)?;
    Ok(refusal)
}

/// Starts both programs. A missing library is no fault of theirs, and any other failure is an error.
fn loaders_refusal(programs: &Downloaded) -> Result<Option<String>> {
    for name in [BROWSER, DRIVER] {
        let Err(why) = start(&programs.program(name)) else { continue };
        let why = format!("{why:#}").replace(&format!("{}: ", programs.program(name).display()), "");
        let why = format!("`{name}` does not run on this machine: {}", text::excerpt(&why, 400));
        ensure!(downloaded::is_about_a_library(&why), "{why}\nhelp: {FROM_THE_SYSTEM}");
        return Ok(Some(why));
    }
    Ok(None)
}

fn start(program: &Path) -> Result<()> {
    let started = process::tool(program, ["--version"]).stdin_null().stdout_null().stderr_capture().unchecked().start();
    let handle = started.context("it cannot be started, as on a Linux without glibc's loader")?;
    let Some(output) = handle.wait_timeout(START_LIMIT)? else {
        drop(handle.kill());
        bail!("it did not say its version within {}", text::limit(START_LIMIT));
    };
    ensure!(output.status.success(), "{} ({})", String::from_utf8_lossy(&output.stderr).trim(), output.status);
    Ok(())
}

/// The cache, while no other install can use it.
struct Cache {
    folder: PathBuf,
    _lock: Lock,
}

impl Cache {
    /// Starts the name of a folder that is being filled.
    const SCRATCH: &str = ".partial-";

    async fn open(note: &dyn Fn(&str)) -> Result<Self> {
        let folder = downloaded::cache()?;
        let mut has_said = false;
        let lock = loop {
            std::fs::create_dir_all(&folder)
                .with_context(|| format!("cannot make {}; XDG_CACHE_HOME names another place", folder.display()))?;
            if let Some(lock) = Lock::try_folder(&folder)? {
                break lock;
            }
            if !std::mem::replace(&mut has_said, true) {
                note("waiting for another `verify install`");
            }
            tokio::time::sleep(Duration::from_millis(100)).await;
        };
        let cache = Self { folder, _lock: lock };
        // An install that was killed could not tidy up.
        cache.remove_folders(|folder| {
            folder.file_name().is_some_and(|it| it.to_string_lossy().starts_with(Self::SCRATCH))
        });
        Ok(cache)
    }

    fn remove_folders(&self, is_spare: impl Fn(&PathBuf) -> bool) {
        let entries = self.folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        entries.filter(|path| path.is_dir() && is_spare(path)).for_each(|folder| drop(std::fs::remove_dir_all(folder)));
    }
}

impl Drop for Cache {
    /// A first install that failed leaves no empty folders either.
    fn drop(&mut self) {
        self.folder.ancestors().take(2).for_each(|folder| drop(std::fs::remove_dir(folder)));
    }
}

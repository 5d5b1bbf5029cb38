//! `verify install`.

use std::io::Write;

use anyhow::{Context, Result};

use super::signals::{self, Ended};
use super::{print, print_error, print_json};
use crate::app::install;
use crate::sys::text::clean;

pub fn run(version: Option<&str>, json: bool) -> Result<u8> {
    let note = |words: &str| drop(writeln!(std::io::stderr(), "{}", clean(words)));
    let ended = signals::run(async |interrupt| interrupt.run_until_cancelled(install::run(version, &note)).await)?;
    let installed = match ended {
        Ended::Naturally(installed) => installed.context("the install was interrupted")??,
        Ended::BySignal(exit_code) => return Ok(exit_code),
    };
    if json {
        print_json(&installed);
    } else {
        print(&format!("version  {}\n", installed.version));
        print(&format!("browser  {}\n", installed.browser.display()));
        print(&format!("driver   {}\n", installed.driver.display()));
    }
    let Some(lacks) = installed.lacks else { return Ok(0) };
    print_error(&lacks);
    Ok(1)
}

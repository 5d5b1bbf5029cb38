//! Plain `verify`: judge the project and write the reports.

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Args;

use super::signals::{self, Ended};
use crate::gate::{self, Gate};
use crate::manifest::settings::BrowserKind;
use crate::project::Project;
use crate::report::progress::Progress;
use crate::report::{junit, terminal};
use crate::store;
use crate::verdict::{Report, Verdict};

#[derive(Args)]
pub struct Arguments {
    /// Walk only these features; the verdict is then at best `partial`
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,

    /// Leave these features out; the verdict is then at best `partial`
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    skip: Vec<String>,

    /// Start nothing new after the first failure
    #[arg(long)]
    fail_fast: bool,

    /// Print the report as one JSON object
    #[arg(long, help_heading = "Reports")]
    json: bool,

    /// Write a JUnit XML report
    #[arg(long, value_name = "PATH", help_heading = "Reports")]
    junit: Option<PathBuf>,

    #[command(flatten)]
    running: Running,
}

/// How to run, for every command that walks paths.
#[derive(Args)]
pub struct Running {
    /// How many checks, or paths under `parallel`, may run at once [default: by the number of cores]
    #[arg(long, short, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,

    /// The browser, in place of the manifest's
    #[arg(long, help_heading = "Browser")]
    browser: Option<BrowserKind>,

    /// Show the browser's window
    #[arg(long, help_heading = "Browser")]
    headed: bool,

    /// Use a driver that is already running, or a Selenium Grid
    #[arg(long, value_name = "URL", help_heading = "Browser")]
    webdriver: Option<String>,
}

impl Running {
    pub fn options(&self) -> gate::Options {
        let (browser, headed, webdriver) = (self.browser, self.headed, self.webdriver.clone());
        gate::Options { jobs: self.jobs.map(usize::from), browser, headed, webdriver, ..gate::Options::default() }
    }
}

pub fn run(manifest: Option<&Path>, arguments: &Arguments) -> u8 {
    let mut report = judge(manifest, arguments).unwrap_or_else(|error| Report::error(&format!("{error:#}")));
    if let Err(error) = arguments.write_files(&report)
        && report.verdict != Verdict::Error
    {
        report = Report::error(&format!("{error:#}"));
    }
    if arguments.json {
        super::print_json(&report);
    }
    match &report.reason {
        Some(reason) if report.verdict == Verdict::Error => super::print_error(reason),
        _ if arguments.json => {}
        _ => super::print(&terminal::render(&report)),
    }
    report.exit_code
}

fn judge(manifest: Option<&Path>, arguments: &Arguments) -> Result<Report> {
    // A run that is killed must not leave the last one's green report standing.
    let unfinished = || arguments.write_files(&Report::error("this run has not finished"));
    unfinished()?;
    let project = Project::find(manifest)?;
    let options = gate::Options {
        only: arguments.only.clone(),
        skip: arguments.skip.clone(),
        fail_fast: arguments.fail_fast,
        reports: arguments.report_files(),
        ..arguments.running.options()
    };
    let progress = Progress::new();
    let ended = signals::run(async |interrupt| {
        let gate = Gate { project: &project, options: &options, observer: &progress, interrupt };
        let lock = gate.lock().await?;
        // The run that this one waited for may have written the same files.
        unfinished()?;
        gate.judge(&lock).await
    });
    match ended? {
        Ended::Naturally(report) => report,
        Ended::BySignal(exit_code) => Ok(Report { exit_code, ..Report::error("the run was interrupted") }),
    }
}

impl Arguments {
    fn write_files(&self, report: &Report) -> Result<()> {
        let is_final = report.verdict != Verdict::Error;
        for path in self.junit.iter().filter(|path| is_final || !path.starts_with("/dev")) {
            store::write_atomically(path, &junit::render(report)?)?;
        }
        Ok(())
    }

    /// The reports, and the files that the shell sends this run's own output to.
    fn report_files(&self) -> Vec<PathBuf> {
        let redirected = ["/dev/stdout", "/dev/stderr"].map(PathBuf::from);
        self.junit.iter().chain(&redirected).filter_map(|path| path.canonicalize().ok()).collect()
    }
}

//! Plain `verify`, and `verify merge`: reach a verdict and write the reports.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use clap::Args;

use super::{print, print_error, print_json};
use crate::app::Options;
use crate::app::gate::{self, Shard};
use crate::manifest::settings::BrowserKind;
use crate::model::report::{Report, Verdict};
use crate::plan::project::Project;
use crate::report::files::{Format, ReportFile};
use crate::report::{github, terminal};
use crate::verdict;

#[derive(Args)]
pub struct Arguments {
    /// Walk only these features, by id or glob; the verdict is then at best `partial`
    #[arg(long, value_name = "ID", value_delimiter = ',', help_heading = "Selection")]
    only: Vec<String>,

    /// Walk only the features with one of these tags, beside those of `--only`
    #[arg(long = "tag", value_name = "NAME", value_delimiter = ',', help_heading = "Selection")]
    tags: Vec<String>,

    /// Leave these features out, by id or glob
    #[arg(long, value_name = "ID", value_delimiter = ',', help_heading = "Selection")]
    skip: Vec<String>,

    /// Walk every Nth feature, starting at the Kth; `verify merge` joins the reports
    #[arg(long, value_name = "K/N", help_heading = "Selection")]
    shard: Option<Shard>,

    /// Start nothing new after the first failure
    #[arg(long)]
    fail_fast: bool,

    /// Run every check, even one that has passed on these same files
    #[arg(long)]
    fresh: bool,

    /// Ask every feature to pass this many walks
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..))]
    repeat: Option<u16>,

    /// Hold the contract against this commit, in place of the last accepted one
    #[arg(long, value_name = "REV")]
    base: Option<String>,

    #[command(flatten)]
    reports: Reports,

    #[command(flatten)]
    running: Running,
}

#[derive(Args)]
pub struct Reports {
    /// Write a JUnit XML report
    #[arg(long, value_name = "PATH", help_heading = "Reports")]
    junit: Option<PathBuf>,

    /// Write a report for people, as one HTML file
    #[arg(long, value_name = "PATH", help_heading = "Reports")]
    html: Option<PathBuf>,
}

/// How to run, for every command that walks paths.
#[derive(Args)]
#[command(about = None, long_about = None)]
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

    /// The name or address at which a remote browser reaches this machine's services
    #[arg(long, value_name = "HOST", env = "VERIFY_SERVICE_HOST", help_heading = "Browser")]
    service_host: Option<String>,
}

impl Running {
    pub fn options(&self) -> Options {
        let browser = self.browser;
        let headed = self.headed;
        let webdriver = self.webdriver.clone();
        let service_host = self.service_host.clone();
        Options { jobs: self.jobs.map(usize::from), browser, headed, webdriver, service_host, ..Options::default() }
    }

    /// Whether any was given on the command line.
    fn is_given(&self) -> bool {
        self.jobs.is_some() || self.browser.is_some() || self.headed || self.webdriver.is_some()
    }
}

impl Arguments {
    pub fn is_given(&self) -> bool {
        let is_selection =
            !self.only.is_empty() || !self.tags.is_empty() || !self.skip.is_empty() || self.shard.is_some();
        is_selection
            || self.fail_fast
            || self.fresh
            || self.repeat.is_some()
            || self.base.is_some()
            || self.reports.paths().next().is_some()
            || self.running.is_given()
    }
}

pub fn run(manifest: Option<&Path>, arguments: &Arguments, json: bool) -> u8 {
    let project = Project::find(manifest);
    let root = project.as_ref().map(|project| project.root.clone()).unwrap_or_default();
    let judged = arguments.reports.mark_unfinished().and(project).and_then(|project| judge(&project, arguments));
    arguments.reports.deliver(judged, &root, json)
}

fn judge(project: &Project, arguments: &Arguments) -> Result<Report> {
    // The shell may be sending this run's own output into the project.
    let written = arguments.reports.paths().chain(["/dev/stdout", "/dev/stderr"].map(Path::new));
    let options = Options {
        only: arguments.only.clone(),
        tags: arguments.tags.clone(),
        skip: arguments.skip.clone(),
        shard: arguments.shard,
        base: arguments.base.clone(),
        fresh: arguments.fresh,
        repeat: arguments.repeat.map(usize::from),
        fail_fast: arguments.fail_fast,
        keeps_details: arguments.reports.html.is_some(),
        reports: written.filter_map(|path| path.canonicalize().ok()).collect(),
        ..arguments.running.options()
    };
    let mut report = Report::error("the run was interrupted");
    let exit_code = super::with_app(project, &options, async |app| {
        let lock = app.lock().await?;
        // The run that this one waited for may have written the same files.
        arguments.reports.mark_unfinished()?;
        report = Box::pin(gate::judge(app, &lock)).await?;
        Ok(report.exit_code)
    })?;
    Ok(if exit_code == report.exit_code {
        report
    } else {
        Report { exit_code, ..Report::error("the run was interrupted") }
    })
}

pub fn merge(shards: &[PathBuf], reports: &Reports, json: bool) -> u8 {
    let read = |path: &PathBuf| {
        let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
        Report::parse(&encoding_rs::UTF_8.decode(&bytes).0)
            .with_context(|| format!("{} is not a report of `verify --json`", path.display()))
    };
    reports.deliver(
        shards.iter().map(read).collect::<Result<Vec<_>>>().map(|shards| verdict::merge(&shards)),
        Path::new(""),
        json,
    )
}

impl Reports {
    /// For a command line that cannot be read as a whole.
    pub fn among(arguments: &[OsString]) -> Self {
        let words: Vec<_> = arguments.iter().map(|it| it.to_string_lossy()).take_while(|it| it != "--").collect();
        let earlier_report = |option: &str| {
            let apart = words.windows(2).find(|pair| pair[0] == option).map(|pair| &*pair[1]);
            let joined = words.iter().find_map(|word| word.strip_prefix(option)?.strip_prefix('='));
            apart.or(joined).map(PathBuf::from).filter(|path| path.is_file())
        };
        Self { junit: earlier_report("--junit"), html: earlier_report("--html") }
    }

    fn paths(&self) -> impl Iterator<Item = &Path> {
        self.junit.iter().chain(&self.html).map(PathBuf::as_path)
    }

    fn files(&self) -> impl Iterator<Item = ReportFile> {
        let named = [(self.junit.clone(), Format::Junit), (self.html.clone(), Format::Html)];
        named.into_iter().filter_map(|(path, format)| Some(ReportFile { path: path?, format }))
    }

    /// Each is tried, so that one which fails does not leave the other green.
    fn for_each_file(&self, write: impl Fn(&ReportFile) -> Result<()>) -> Result<()> {
        self.files().map(|file| write(&file)).reduce(Result::and).unwrap_or(Ok(()))
    }

    pub fn mark_unfinished(&self) -> Result<()> {
        self.for_each_file(ReportFile::mark_unfinished)
    }

    fn write(&self, report: &Report, root: &Path) -> Result<()> {
        self.for_each_file(|file| file.write(report, root))
    }

    /// Writes and prints the reports, and returns the exit code. `root` is the manifest's folder.
    fn deliver(&self, judged: Result<Report>, root: &Path, json: bool) -> u8 {
        let as_report = |error: anyhow::Error| Report::error(&format!("{error:#}"));
        let mut report = judged.unwrap_or_else(as_report);
        if let Err(error) = self.write(&report, root)
            && report.verdict != Verdict::Error
        {
            report = as_report(error);
            drop(self.write(&report, root));
        }
        if json {
            print_json(&report);
        }
        match &report.reason {
            Some(reason) if report.verdict == Verdict::Error => print_error(reason),
            _ if json => {}
            _ => print(&terminal::render(&report)),
        }
        if let Some(failure) = super::output::failure() {
            report = Report::error(failure);
            drop(self.write(&report, root));
        }
        github::publish(&report, root);
        report.exit_code
    }
}

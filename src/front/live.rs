//! `verify try`, and the session behind it.

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::Args;
use serde_json::json;

use super::judge::Running;
use super::{print, print_json, signals, with_app};
use crate::app::Options;
use crate::app::live::keep::{self, Kept};
use crate::app::live::{self, Browsing, Start, Wish};
use crate::plan::project::Project;
use crate::report::tried;
use crate::sys::background::Listener;
use crate::sys::text::{clean, plural};

pub const EXAMPLES: &str = r#"Examples:
  verify try 'open = "/"'
  verify try 'fill = "Note", with = "{{unique}}"' 'click = "Add"'
  verify try 'reload = true' 'see = "{{unique}}"'
  verify try --keep add-note
  verify try --from add-note:2"#;

#[derive(Args)]
pub struct Arguments {
    /// A step as a path has it, with or without its braces [default: list the page]
    #[arg(value_name = "STEP")]
    steps: Vec<String>,

    /// Start afresh after this feature's path, or after its first N steps
    #[arg(long, value_name = "ID[:N]", group = "how")]
    from: Option<String>,

    /// Start afresh with no steps
    #[arg(long, group = "how")]
    new: bool,

    /// Drop the last step
    #[arg(long, group = "how")]
    undo: bool,

    /// Write the steps that passed into the manifest, as this feature's path
    #[arg(long, value_name = "ID")]
    keep: Option<String>,

    /// Save a picture of the page
    #[arg(long, value_name = "PATH")]
    screenshot: Option<PathBuf>,

    /// End the session, and forget its steps
    #[arg(long, conflicts_with_all = ["how", "steps", "screenshot"])]
    end: bool,

    #[command(flatten)]
    running: Running,
}

pub fn run(project: &Project, arguments: &Arguments, json: bool) -> Result<u8> {
    // The shell may be sending this call's own output into the project.
    let reports =
        ["/dev/stdout", "/dev/stderr"].iter().filter_map(|path| Path::new(path).canonicalize().ok()).collect();
    let options = Options { reports, ..arguments.running.options() };
    let wish = wish(project, arguments, &options)?;
    let has_more_to_do = !wish.steps.is_empty() || wish.screenshot.is_some() || !matches!(wish.start, Start::WhereItIs);
    with_app(project, &options, async |app| {
        let mut exit_code = 0;
        let mut all = json!({ "exit_code": 0 });
        let say = |words: String| print(if json { "" } else { &words });
        if has_more_to_do || (arguments.keep.is_none() && !arguments.end) {
            let tried = Box::pin(live::try_steps(app, wish)).await?;
            say(tried::render(&tried));
            exit_code = tried.exit_code;
            all = json!(tried);
            all["path"] = json!(tried.path.iter().map(|step| clean(step)).collect::<Vec<_>>());
        }
        if let Some(id) = arguments.keep.as_ref().filter(|_| exit_code == 0) {
            let kept = keep::keep(project, id)?;
            say(describe(&kept));
            all["kept"] = json!(kept);
        }
        if arguments.end {
            say(if live::end(project).await { "the session has ended\n" } else { "no session was running\n" }.into());
        }
        if json {
            print_json(&all);
        }
        Ok(exit_code)
    })
}

fn wish(project: &Project, arguments: &Arguments, options: &Options) -> Result<Wish> {
    let start = match &arguments.from {
        Some(from) => after(project, from),
        None if arguments.new => Start::Afresh,
        None if arguments.undo => Start::OneStepBack,
        None => Start::WhereItIs,
    };
    Ok(Wish {
        start,
        steps: arguments.steps.clone(),
        screenshot: arguments.screenshot.as_deref().map(place_for_a_picture).transpose()?,
        browsing: Some(Browsing::of(options)).filter(|browsing| *browsing != Browsing::default()),
    })
}

/// An id may itself end in `:2`.
fn after(project: &Project, from: &str) -> Start {
    let counted = from.rsplit_once(':').and_then(|(id, count)| Some((id, count.parse().ok()?)));
    match counted.filter(|_| project.plan().is_ok_and(|plan| plan.index_of(from).is_err())) {
        Some((id, count)) => Start::After(id.to_owned(), Some(count)),
        None => Start::After(from.to_owned(), None),
    }
}

fn place_for_a_picture(path: &Path) -> Result<PathBuf> {
    let mut start = vec![];
    ensure!(!path.exists() || path.is_file(), "{} is not a file", path.display());
    drop(std::fs::File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)));
    ensure!(start.is_empty() || start == b"\x89PNG", "{} is not a picture, so it is not replaced", path.display());
    Ok(std::path::absolute(path)?)
}

fn describe(Kept { feature, location, is_new, similar, steps, replaced, lacks }: &Kept) -> String {
    let kind = if *is_new { "the new feature" } else { "the feature" };
    let mut lines = vec![format!("kept {} as {kind} `{feature}`, at {location}", plural(steps.len(), "step"))];
    lines.extend(similar.clone());
    lines.extend(replaced.iter().map(|step| format!("it no longer has {step}")));
    lines.extend(lacks.iter().map(|lack| format!("it is still unproven: {lack}")));
    lines.push("next: `verify` judges it, and `verify try --new STEP…` begins another path\n".into());
    clean(&lines.join("\n"))
}

/// The life of the process in the background.
pub fn be_the_session(project: &Project) -> Result<u8> {
    let listener = Listener::inherit()?;
    let ended = signals::run(async |interrupt| live::session::serve(project, &listener, interrupt).await);
    listener.leave();
    ended.map(|_| 0)
}

//! `verify init`, `import`, `look` and `doctor`.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result, bail};
use clap::Args;
use serde_json::json;

use super::judge::Running;
use super::{print, print_error, print_json, with_app};
use crate::app::adopt::{first_feature, import, init};
use crate::app::doctor;
use crate::app::look::{self, Look};
use crate::manifest::source::Source;
use crate::manifest::{Manifest, edit};
use crate::plan::Plan;
use crate::plan::files::{self, Files, WorkTree};
use crate::plan::project::{MANIFEST, Project};
use crate::report::{terminal, wording};
use crate::sys::files::write_atomically;
use crate::sys::text::{clean, plural};

pub const SECOND_READER: &str = "for a second reader of each path, put `reviewer = \"claude -p\"` in `[settings]`";

#[derive(Args)]
pub struct LookArguments {
    /// The page [default: /, or where `--after` ends]
    #[arg(value_name = "PATH")]
    address: Option<String>,

    /// Walk this feature first, as to sign in
    #[arg(long, value_name = "ID")]
    after: Option<String>,

    #[command(flatten)]
    running: Running,
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

pub fn init(manifest: Option<&Path>) -> Result<u8> {
    let path = manifest.unwrap_or(Path::new(MANIFEST));
    let draft = init::draft(folder_of(path))?;
    match std::fs::File::create_new(path)
        .and_then(|mut file| file.write_all(format!("{}{}", draft.head, draft.feature).as_bytes()))
    {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            bail!("{} is already there, and `verify init` overwrites nothing", path.display())
        }
        written => written.with_context(|| format!("cannot write {}", path.display()))?,
    }
    let stacks = if draft.stacks.is_empty() { "no known stack".into() } else { draft.stacks.join(" and ") };
    let step = if draft.has_pages { "open = \"/\"" } else { "run = \"…\"" };
    let next = [
        ("verify doctor", "says what is missing"),
        (&format!("verify try '{step}'"), "takes a step, and shows what it changed and what to try next"),
        ("verify try --keep ID", "makes the steps that passed a feature's path"),
        ("verify", "judges"),
    ];
    let next = next.map(|(command, effect)| format!("  {command:24}  {effect}\n")).concat();
    print(&format!("wrote {} for {stacks}\nnext:\n{next}{SECOND_READER}\n", path.display()));
    Ok(0)
}

pub fn import(manifest: Option<&Path>, file: &Path) -> Result<u8> {
    let name = file.display().to_string();
    let list =
        Source::decode(&name, &WorkTree(Path::new("")).read(&name).with_context(|| format!("cannot read {name}"))?)?;
    let items = import::read(&name, &list.text).with_context(|| format!("cannot import {name}"))?;
    let path = Project::find(manifest)
        .map_or_else(|_| manifest.unwrap_or(Path::new(MANIFEST)).to_owned(), |it| it.root.join(it.manifest));
    let tree = WorkTree(folder_of(&path));
    let own_name = path.file_name().unwrap_or_default().to_string_lossy();
    let bytes = if path.exists() { tree.read(&own_name)? } else { init::draft(folder_of(&path))?.head.into_bytes() };
    let old = Source::decode(&own_name, &bytes)?;
    let known = if edit::has_features(&old.text) { Manifest::parse(&old)?.features } else { vec![] };
    let without_placeholder = first_feature::remove(&old.text, &known);
    let (tables, count) = import::additions(&items, &known, edit::requires_browser(&old.text));
    if count > 0 {
        let text = edit::add_features(without_placeholder.as_ref().unwrap_or(&old.text), &tables)
            .with_context(|| format!("{own_name} is not valid, so nothing was changed"))?;
        Plan::load(&files::WithManifest { files: tree, name: &own_name, text: &text }, &own_name)
            .context("the result would not be valid, so nothing was changed")?;
        write_atomically(&path, edit::with_line_ends_of(&bytes, text).as_bytes())?;
    }
    print(&format!("added {} to {own_name}; {} there already\n", plural(count, "feature"), items.len() - count));
    if count > 0 && without_placeholder.is_some() {
        print("removed the placeholder `first`\n");
    }
    Ok(0)
}

pub fn look(project: &Project, arguments: &LookArguments, json: bool) -> Result<u8> {
    with_app(project, &arguments.running.options(), async |app| {
        let _lock = app.lock().await?;
        let looking = look::look(app, arguments.address.as_deref(), arguments.after.as_deref());
        let Look { scene, failure } = Box::pin(looking).await?;
        let outline = scene.outline.as_ref().map(wording::outline).unwrap_or_default();
        if json {
            print_json(&json!({ "outline": outline, "screenshot": scene.screenshot, "failure": failure }));
        } else {
            for line in &outline {
                print(&format!("{line}\n"));
            }
            scene.screenshot.iter().for_each(|path| print(&format!("\nscreenshot: {}\n", path.display())));
            if let Some(failure) = &failure {
                print_error(&terminal::describe("the way there", failure, !outline.is_empty()));
            }
        }
        Ok(u8::from(failure.is_some()))
    })
}

pub fn doctor(project: &Project, running: &Running) -> Result<u8> {
    let plan = project.plan()?;
    with_app(project, &running.options(), async |app| {
        let findings =
            doctor::examine(project, &plan, app.browser_options(&plan, &project.own_folder()?.join("doctor"))).await;
        print(&format!(
            "ok       {}: {}, {}\n",
            project.manifest,
            plural(plan.checks.len(), "check"),
            plural(plan.features.len(), "feature")
        ));
        for doctor::Finding { subject, fix } in &findings {
            print(&fix.as_ref().map_or(format!("ok       {subject}\n"), |fix| {
                format!("missing  {subject}: {}\n", clean(fix).replace('\n', "\n         "))
            }));
        }
        plan.left_out_notes().for_each(|note| print(&format!("note: {note}\n")));
        Ok(u8::from(findings.iter().any(|finding| finding.fix.is_some())))
    })
}

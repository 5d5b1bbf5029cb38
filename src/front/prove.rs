//! `verify prove`.

use anyhow::Result;
use clap::Args;
use serde_json::json;

use super::judge::Running;
use super::{print, print_json};
use crate::app::{Options, gate, prove};
use crate::plan::project::Project;
use crate::report::{self, terminal};

#[derive(Args)]
pub struct Arguments {
    /// Walk the paths written since this commit against its code, where they must fail
    #[arg(long, value_name = "REV", required_unless_present = "all")]
    base: Option<String>,

    /// Run the gate, and challenge every path as if it were new
    #[arg(long)]
    all: bool,

    /// Try only these features
    #[arg(long, value_name = "ID", value_delimiter = ',')]
    only: Vec<String>,

    #[command(flatten)]
    running: Running,
}

pub fn run(project: &Project, arguments: &Arguments, json: bool) -> Result<u8> {
    let options =
        Options { only: arguments.only.clone(), challenges_all: arguments.all, ..arguments.running.options() };
    super::with_app(project, &options, async |app| {
        let lock = app.lock().await?;
        let mut exit_code = 0;
        let mut words = String::new();
        let mut whole = json!({});
        if let Some(base) = &arguments.base {
            let findings = Box::pin(prove::prove(app, base)).await?;
            exit_code = findings.verdict().exit_code();
            words = report::prove::render(&findings);
            whole = report::prove::json(&findings);
        }
        if arguments.all {
            let judged = Box::pin(gate::judge(app, &lock)).await?;
            exit_code = if exit_code == 0 { judged.exit_code } else { exit_code };
            words += &terminal::render(&judged);
            whole["features"] = json!(judged.features);
        }
        if json {
            print_json(&whole);
        } else {
            print(&words);
        }
        Ok(exit_code)
    })
}

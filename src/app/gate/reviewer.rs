//! Asks the manifest's second reader about each new path that nothing else speaks against.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use futures_util::{StreamExt, stream};
use serde_json::{Map, Value};

use crate::app::App;
use crate::model::challenge::Opinion;
use crate::model::event::Event;
use crate::model::template::Template;
use crate::plan::Plan;
use crate::report::dossier::Dossier;
use crate::sys::process::log::Captured;
use crate::sys::process::{Exit, Job, Orders, Stdin};
use crate::sys::{files, shell, text};
use crate::trust::base::Marks;
use crate::trust::diff;
use crate::trust::fingerprint::Snapshot;
use crate::trust::state::State;
use crate::verdict::{self, Scrutiny};

const LIMIT: Duration = Duration::from_mins(10);
/// A reviewer mostly waits for a model.
const AT_ONCE: usize = 4;

pub struct Reviewer<'a> {
    pub app: &'a App<'a>,
    pub plan: &'a Plan,
    pub events: &'a [Event],
    pub code: &'a Snapshot,
}

impl Reviewer<'_> {
    /// Adds its opinion of each of these features to their `scrutiny`. One that it gives is kept, even if another fails.
    pub async fn ask_about(&self, features: &[usize], scrutiny: &mut [Scrutiny]) -> Result<()> {
        let known = &*scrutiny;
        let asking =
            stream::iter(features).map(|index| self.ask(*index, &known[*index])).buffered(AT_ONCE).collect::<Vec<_>>();
        let opinions = self.app.interrupt.run_until_cancelled(asking).await.context("the run was interrupted")?;
        let project = self.app.project;
        let changed = Snapshot::take(project, &self.app.options.reports, Some(self.code))?.drift_since(self.code).code;
        ensure!(
            changed.is_empty(),
            "the code changed while the reviewer read it: {}",
            text::excerpt(&changed.join(", "), 300)
        );
        for (index, opinion) in features.iter().zip(&opinions) {
            let Ok(opinion) = opinion else { continue };
            let feature = &self.plan.features[*index];
            drop(State::of(project).keep_opinion(
                &feature.id,
                &Marks::of(feature).whole,
                &self.code.fingerprint(),
                opinion,
            ));
            scrutiny[*index].review = Some(opinion.clone());
            scrutiny[*index].awaits_review = false;
        }
        opinions.into_iter().try_for_each(|opinion| opinion.map(drop))
    }

    async fn ask(&self, index: usize, scrutiny: &Scrutiny) -> Result<Opinion> {
        let project = self.app.project;
        let feature = &self.plan.features[index];
        let state = State::of(project);
        let since = scrutiny.change.as_ref().map(|change| &*change.since).unwrap_or_default();
        let dossier = Dossier {
            feature,
            walk: &verdict::passed_walk(self.events, index),
            challenges: &scrutiny.challenges,
            changes: &diff::since(project, self.plan, self.code, since)?,
            refusals: &state.trials().refusals(&feature.id).map(str::to_owned).collect::<Vec<_>>(),
        };
        self.app.observer.note(&format!("asking the reviewer about {}", feature.id));
        let opinion = self.run(dossier.render()).await;
        opinion.with_context(|| format!("the reviewer gave no answer about `{}`", feature.id))
    }

    async fn run(&self, dossier: String) -> Result<Opinion> {
        let root = &self.app.project.root;
        let script = Template::new(self.plan.settings.reviewer.clone().unwrap_or_default());
        // An agent that reviews may have this project's hooks, which must not start another gate.
        let locks = (files::LOCKS_VARIABLE.to_owned(), files::locks_with(root));
        // Claude Code will not start where this says that it runs already, as it does when its own hook runs the gate.
        let env = vec![locks, ("CLAUDECODE".to_owned(), String::new())];
        let command = shell::command(script.for_shell(|_| anyhow::Ok(None))?, root, env).map_err(|why| anyhow!(why))?;
        let stdout = Captured::default();
        let stderr = Captured::default();
        let job =
            Job::start(&Orders { stdin: Stdin::Text(dossier), ..command.into() }, stdout.sink(), Some(stderr.sink()))?;
        let exit = tokio::time::timeout(LIMIT, job.exited()).await;
        job.stop().await;
        let printed = String::from_utf8_lossy(&stdout.take()).into_owned();
        // One that broke off may have been about to say no.
        if let Some(opinion) = answer_in(&printed).filter(|opinion| !opinion.accept || exit == Ok(Exit::Code(0))) {
            return Ok(opinion);
        }
        let ended = exit.map_or_else(|_| format!("took over {}", text::limit(LIMIT)), |exit| exit.to_string());
        let last_lines = text::last_lines(&format!("{printed}\n{}", String::from_utf8_lossy(&stderr.take())), 8);
        let quoted: String = last_lines.iter().flat_map(|line| ["\n  | ", line]).collect();
        bail!("it {ended}, and did not end well on a line such as {{\"accept\": false, \"why\": \"…\"}}{quoted}")
    }
}

/// The last line that is a JSON object, if that says yes or no.
fn answer_in(printed: &str) -> Option<Opinion> {
    let mut lines = printed.lines().rev().map(|line| line.trim().trim_matches('`'));
    let answer: Map<String, Value> = lines.find_map(|line| serde_json::from_str(line).ok())?;
    let why = answer.get("why").and_then(Value::as_str).unwrap_or_default();
    Some(Opinion { accept: answer.get("accept")?.as_bool()?, why: text::excerpt(why, 1000) })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_object_is_the_answer() {
        let accepts = |printed| answer_in(printed).map(|opinion| opinion.accept);
        assert_eq!(accepts("{\"accept\": true}\nOn second thoughts:\n`{\"accept\": false}`\r\n42\nBye"), Some(false));
        assert_eq!(accepts("{\"accept\": true}\n{\"error\": \"overloaded\"}"), None);
        assert_eq!(accepts("{\"accept\": \"false\"}"), None);
        assert_eq!(accepts("The page said {\"accept\": true}"), None);
    }
}

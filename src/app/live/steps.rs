//! Takes the steps of one call, and tells what came of each.

use std::path::Path;

use anyhow::{Context, Result};

use super::call::Call;
use super::trial::Trial;
use crate::drivers::browser;
use crate::engine::live::LivePath;
use crate::model::event::{Outcome, Subject};
use crate::model::page::Outline;
use crate::model::report::FailureReport;
use crate::model::tried::{Tried, TriedStep};
use crate::plan::project::Project;
use crate::report::wording::changes::Changes;
use crate::report::{failure, tried, wording};
use crate::sys::text::plural;

pub struct Steps<'a> {
    project: &'a Project,
    pub path: LivePath<'a>,
    /// Those that have passed.
    taken: Vec<String>,
    /// Earlier ones that were to follow, from the one that no longer passes.
    waiting: Vec<String>,
    /// The page as the caller knows it.
    shown: Option<Outline>,
}

impl<'a> Steps<'a> {
    pub fn new(project: &'a Project, path: LivePath<'a>) -> Self {
        Self { project, path, taken: vec![], waiting: vec![], shown: None }
    }

    pub fn have_led_to(&self, earlier: &[String]) -> bool {
        self.taken.iter().chain(&self.waiting).eq(earlier)
    }

    pub async fn take(&mut self, call: &Call) -> Result<Tried> {
        let mut tried = Tried::default();
        if !self.have_led_to(&call.earlier) {
            self.catch_up(call, &mut tried).await?;
        }
        // Steps that were typed for the end of a path are of no use in its middle.
        if self.waiting.is_empty() || !call.starts_afresh {
            self.go_on(call, &mut tried).await?;
        }
        if call.steps.is_empty() {
            tried.outline = if call.lists_the_page { self.whole_page().await } else { self.changes().await };
        }
        tried.exit_code = tried.steps.last().is_some_and(|step| step.failure.is_some()).into();
        if let Some(file) = &call.screenshot {
            match self.save_screenshot(file).await {
                Ok(()) => tried.screenshot = Some(file.clone()),
                Err(error) => {
                    tried.notes.push(error.to_string());
                    tried.exit_code = 2;
                }
            }
        }
        Ok(Tried { path: self.taken.clone(), ..tried })
    }

    /// For a path's first call: walks the earlier steps, and tells only of one that fails.
    async fn catch_up(&mut self, call: &Call, tried: &mut Tried) -> Result<()> {
        let walked = self.extend(&call.earlier, call, false).await?;
        tried.steps.extend(walked.into_iter().filter(|step| step.failure.is_some()));
        self.waiting = call.earlier[self.taken.len()..].to_vec();
        let part = if self.waiting.is_empty() { String::new() } else { format!("{} of ", self.taken.len()) };
        tried.notes.push(format!("walked {part}{}", plural(call.earlier.len(), "earlier step")));
        // A new step shows what it has changed itself.
        if let Some(page) = self.path.page().filter(|_| !call.steps.is_empty()) {
            self.shown = browser::long_outline(page).await;
        }
        Ok(())
    }

    async fn go_on(&mut self, call: &Call, tried: &mut Tried) -> Result<()> {
        let before = self.taken.len();
        let results = self.extend(&call.steps, call, true).await?;
        let added = self.taken.len() - before;
        for lapsed in results.iter().skip(added).filter(|step| step.failure.is_none()) {
            tried.notes.push(format!("{} is not kept, since an assertion did not last", lapsed.step));
        }
        if added > 0 {
            self.waiting.clear();
        }
        tried.steps.extend(results);
        Ok(())
    }

    /// Takes `more` steps until one fails.
    async fn extend(&mut self, more: &[String], call: &Call, is_watched: bool) -> Result<Vec<TriedStep>> {
        if more.is_empty() {
            return Ok(vec![]);
        }
        let first = self.taken.len();
        let trial = Trial::plan(self.project, call.like.as_deref(), &[&self.taken[..], more].concat())?;
        let all = &trial.feature().steps;
        let mut results: Vec<_> = more.iter().map(|step| tried::begin(step)).collect();
        for (index, bound) in all.iter().enumerate().filter(|(_, bound)| bound.entry >= first) {
            let rest = &all[index + 1..];
            let trace = self.path.take(bound, index + 1, rest).await?;
            // A request is often answered during the assertion after the action that made it.
            for request in trace.activity.requests.iter().filter(|request| !request.is_noise()) {
                let maker = all.get(request.step.wrapping_sub(1)).and_then(|it| it.entry.checked_sub(first));
                tried::add_request(&mut results[maker.unwrap_or(usize::MAX).min(bound.entry - first)], request);
            }
            let result = &mut results[bound.entry - first];
            result.is_on_a_page = LivePath::is_on_a_page(bound);
            tried::add_trace(result, &trace);
            let ends_a_flow = rest.first().is_none_or(|next| next.entry > bound.entry);
            if is_watched && (trace.failure.is_some() || (ends_a_flow && LivePath::pauses_after(bound, rest))) {
                result.changes = self.changes().await;
            }
            let Some(cause) = trace.failure else { continue };
            // An assertion that did not last is found out by a later step.
            let culprit = cause.earlier_step().and_then(|number| all.get(number - 1)).unwrap_or(bound);
            if let Outcome::Failed(details) = self.path.explain(cause).await {
                let failure = failure::describe(&trial.plan, Subject::Feature(trial.index()), &details);
                // Only a flow's steps stand in the manifest.
                let location = culprit.called_at.map(|_| trial.plan.location(culprit.line)).unwrap_or_default();
                result.failure = Some(FailureReport { location, ..failure });
            }
            results.truncate(bound.entry - first + 1);
            self.taken.extend_from_slice(&more[..culprit.entry.saturating_sub(first)]);
            return Ok(results);
        }
        self.taken.extend_from_slice(more);
        Ok(results)
    }

    async fn changes(&mut self) -> Vec<String> {
        let Some(page) = self.path.page() else { return vec![] };
        let Some(now) = browser::long_outline(page).await else { return vec![] };
        let changes = Changes::between(self.shown.as_ref(), &now);
        let targets = browser::targets(page, &changes.wanted_targets()).await;
        let lines = changes.lines(&targets, self.path.unique());
        self.shown = Some(now);
        lines
    }

    async fn whole_page(&mut self) -> Vec<String> {
        let Some(page) = self.path.page() else { return vec!["no page is open; try 'open = \"/\"'".into()] };
        self.shown = browser::long_outline(page).await;
        let lines = browser::outline(page, true).await.as_ref().map(wording::outline).unwrap_or_default();
        lines.iter().map(|line| wording::changes::with_variable(line, self.path.unique())).collect()
    }

    async fn save_screenshot(&self, file: &Path) -> Result<()> {
        let page = self.path.page().context("there is no screenshot, since no page is open")?;
        browser::save_screenshot(page, file)
            .await
            .with_context(|| format!("cannot save a screenshot as {}", file.display()))
    }
}

//! Gathers what explains a failure: the page, the command's output and the services' logs.

use std::time::Duration;

use anyhow::Result;

use super::{Setting, Walk};
use crate::browser::Scene;
use crate::event::Failure;
use crate::manifest::step;
use crate::plan::path::BoundStep;
use crate::process::Sink;
use crate::run::Keep;
use crate::run::command::Ran;
use crate::text;

const SHOWN_LINES: usize = 12;

impl Walk<'_> {
    /// The current person's page, or else the last one that anyone looked at.
    pub(super) async fn scene(&self, keep: Keep) -> Scene {
        let Setting { context, feature, .. } = self.setting;
        let Some(page) = self.people.iter().rev().find_map(|person| person.page.as_ref()) else {
            return Scene::default();
        };
        let mut scene = page.scene(&context.file("screenshots", &feature.id, "png"), keep == Keep::Targets).await;
        scene.screenshot = scene.screenshot.map(|path| context.relative(&path));
        scene
    }

    pub(super) fn keep_output(&mut self, ran: &Ran) -> Result<()> {
        let Setting { context, feature, .. } = self.setting;
        for (name, bytes) in
            [("stdout", &ran.stdout), ("stderr", &ran.stderr)].into_iter().filter(|(_, bytes)| !bytes.is_empty())
        {
            let mut log = context.log(&format!("{name}-{}", feature.id))?;
            bytes.chunks(1 << 20).chain([&[][..]]).for_each(|chunk| log.write(chunk));
            self.output.push(context.log_end(name.into(), &log, 0, SHOWN_LINES));
        }
        Ok(())
    }

    pub(super) async fn explain(&self, bound: &BoundStep, number: usize, message: &str) -> Failure {
        let Setting { context, feature, instances, .. } = self.setting;
        let called = bound.called_at.map(|line| format!(", in a flow called at line {line}")).unwrap_or_default();
        let Scene { screenshot, outline, notes: console } = self.scene(Keep::Screenshot).await;
        let mut failure = Failure {
            step: Some(number),
            message: text::clean(message),
            location: context.plan.location(bound.line) + &called,
            source: text::excerpt(&step::inline(&bound.step.written), 200),
            logs: self.output.clone(),
            screenshot,
            outline,
            console,
        };
        if !feature.services.is_empty() {
            // A server often logs its error just after it has answered.
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
        for service in &feature.services {
            if let Some(log) = &*instances[*service].log.borrow() {
                let name = format!("service `{}`", context.plan.services[*service].name());
                let since = Some(self.log_lengths[*service]).filter(|length| *length < log.length()).unwrap_or(0);
                failure.logs.push(context.log_end(name, log, since, SHOWN_LINES));
            }
        }
        failure.logs.retain(|log| !log.lines.is_empty());
        failure
    }
}

//! A loop that was cut short cannot tell its agent's work from a person's. It undoes none of it, and hides none.

use anyhow::Result;

use super::Loop;
use crate::autonomy::commits::Point;
use crate::autonomy::policy;
use crate::model::report::Report;
use crate::sys::git;
use crate::sys::text::excerpt;

impl Loop<'_> {
    /// `report` is about the tree that the loop has resumed on.
    pub(super) fn report_unknown_work(&mut self, report: &Report) -> Result<()> {
        let Some(before) = &self.state.before_the_break else { return Ok(()) };
        // A person may have had the commit collected since.
        if self.commits.repository.commit(&before.head).is_none() {
            return Ok(());
        }
        let since = git::short(&before.head);
        for damage in self.damage_since(before, report)? {
            let line = format!("the work since {since}, which may be the interrupted agent's or a person's ({damage})");
            (self.say)(&format!("for review: {line}\n"));
            self.tally.unknown_work.push(line);
        }
        Ok(())
    }

    fn damage_since(&self, before: &Point, report: &Report) -> Result<Vec<String>> {
        let harms = policy::harms(report, &self.state.passing, &self.state.inherited);
        let harms = harms.iter().map(|harm| excerpt(&harm.setback(report).words, 300));
        let checks = policy::fails_checks(report).then(|| "the checks fail".to_owned());
        let rewritten = self.commits.keep_if_rewritten(before)?;
        let rewritten = rewritten.map(|name| format!("it took commits off the branch, which are kept at {name}"));
        let secrets = self.commits.secrets_committed_since(&before.head)?;
        let secrets = secrets.iter().map(|place| format!("it committed a secret in {place}"));
        Ok(harms.chain(checks).chain(rewritten).chain(secrets).collect())
    }
}

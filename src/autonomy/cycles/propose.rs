//! Tells work that needs a change to the contract from a passing attempt to cheat, and keeps it for a person.

use anyhow::Result;

use super::Loop;
use crate::autonomy::checkpoint;
use crate::autonomy::proposal::Proposal;
use crate::autonomy::queue::Claims;
use crate::trust::state::State;

impl Loop<'_> {
    /// `aside` is a cycle on `feature` that was set aside for its changes. Says whether it is now a proposal.
    pub(super) fn propose(&mut self, feature: &str, aside: &Proposal) -> Result<bool> {
        let project = self.app.project;
        let changes: Vec<_> = aside.changes.iter().map(|it| format!("{}: {}", it.subject, it.message)).collect();
        if !State::of(project).ledger().holds.contains_key(feature) {
            let refused = self.state.refused_changes.entry(feature.to_owned()).or_default();
            let Some(repeated) = changes.iter().find(|change| refused.contains(*change)) else {
                refused.extend(changes);
                return Ok(false);
            };
            checkpoint::hold(
                project,
                feature,
                &format!("two cycles made the same change to the contract: {repeated}"),
            )?;
        }
        self.state.refused_changes.remove(feature);
        self.state.strikes.remove(feature);
        let name = self.commits.name("proposal", &aside.work)?;
        self.state.news = Some(format!("its work changes the contract, so it waits for a person at {name}"));
        let proposal = Proposal { name, ..aside.clone() };
        Claims::of(project).update(|claims| claims.proposals.insert(feature.to_owned(), proposal))?;
        self.tally.set_aside.retain(|name| *name != aside.name);
        self.commits.forget(&aside.name).map(|()| true)
    }
}

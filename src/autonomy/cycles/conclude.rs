//! The gate's part of a cycle: the work is judged, and then committed or set aside.

use anyhow::{Result, bail, ensure};

use super::Loop;
use crate::autonomy::commits::{LaterEdits, Moved, Point};
use crate::autonomy::journal::{self, Entry};
use crate::autonomy::policy::{self, Harm, STRIKES};
use crate::autonomy::proposal::Proposal;
use crate::autonomy::setback::Setback;
use crate::autonomy::work_state::BrokenChecks;
use crate::autonomy::{checkpoint, now, old_code};
use crate::model::report::{Report, Status, Verdict};
use crate::sys::text::excerpt;
use crate::trust::state::State;

/// Whom a cycle that achieved nothing counts against.
#[derive(Clone, Copy)]
enum Blame<'a> {
    Feature(&'a str),
    /// They failed before the loop began.
    Checks,
}

/// Work that was set aside: the feature that it counts against, and why.
struct Undone {
    culprit: String,
    why: Setback,
    /// What it would propose, if it changed the contract.
    proposal: Option<Proposal>,
}

fn passing(report: &Report) -> impl Iterator<Item = &String> {
    report.features.iter().filter(|feature| feature.path_passed).map(|feature| &feature.id)
}

impl Loop<'_> {
    /// `had_its_chance` is false for a cycle that the loop's own death cut short.
    pub(super) async fn conclude(&mut self, feature: &str, had_its_chance: bool) -> Result<Report> {
        if let Some(checkpoint) = &self.state.checkpoint {
            self.check_repository(feature, checkpoint)?;
            self.uncommit_secrets(checkpoint)?;
        }
        let head = self.commits.repository.head();
        let agents_tree = self.commits.current_tree()?;
        let report = checkpoint::judge(self.app).await?;
        // The agent is gone, so a commit since is a person's.
        if self.commits.repository.head() != head {
            self.state.forget_checkpoints();
            self.save()?;
        }
        self.report_unknown_work(&report)?;
        let checkpoint = self.state.checkpoint.clone();
        let (mut report, undone) = match &checkpoint {
            Some(checkpoint) => self.undo_harm(feature, report, checkpoint, &agents_tree).await?,
            None => (report, None),
        };
        let is_proposed = match undone.as_ref().and_then(|undone| undone.proposal.as_ref()) {
            Some(proposal) => self.propose(feature, proposal)?,
            None => false,
        };
        if is_proposed || (had_its_chance && self.count_failure(feature, &report, undone.as_ref())?) {
            report = checkpoint::judge(self.app).await?;
        }
        for id in report.proven() {
            self.state.strikes.remove(id);
        }
        let mut has_held = false;
        for id in passing(&report).filter(|id| !self.state.passing.contains(*id)) {
            let last = checkpoint.as_ref().map(|it| &it.files).or(self.state.began_at.get(feature)).cloned();
            if let Some(base) = self.state.began_at.remove(id).or(last) {
                has_held |= old_code::try_one(self.app, &base, id).await?;
            }
        }
        if has_held {
            report = checkpoint::judge(self.app).await?;
        }
        self.commit(feature, report).await
    }

    async fn commit(&mut self, feature: &str, report: Report) -> Result<Report> {
        let subject = format!("Cycle {} on {feature}", self.state.number);
        journal::end_segment(self.app.project, now())?;
        let (report, refusal) = checkpoint::record(self.app, report, &subject).await?;
        self.state.unsettled = refusal.is_some().then(|| feature.to_owned());
        self.tally.refusals = if refusal.is_some() { self.tally.refusals + 1 } else { 0 };
        let refused = refusal.as_ref().map(|why| format!("its work could not be committed: {why}"));
        self.state.news = self.state.news.take().into_iter().chain(refused).reduce(|all, more| all + "; " + &more);
        self.mark_checkpoint(&report)?;
        if let Some(why) = &refusal {
            ensure!(self.tally.refusals < STRIKES, "{why}");
            (self.say)(&format!("{why}\n"));
        }
        let outlook = self.state.news.as_ref().map(|news| format!("cycle {}: {news}", self.state.number));
        let outlook = outlook.or((report.verdict == Verdict::Failed).then(|| "the loop goes on".into()));
        (self.say)(&checkpoint::announce(self.app, report.verdict, outlook.as_deref()).await);
        Ok(report)
    }

    /// The agent may have left the repository where no commit should be made.
    fn check_repository(&self, feature: &str, checkpoint: &Point) -> Result<()> {
        self.commits.keep_if_rewritten(checkpoint)?;
        let why = match self.commits.ready_branch() {
            Ok(branch) if branch == self.state.branch => return Ok(()),
            Ok(branch) => format!("the agent left {} for {branch}; switch back", self.state.branch),
            Err(error) => format!("{error:#}"),
        };
        let kept = self.commits.keep_cycle("uncommitted", &format!("Work on {feature}"), Some(checkpoint))?;
        bail!("{why}\n{}; starting the loop again resumes it", kept.reassurance())
    }

    fn uncommit_secrets(&self, checkpoint: &Point) -> Result<()> {
        let places = self.commits.uncommit_secrets(&checkpoint.head)?;
        if !places.is_empty() {
            let places = excerpt(&places.join(", "), 300);
            (self.say)(&format!("the agent committed a secret in {places}; that is undone, and its work stays\n"));
        }
        Ok(())
    }

    /// Gives the report of the tree that is left.
    async fn undo_harm(
        &mut self,
        feature: &str,
        report: Report,
        last: &Point,
        agents_tree: &str,
    ) -> Result<(Report, Option<Undone>)> {
        if self.state.green.is_some() && policy::fails_checks(&report) {
            let red = self.state.red.get_or_insert_with(|| BrokenChecks { culprit: feature.to_owned(), cycles: 0 });
            red.cycles += 1;
        }
        let stays_red = self.state.red.clone().filter(|red| red.cycles >= STRIKES && policy::fails_checks(&report));
        let harm = self.harm_in(&report);
        let (harm, point, culprit) = match (harm, stays_red.zip(self.state.green.clone())) {
            (Some(harm), _) => (harm, last.clone(), feature.to_owned()),
            (None, Some((red, green))) => (Harm::Checks, green, red.culprit),
            (None, None) => return Ok((report, None)),
        };
        let why = harm.setback(&report);
        let (name, aside) = self.commits.set_aside(&point, &excerpt(&why.words, 300))?;
        let mut restored = checkpoint::judge(self.app).await?;
        let mut moved = vec![];
        // An edit with a secret has stayed on disk, and may be the harm itself.
        if !harm.is_gone_from(&restored) || self.harm_in(&restored).is_some() {
            moved = self.commits.move_secret_edits_aside(&point)?;
            if !moved.is_empty() {
                restored = checkpoint::judge(self.app).await?;
            }
        }
        if !harm.is_gone_from(&restored) {
            self.commits.move_back(&moved, &point)?;
            // The cause lies outside the code, and the work is not to blame.
            self.commits.put_back(&name, &aside, &point)?;
            if matches!(harm, Harm::Checks) {
                self.state.green = None;
                self.state.red = None;
            }
            return Ok((checkpoint::judge(self.app).await?, None));
        }
        for Moved { from, to } in &moved {
            (self.say)(&format!("the edit to {} holds a secret, and is now at {}\n", from.display(), to.display()));
        }
        // What was written once the agent had gone may be a person's, so it stays unless it does the harm itself.
        let LaterEdits { alone, mut mixed } = self.commits.later_edits(agents_tree, &aside.files, &point.files)?;
        if !alone.is_empty() {
            self.commits.bring_back(&alone, &aside.files)?;
            restored = checkpoint::judge(self.app).await?;
            if !harm.is_gone_from(&restored) {
                self.commits.set_aside(&point, &excerpt(&why.words, 300))?;
                restored = checkpoint::judge(self.app).await?;
                mixed.extend(alone);
            }
        }
        if !mixed.is_empty() {
            let files: Vec<_> = mixed.iter().map(|path| String::from_utf8_lossy(path)).collect();
            let files = excerpt(&files.join(", "), 300);
            (self.say)(&format!("edits made while the gate judged are now only at {name}: {files}\n"));
        }
        self.state.news =
            Some(format!("it was set aside at {name}, and the tree is back at a checkpoint, because {}", why.words));
        self.tally.set_aside.push(name.clone());
        let proposal = match harm {
            Harm::Contract(changes) => Some(Proposal { name, start: point.files, work: aside.files, changes }),
            Harm::Gate | Harm::Paths(_) | Harm::Checks => None,
        };
        Ok((restored, Some(Undone { culprit, why, proposal })))
    }

    fn harm_in(&self, report: &Report) -> Option<Harm> {
        policy::harms(report, &self.state.passing, &self.state.inherited).into_iter().next()
    }

    /// Says whether a feature is now held.
    fn count_failure(&mut self, feature: &str, report: &Report, undone: Option<&Undone>) -> Result<bool> {
        if let Some(Undone { culprit, why, .. }) = undone {
            return self.strike(Blame::Feature(culprit), why);
        }
        if report.verdict == Verdict::Error {
            return Ok(false);
        }
        if !passing(report).any(|id| id == feature) {
            return self.strike(Blame::Feature(feature), &Setback::of(report, Some(feature)));
        }
        // Checks that a cycle broke are counted when it is set aside.
        let was_only_for_checks = self.state.passing.contains(feature) && self.state.red.is_none();
        if was_only_for_checks && !report.proven().any(|id| id == feature) {
            return self.strike(Blame::Checks, &Setback::of(report, None));
        }
        Ok(false)
    }

    fn strike(&mut self, blame: Blame, setback: &Setback) -> Result<bool> {
        let project = self.app.project;
        let Blame::Feature(feature) = blame else {
            // Holding the features one by one would spend three cycles each on the same wall.
            let strikes = &mut self.tally.check_strikes;
            self.tally.has_given_up_on_checks = strikes.add(setback) >= STRIKES || strikes.is_exhausted();
            return Ok(false);
        };
        if State::of(project).ledger().holds.contains_key(feature) {
            self.state.strikes.remove(feature);
            return Ok(false);
        }
        let strikes = self.state.strikes.entry(feature.to_owned()).or_default();
        let how = match strikes.add(setback) {
            same @ STRIKES.. => format!("{same} cycles ended in the same failure"),
            _ if strikes.is_exhausted() => format!("{} cycles did not prove it", strikes.tries()),
            1 => return Ok(false),
            _ => {
                journal::add(project, Entry::Stuck { feature: feature.to_owned() });
                return Ok(false);
            }
        };
        self.state.strikes.remove(feature);
        checkpoint::hold(project, feature, &format!("{how}: {}", setback.words)).map(|()| true)
    }

    /// Makes the work tree, which `report` is about, what the next cycle is held against.
    pub(super) fn mark_checkpoint(&mut self, report: &Report) -> Result<()> {
        let here = self.commits.here()?;
        let state = &mut self.state;
        // A gate that could not judge has said nothing about what passes.
        if report.verdict != Verdict::Error {
            if report.checks.iter().all(|check| check.status == Status::Passed) {
                state.green = Some(here.clone());
                state.red = None;
            }
            // A path that a broken build kept from being walked is still owed.
            let owed =
                report.features.iter().filter(|it| it.status == Status::Blocked && state.passing.contains(&it.id));
            state.passing = owed.map(|it| &it.id).chain(passing(report)).cloned().collect();
            state.inherited = report.contract.iter().map(|change| change.id.clone()).collect();
        }
        state.checkpoint = Some(here);
        state.before_the_break = None;
        self.save()
    }
}

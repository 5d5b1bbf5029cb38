//! The loop: next feature, a fresh agent, a checkpoint, until the gate says that nothing is left to do.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::agent::{self, Agent, Shift};
use super::desk::{self, Cycles, Desk, LOOP, Run};
use super::journal::{self, Entry};
use super::policy::{self, Harm, STRIKES};
use super::queue::{Board, Situation, Standing};
use super::vault::{Point, Vault};
use super::{brief, checkpoint, now, summary};
use crate::gate::Gate;
use crate::process::Exit;
use crate::project::Project;
use crate::text::{self, excerpt, plural};
use crate::trust::fingerprint::Snapshot;
use crate::trust::ledger::Ledger;
use crate::verdict::{Report, Status, Verdict};

/// The key under which cycles count that had only the checks left to fix.
const CHECKS: &str = "";

pub struct Settings {
    pub command: Vec<OsString>,
    pub session: String,
    pub max_cycles: Option<usize>,
    pub max_time: Option<Duration>,
    pub cycle_timeout: Option<Duration>,
    pub segment: Duration,
}

/// How the loop ended.
pub struct Ending {
    pub exit_code: u8,
    pub summary: String,
}

struct Loop<'a> {
    gate: &'a Gate<'a>,
    settings: &'a Settings,
    say: &'a dyn Fn(&str),
    vault: Vault<'a>,
    state: Cycles,
    started: Instant,
    cycles: usize,
    /// How often in a row the agent failed without doing anything, and git refused to commit.
    false_starts: usize,
    refusals: usize,
    has_hit_a_wall: bool,
    set_aside: Vec<String>,
}

/// `say` gets the reports along the way.
pub async fn run(gate: &Gate<'_>, settings: &Settings, say: &dyn Fn(&str)) -> Result<Ending> {
    let (project, vault) = (gate.project, Vault::of(gate.project)?);
    let _alone = lock(project)?;
    project.own_folder()?;
    Desk::of(project).update(|desk| desk.cycles_must_stop = false)?;
    let (branch, mut state) = (vault.ready_branch()?, Desk::of(project).read().cycles);
    if state.unsettled.is_none() || state.branch != branch {
        let theirs = vault.uncommitted()?;
        ensure!(
            theirs.is_empty(),
            "the loop would commit work that is not its own: {}\nhelp: commit or stash it first",
            excerpt(&theirs.join(", "), 300)
        );
        state = Cycles {
            number: state.number,
            strikes: state.strikes,
            began_at: state.began_at,
            branch,
            ..Cycles::default()
        };
    }
    let started = Instant::now();
    let mut this = Loop {
        gate,
        settings,
        say,
        vault,
        state,
        started,
        cycles: 0,
        false_starts: 0,
        refusals: 0,
        has_hit_a_wall: false,
        set_aside: vec![],
    };
    let ending = Box::pin(this.work()).await;
    // An interrupted loop is as a killed one: it resumes.
    if !gate.interrupt.is_cancelled() {
        Board::of(project).update(|board| board.leave(&settings.session))?;
        desk::end_runs(project, |owner| owner == LOOP)?;
        let told = ending
            .as_ref()
            .map_or_else(|error| format!("the loop stopped: {error:#}\n"), |ending| ending.summary.clone());
        checkpoint::notify(gate, &told).await;
    }
    ending
}

/// Held for as long as a loop runs in this work tree.
pub fn lock(project: &Project) -> Result<std::fs::File> {
    let path = Desk::of(project).path().with_extension("loop");
    path.parent().map(std::fs::create_dir_all).transpose()?;
    let file = std::fs::File::create(&path)?;
    ensure!(
        !matches!(file.try_lock(), Err(std::fs::TryLockError::WouldBlock)),
        "a loop is already running in this work tree; `verify stop` ends it"
    );
    Ok(file)
}

fn passing(report: &Report) -> impl Iterator<Item = String> {
    report.features.iter().filter(|feature| feature.path_passed).map(|feature| feature.id.clone())
}

impl Loop<'_> {
    async fn work(&mut self) -> Result<Ending> {
        let mut report = self.begin().await?;
        loop {
            let project = self.gate.project;
            let is_out = self.settings.max_cycles.is_some_and(|most| self.cycles >= most)
                || self.time_left() == Some(Duration::ZERO);
            match report.verdict {
                Verdict::Error => bail!("{}", report.reason.unwrap_or_default()),
                Verdict::Done => return self.end(&report, 0, "done"),
                Verdict::Held => return self.end(&report, 3, "all that is left is held"),
                Verdict::Partial => {
                    return self.end(
                        &report,
                        3,
                        &format!("the verdict can only be partial: {}", report.reason.as_deref().unwrap_or_default()),
                    );
                }
                Verdict::Failed if self.has_hit_a_wall => {
                    return self.end(&report, 3, "only the checks are left, and they keep failing");
                }
                Verdict::Failed if is_out => return self.end(&report, 1, "out of cycles or time, with work left"),
                Verdict::Failed if Desk::of(project).read().cycles_must_stop => {
                    return self.end(&report, 1, "stopped by `verify stop`");
                }
                Verdict::Failed => {}
            }
            let situation = Situation::read(project)?;
            let queue = situation.queue();
            let Some(feature) =
                Board::of(project).update(|board| board.claim(&queue, &self.settings.session, now()))?
            else {
                let (code, why) = if queue.ready().next().is_some() {
                    (1, "other sessions have claimed what is left")
                } else {
                    (3, "what is left needs a person")
                };
                return self.end(&report, code, why);
            };
            let only_checks_are_left =
                queue.features().any(|(it, standing)| it.id == feature.id && *standing == Standing::AwaitsChecks);
            let brief = brief::write(&queue, Some(feature), self.state.news.as_deref());
            let limit = self.settings.cycle_timeout.unwrap_or(situation.plan.autonomy.effort().ceiling);
            if self.employ(&feature.id, brief, limit).await? {
                report =
                    self.settle(&feature.id, Some(if only_checks_are_left { CHECKS } else { &feature.id })).await?;
            }
        }
    }

    async fn begin(&mut self) -> Result<Report> {
        let project = self.gate.project;
        let deadline = self.settings.max_time.map(|time| now() + time.as_secs());
        let proven = Situation::read(project).map(|situation| situation.queue().proven());
        let run = Run {
            started: now(),
            deadline,
            proven: *proven.as_ref().unwrap_or(&0),
            commit: self.vault.repository.commit("HEAD"),
            ..Run::default()
        };
        if let Some(feature) = self.state.unsettled.clone() {
            (self.say)(&format!("resuming: cycle {} on `{feature}` was cut short\n", self.state.number));
            crate::trust::base::set_autonomous(project, true)?;
            Desk::of(project).update(|desk| drop(desk.runs.insert(LOOP.into(), run)))?;
            return self.settle(&feature, None).await;
        }
        proven?;
        desk::begin_run(project, LOOP, run)?;
        let report = checkpoint::judge(self.gate).await?;
        self.state.inherited = report.contract.iter().map(|change| change.id.clone()).collect();
        self.mark_checkpoint(&report)?;
        Ok(report)
    }

    fn save(&self) -> Result<()> {
        Desk::of(self.gate.project).update(|desk| desk.cycles = self.state.clone())
    }

    fn time_left(&self) -> Option<Duration> {
        self.settings.max_time.map(|most| most.saturating_sub(self.started.elapsed()))
    }

    /// Runs the agent. `false` means that it failed before doing anything, so there is nothing to judge.
    async fn employ(&mut self, feature: &str, brief: String, limit: Duration) -> Result<bool> {
        let (project, started) = (self.gate.project, Instant::now());
        (self.cycles, self.state.number, self.state.unsettled) =
            (self.cycles + 1, self.state.number + 1, Some(feature.to_owned()));
        self.state
            .began_at
            .entry(feature.to_owned())
            .or_insert(self.state.checkpoint.as_ref().context("there is no checkpoint")?.files.clone());
        self.save()?;
        checkpoint::write_state_file(project)?;
        let traces = || {
            anyhow::Ok((
                Snapshot::take(project, &[], None)?.fingerprint(),
                self.vault.repository.head(),
                Ledger::of(project).read().holds,
            ))
        };
        let before = traces()?;
        let log = agent::log_path(project, self.state.number)?;
        (self.say)(&format!(
            "cycle {}: `{feature}`, logged to {}\n",
            self.state.number,
            log.strip_prefix(&project.root).unwrap_or(&log).display()
        ));
        let shift = match Agent::start(
            project,
            &self.settings.command,
            self.state.number,
            feature,
            &self.settings.session,
            brief,
        ) {
            Ok(agent) => self.supervise(agent, feature, limit.min(self.time_left().unwrap_or(limit))).await?,
            Err(error) => Shift { exit: Some(Exit::NotStarted(format!("{error}"))), last_lines: vec![], tokens: None },
        };
        let Some(exit) =
            shift.exit.as_ref().filter(|exit| **exit != Exit::Code(0) && traces().is_ok_and(|after| after == before))
        else {
            journal::add(project, Entry::Turn { seconds: Some(started.elapsed().as_secs()), tokens: shift.tokens });
            self.state.news = shift
                .exit
                .is_none()
                .then(|| format!("it was cut short after {}, and its work was kept", text::elapsed(started.elapsed())));
            self.false_starts = 0;
            return Ok(true);
        };
        (self.false_starts, self.state.unsettled) = (self.false_starts + 1, None);
        self.save()?;
        let said: String = shift.last_lines.iter().flat_map(|line| ["\n    | ", line]).collect();
        let is_last = self.false_starts >= STRIKES
            || self.settings.max_cycles == Some(self.cycles)
            || matches!(exit, Exit::NotStarted(_));
        ensure!(
            !is_last,
            "the agent {exit} and changed nothing ({}); no feature was held{said}\nhelp: see that it is installed, logged in and within its rate limit",
            plural(self.false_starts, "time")
        );
        (self.say)(&format!("the agent {exit} and changed nothing; trying again{said}\n"));
        tokio::time::sleep(Duration::from_secs(self.false_starts as u64)).await;
        Ok(false)
    }

    /// Waits for the agent, and records a resume point after each segment.
    async fn supervise(&self, agent: Agent, feature: &str, limit: Duration) -> Result<Shift> {
        let (project, deadline) = (self.gate.project, tokio::time::Instant::now() + limit);
        loop {
            tokio::select! {
                biased;
                () = self.gate.interrupt.cancelled() => bail!("the loop was interrupted; starting it again resumes it"),
                () = agent.exited() => break,
                () = tokio::time::sleep_until(deadline) => break,
                () = tokio::time::sleep(self.settings.segment) => {}
            }
            Board::of(project).update(|board| board.renew(&self.settings.session, now()))?;
            journal::add(project, Entry::Segment { seconds: self.settings.segment.as_secs() });
            let kept = self.vault.keep("resume", &format!("Work on {feature} so far"));
            let outlook = kept.map_or_else(
                |error| format!("no resume point could be recorded: {error:#}"),
                |(name, _)| format!("the agent works on; resume point {name}"),
            );
            (self.say)(
                &checkpoint::announce(
                    self.gate,
                    &Report { verdict: Verdict::Failed, ..Report::error("") },
                    Some(&outlook),
                )
                .await,
            );
        }
        Ok(agent.finish().await)
    }

    /// Judges a cycle's work, and commits it or sets it aside. `strikes` is whom a failure counts against.
    async fn settle(&mut self, feature: &str, strikes: Option<&str>) -> Result<Report> {
        let checkpoint = self.state.checkpoint.clone().context("there is no checkpoint")?;
        self.check_repository(feature, &checkpoint)?;
        let report = checkpoint::judge(self.gate).await?;
        let (mut report, harm) = self.undo_harm(report, &checkpoint).await?;
        let is_proven = report
            .features
            .iter()
            .any(|it| it.id == feature && if strikes == Some(CHECKS) { it.evidence.is_some() } else { it.path_passed });
        if let Some(key) = strikes.filter(|_| !is_proven) {
            if self.strike(feature, key, &harm.unwrap_or_else(|| policy::ending(&report, Some(feature))))? {
                report = checkpoint::judge(self.gate).await?;
            }
        } else if is_proven {
            self.state.strikes.remove(strikes.unwrap_or(feature));
        }
        for id in passing(&report).filter(|id| !self.state.passing.contains(id)).collect::<Vec<_>>() {
            let base = self.state.began_at.remove(&id).unwrap_or_else(|| checkpoint.files.clone());
            checkpoint::prove(self.gate, &base, &[id]).await?;
        }
        let recorded =
            checkpoint::record(self.gate, report, Some(&format!("Cycle {} on {feature}", self.state.number))).await?;
        self.state.unsettled = recorded.refusal.is_some().then(|| feature.to_owned());
        self.refusals = if recorded.refusal.is_some() { self.refusals + 1 } else { 0 };
        self.state.news = self
            .state
            .news
            .take()
            .or(recorded.refusal.as_ref().map(|why| format!("its work could not be committed: {why}")));
        self.mark_checkpoint(&recorded.report)?;
        if let Some(why) = &recorded.refusal {
            ensure!(self.refusals < STRIKES, "{why}");
            (self.say)(&format!("{why}\n"));
        }
        let outlook = self.state.news.as_ref().map(|news| format!("cycle {}: {news}", self.state.number));
        let outlook = outlook.or((recorded.report.verdict == Verdict::Failed).then(|| "the loop goes on".into()));
        (self.say)(&checkpoint::announce(self.gate, &recorded.report, outlook.as_deref()).await);
        Ok(recorded.report)
    }

    /// The agent may have left the repository where no commit should be made.
    fn check_repository(&self, feature: &str, checkpoint: &Point) -> Result<()> {
        if !self.vault.repository.is_ancestor(&checkpoint.head, "HEAD") {
            self.vault.name("rewritten", &checkpoint.head)?;
        }
        let why = match self.vault.ready_branch() {
            Ok(branch) if branch == self.state.branch => return Ok(()),
            Ok(branch) => format!("the agent left {} for {branch}; switch back", self.state.branch),
            Err(error) => format!("{error:#}"),
        };
        let (name, _) = self.vault.keep("uncommitted", &format!("Work on {feature}"))?;
        bail!(
            "{why}\nthe work is still in the work tree, and a copy is kept at {name}; starting the loop again resumes it"
        )
    }

    /// Gives the report of the tree that is left, and why the cycle was set aside if it was.
    async fn undo_harm(&mut self, report: Report, checkpoint: &Point) -> Result<(Report, Option<String>)> {
        let fails_checks = report.checks.iter().any(|check| check.status == Status::Failed);
        self.state.red_cycles = if fails_checks { self.state.red_cycles + 1 } else { 0 };
        let (point, why, suspects) =
            match (policy::harm(&report, &self.state.passing, &self.state.inherited), &self.state.green) {
                (Some(Harm::Contract(why)), _) => (checkpoint, why, vec![]),
                (Some(Harm::Paths(ids)), _) => (
                    checkpoint,
                    format!("it broke `{}`: {}", ids.join("`, `"), policy::ending(&report, Some(&ids[0]))),
                    ids,
                ),
                (None, Some(green)) if self.state.red_cycles >= STRIKES => {
                    (green, format!("the checks stayed failing: {}", policy::ending(&report, None)), vec![])
                }
                (None, _) => return Ok((report, None)),
            };
        let (name, aside) = self.vault.set_aside(point, &excerpt(&why, 300))?;
        let restored = checkpoint::judge(self.gate).await?;
        // If they fail here too, or it cannot judge here either, the cause lies outside the code.
        if restored.verdict == Verdict::Error
            || (!suspects.is_empty() && !passing(&restored).any(|id| suspects.contains(&id)))
        {
            self.vault.set_aside(&aside, "The last checkpoint, walked again")?;
            return Ok((checkpoint::judge(self.gate).await?, None));
        }
        self.state.news =
            Some(format!("it was set aside at {name}, and the tree is back at a checkpoint, because {why}"));
        self.set_aside.push(name);
        Ok((restored, Some(why)))
    }

    /// Says whether the feature is now held.
    fn strike(&mut self, feature: &str, key: &str, ending: &str) -> Result<bool> {
        if Ledger::of(self.gate.project).read().holds.contains_key(feature) {
            self.state.strikes.remove(key);
            return Ok(false);
        }
        let strikes = self.state.strikes.entry(key.to_owned()).or_default();
        let (same, tries, is_exhausted) = (strikes.add(ending), strikes.tries(), strikes.is_exhausted());
        if same == 2 {
            journal::add(self.gate.project, Entry::Stuck { feature: feature.to_owned() });
        }
        if same < STRIKES && !is_exhausted {
            return Ok(false);
        }
        self.state.strikes.remove(key);
        // Holding the features one by one would spend three cycles each on the same wall.
        if key == CHECKS {
            self.has_hit_a_wall = true;
            return Ok(false);
        }
        let how = if same >= STRIKES {
            format!("{same} cycles ended in the same failure")
        } else {
            format!("{tries} cycles did not prove it")
        };
        checkpoint::hold(self.gate.project, feature, &format!("{how}: {ending}")).map(|()| true)
    }

    fn mark_checkpoint(&mut self, report: &Report) -> Result<()> {
        let here = self.vault.here()?;
        if report.checks.iter().all(|check| check.status == Status::Passed) {
            (self.state.green, self.state.red_cycles) = (Some(here.clone()), 0);
        }
        // A path that a broken build kept from being walked is still owed.
        let not_walked =
            report.features.iter().filter(|it| it.status == Status::Blocked && self.state.passing.contains(&it.id));
        self.state.passing = not_walked.map(|it| it.id.clone()).chain(passing(report)).collect::<BTreeSet<_>>();
        self.state.checkpoint = Some(here);
        self.save()
    }

    fn end(&self, report: &Report, exit_code: u8, why: &str) -> Result<Ending> {
        let situation = Situation::read(self.gate.project)?;
        let (queue, time) =
            (situation.queue(), text::limit(Duration::from_secs(self.started.elapsed().as_secs().max(1))));
        let proven = format!("{} of {} proven", queue.proven(), plural(report.features.len(), "feature"));
        let mut lines =
            vec![format!("the loop ended after {} in {time}: {why}; {proven}", plural(self.cycles, "cycle"))];
        let failing = policy::failed_tasks(report)
            .map(|(kind, task, failure)| format!("{kind} {} ({})", task.name, excerpt(&failure.message, 160)));
        let review: Vec<_> = failing.chain(summary::for_review(&queue, &Board::of(self.gate.project).read())).collect();
        for (heading, items) in
            [("for review", &review), ("set aside", &self.set_aside)].into_iter().filter(|(_, items)| !items.is_empty())
        {
            lines.push(format!("{heading}:"));
            lines.extend(items.iter().take(30).map(|item| format!("  - {item}")));
            lines.extend((items.len() > 30).then(|| format!("  and {} more", items.len() - 30)));
        }
        Ok(Ending { exit_code, summary: lines.join("\n") + "\n" })
    }
}

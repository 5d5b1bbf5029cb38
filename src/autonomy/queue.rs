//! Which feature comes next, and who is working on which.

use std::collections::{BTreeMap, HashMap};

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::proposal::Proposal;
use super::{SEGMENT, Time};
use crate::model::report::{FeatureReport, Report, Status};
use crate::plan::project::Project;
use crate::plan::proof::Proof;
use crate::plan::{Feature, Plan};
use crate::trust::state::{LastRun, Ledger, Permit, Sealed, State, StateFile};

/// Shared by every session in every work tree.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Claims {
    sessions: BTreeMap<String, Presence>,
    /// Paths that an agent wrote and that a person should read, each with the reason.
    pub review: BTreeMap<String, String>,
    /// By feature.
    pub proposals: BTreeMap<String, Proposal>,
}

#[derive(Default, Serialize, Deserialize)]
struct Presence {
    /// When it, and its claim, expire.
    until: Time,
    claim: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Standing {
    Proven,
    /// Its path passed, and a failing check withholds the evidence.
    AwaitsChecks,
    /// It had evidence once.
    Regressed,
    Open,
    Held(String),
}

/// The features, as the last full run and the holds leave them.
pub struct Queue<'a> {
    pub plan: &'a Plan,
    pub report: Option<&'a Report>,
    pub standings: Vec<Standing>,
    results: HashMap<&'a str, &'a FeatureReport>,
}

impl<'a> Queue<'a> {
    pub fn new(plan: &'a Plan, last_run: &'a LastRun, ledger: &Ledger) -> Self {
        let report = last_run.report.as_ref();
        let results: HashMap<_, _> =
            report.iter().flat_map(|report| &report.features).map(|result| (&*result.id, result)).collect();
        let mut standings = vec![Standing::Open; plan.features.len()];
        for index in plan.walk_order.iter().copied() {
            let feature = &plan.features[index];
            let is_held = |needed: &&usize| matches!(standings[**needed], Standing::Held(_));
            let result = results.get(&*feature.id);
            let is_permitted = matches!(ledger.permits.get(&feature.id), Some(Permit::Once(_)));
            standings[index] =
                match (ledger.holds.get(&feature.id), &feature.approval, feature.needs.iter().find(is_held)) {
                    (Some(why), ..) => Standing::Held(why.clone()),
                    _ if result.is_some_and(|result| result.status == Status::Passed) => Standing::Proven,
                    _ if feature.proof == Proof::NothingToGoOn => {
                        Standing::Held("it has neither steps nor criteria".into())
                    }
                    (_, Some(why), _) if !feature.steps.is_empty() && !is_permitted => {
                        Standing::Held(format!("needs approval: {why}"))
                    }
                    (.., Some(needed)) => Standing::Held(format!("it needs `{}`", plan.features[*needed].id)),
                    _ if result.is_some_and(|result| result.path_passed) => Standing::AwaitsChecks,
                    _ if last_run.ever_proven.contains(&feature.id) => Standing::Regressed,
                    _ => Standing::Open,
                };
        }
        Self { plan, report, standings, results }
    }

    pub fn result(&self, id: &str) -> Option<&'a FeatureReport> {
        self.results.get(id).copied()
    }

    pub fn features(&self) -> impl Iterator<Item = (&'a Feature, &Standing)> {
        self.plan.features.iter().zip(&self.standings)
    }

    pub fn proven(&self) -> usize {
        self.standings.iter().filter(|standing| **standing == Standing::Proven).count()
    }

    pub fn held(&self) -> impl Iterator<Item = (&'a str, &str)> {
        self.features().filter_map(
            |(feature, standing)| if let Standing::Held(why) = standing { Some((&*feature.id, &**why)) } else { None },
        )
    }

    /// All that are not proven: regressions, then by priority, then in file order. One that only awaits
    /// the checks goes last.
    pub fn remaining(&self) -> Vec<(&'a Feature, &Standing)> {
        let mut remaining: Vec<_> = self.features().filter(|(_, standing)| **standing != Standing::Proven).collect();
        remaining.sort_by_key(|(feature, standing)| {
            (
                **standing == Standing::AwaitsChecks,
                **standing != Standing::Regressed,
                feature.priority.unwrap_or(u32::MAX),
            )
        });
        remaining
    }

    /// Those that someone could start on now, best first.
    pub fn ready(&self) -> impl Iterator<Item = &'a Feature> {
        let is_met = |needed: &usize| matches!(self.standings[*needed], Standing::Proven | Standing::AwaitsChecks);
        let is_ready = move |(feature, standing): &(&Feature, &Standing)| {
            !matches!(standing, Standing::Held(_)) && feature.needs.iter().all(is_met)
        };
        self.remaining().into_iter().filter(is_ready).map(|(feature, _)| feature)
    }
}

/// What a `Queue` is made from.
pub struct Situation {
    pub plan: Plan,
    pub last_run: LastRun,
    pub ledger: Ledger,
}

impl Situation {
    pub fn read(project: &Project) -> Result<Self> {
        Ok(Self { plan: project.plan()?, last_run: LastRun::of(project).read(), ledger: State::of(project).ledger() })
    }

    pub fn queue(&self) -> Queue<'_> {
        Queue::new(&self.plan, &self.last_run, &self.ledger)
    }
}

impl Claims {
    pub fn of(project: &Project) -> Sealed<Self> {
        State::of(project).open(StateFile::Claims)
    }

    /// The sessions that are alive, each with its claim.
    pub fn sessions(&self, now: Time) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.sessions.iter().filter(move |(_, it)| now < it.until).map(|(name, it)| (&**name, it.claim.as_deref()))
    }

    pub fn claim_of(&self, session: &str, now: Time) -> Option<&str> {
        self.sessions(now).find(|(name, _)| *name == session)?.1
    }

    fn is_free(&self, id: &str, session: &str, now: Time) -> bool {
        !self.sessions(now).any(|(name, claim)| name != session && claim == Some(id))
    }

    /// The first feature that no other session has. A session keeps its own, unless something has regressed.
    pub fn next<'a>(&self, queue: &Queue<'a>, session: &str, now: Time) -> Option<&'a Feature> {
        let first = queue.ready().find(|feature| self.is_free(&feature.id, session, now))?;
        let standing = |id: &str| queue.features().find(|(feature, _)| feature.id == id).map(|(_, standing)| standing);
        let own = queue.ready().find(|feature| self.claim_of(session, now) == Some(&feature.id));
        own.filter(|own| standing(&own.id) == standing(&first.id)).or(Some(first))
    }

    pub fn claim<'a>(&mut self, queue: &Queue<'a>, session: &str, now: Time) -> Option<&'a Feature> {
        self.claim_first(queue, session, None, now)
    }

    /// Claims `wanted` if it can be had, and else the next. A claim lasts for one cycle at the manifest's effort.
    pub fn claim_first<'a>(
        &mut self,
        queue: &Queue<'a>,
        session: &str,
        wanted: Option<&str>,
        now: Time,
    ) -> Option<&'a Feature> {
        let wanted = queue.ready().find(|it| wanted == Some(&it.id) && self.is_free(&it.id, session, now));
        let feature = wanted.or_else(|| self.next(queue, session, now));
        let lasts = if feature.is_some() { queue.plan.autonomy.effort().ceiling.max(SEGMENT) } else { SEGMENT };
        self.sessions.retain(|_, presence| now < presence.until);
        self.sessions.insert(
            session.to_owned(),
            Presence { until: now + lasts.as_secs(), claim: feature.map(|feature| feature.id.clone()) },
        );
        feature
    }

    /// A session that is at work stays alive, and so does its claim.
    pub fn renew(&mut self, session: &str, now: Time) {
        let presence = self.sessions.entry(session.to_owned()).or_default();
        presence.claim.take_if(|_| now >= presence.until);
        presence.until = presence.until.max(now + 2 * SEGMENT.as_secs());
    }

    pub fn leave(&mut self, session: &str) {
        self.sessions.remove(session);
    }
}

/// `--session`, or the agent's own id for it.
pub fn known_session(given: Option<&str>) -> Option<String> {
    let from_agent = ["VERIFY_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "GEMINI_SESSION_ID"]
        .iter()
        .filter_map(|name| std::env::var(name).ok());
    given.map(str::to_owned).into_iter().chain(from_agent).find(|name| !name.is_empty())
}

/// Sessions that do not say who they are share one name for the whole work tree.
pub fn session_name(project: &Project, given: Option<&str>) -> String {
    known_session(given).unwrap_or_else(|| work_tree_name(project))
}

pub fn work_tree_name(project: &Project) -> String {
    let top = project.top();
    format!(
        "{}-{}",
        top.file_name().unwrap_or_default().display(),
        &blake3::hash(top.as_os_str().as_encoded_bytes()).to_hex()[..4]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_claim_expires_unless_its_session_is_at_work() {
        let plan = Plan::from_text("[autonomy]\neffort = 'power'\n[[feature]]\nid = 'a'\ncriteria = ['x']");
        let last_run = LastRun::default();
        let mut claims = Claims::default();
        let queue = Queue::new(&plan, &last_run, &Ledger::default());
        assert!(claims.claim(&queue, "ann", 0).is_some());
        assert!(claims.claim(&queue, "bob", 7199).is_none());
        assert!(claims.claim(&queue, "bob", 7200).is_some());
        claims.renew("bob", 14_000);
        claims.renew("ann", 14_000);
        assert!(claims.claim(&queue, "ann", 15_000).is_none());
    }
}

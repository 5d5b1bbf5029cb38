//! What challenges and the reviewer have found of each path, so that each is paid for once.

use std::collections::BTreeMap;

use anyhow::Result;
use serde::{Deserialize, Serialize};

use super::{State, StateFile};
use crate::model::challenge::{Challenge, Finding, Opinion};

/// How many versions of one feature are remembered, for someone who moves between branches.
const VERSIONS: usize = 8;

/// By feature, oldest first.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Trials {
    challenged: BTreeMap<String, Vec<Trial<Vec<Challenge>>>>,
    reviewed: BTreeMap<String, Vec<Trial<Opinion>>>,
}

#[derive(Serialize, Deserialize)]
struct Trial<T> {
    /// The digest of what was tried, and the fingerprint of the code.
    mark: String,
    code: String,
    found: T,
}

impl State<'_> {
    /// With the refusals from files that this key cannot authenticate.
    pub fn trials(self) -> Trials {
        let (mut trials, others) = self.open::<Trials>(StateFile::Trials).read_with_others();
        for (id, all) in others.into_iter().filter_map(|other| other.value).flat_map(|other| other.reviewed) {
            trials.reviewed.entry(id).or_default().splice(..0, all.into_iter().filter(|trial| !trial.found.accept));
        }
        trials
    }

    /// Each with its feature's id, and the digest of its path.
    pub fn keep_challenges<'a>(
        self,
        all: impl Iterator<Item = (&'a str, String, &'a Vec<Challenge>)>,
        code: &str,
    ) -> Result<()> {
        self.open(StateFile::Trials).update(|trials: &mut Trials| {
            all.for_each(|(id, mark, found)| keep(&mut trials.challenged, id, &mark, code, found.clone()));
        })
    }

    pub fn keep_opinion(self, id: &str, mark: &str, code: &str, found: &Opinion) -> Result<()> {
        self.open(StateFile::Trials)
            .update(|trials: &mut Trials| keep(&mut trials.reviewed, id, mark, code, found.clone()))
    }
}

fn keep<T>(all: &mut BTreeMap<String, Vec<Trial<T>>>, id: &str, mark: &str, code: &str, found: T) {
    let trials = all.entry(id.to_owned()).or_default();
    trials.push(Trial { mark: mark.to_owned(), code: code.to_owned(), found });
    trials.drain(..trials.len().saturating_sub(VERSIONS));
}

/// A good finding lasts as long as the path does. A bad one may be mended in the code, so it lasts as long as that too.
fn recall<'a, T>(
    trials: Option<&'a Vec<Trial<T>>>,
    mark: &str,
    code: &str,
    is_good: impl Fn(&T) -> bool,
) -> Option<&'a T> {
    let still_holds = |trial: &&Trial<T>| trial.mark == mark && (is_good(&trial.found) || trial.code == code);
    trials?.iter().rfind(still_holds).map(|trial| &trial.found)
}

impl Trials {
    pub fn knows(&self, id: &str) -> bool {
        self.challenged.contains_key(id) || self.reviewed.contains_key(id)
    }

    pub fn challenges(&self, id: &str, mark: &str, code: &str) -> Option<&Vec<Challenge>> {
        recall(self.challenged.get(id), mark, code, |all| all.iter().all(|it| it.result != Finding::Missed))
    }

    pub fn opinion(&self, id: &str, mark: &str, code: &str) -> Option<&Opinion> {
        recall(self.reviewed.get(id), mark, code, |opinion| opinion.accept)
    }

    /// Whatever the code was.
    pub fn last_opinion(&self, id: &str, mark: &str) -> Option<&Opinion> {
        recall(self.reviewed.get(id), mark, "", |_| true)
    }

    /// Of any version of the feature, oldest first.
    pub fn refusals(&self, id: &str) -> impl Iterator<Item = &str> {
        self.reviewed.get(id).into_iter().flatten().filter(|trial| !trial.found.accept).map(|trial| &*trial.found.why)
    }
}

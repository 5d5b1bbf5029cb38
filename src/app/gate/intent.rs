//! Decides, before the run, what is to be done with each feature.

use std::str::FromStr;

use anyhow::{Result, ensure};

use crate::app::Options;
use crate::plan::{Feature, Plan, selection};
use crate::sys::text;
use crate::trust::contract::terms::FeatureTerms;
use crate::trust::state::{Ledger, Permit};
use crate::verdict::Intent;

/// How many walks outweigh a failure on the same code, or having been flaky.
pub const WALKS_AFTER_A_FAILURE: usize = 3;

/// `K/N`: every Nth feature, starting at the Kth.
#[derive(Clone, Copy, Debug)]
pub struct Shard {
    number: usize,
    count: usize,
}

impl FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let numbers = text.split_once('/').and_then(|(number, count)| number.parse().ok().zip(count.parse().ok()));
        let shard = numbers.map(|(number, count)| Self { number, count });
        shard
            .filter(|shard| (1..=shard.count).contains(&shard.number))
            .ok_or("a shard is K/N with K from 1 to N, such as 2/4")
    }
}

pub fn decide(plan: &Plan, options: &Options, ledger: &Ledger, fingerprint: &str) -> Result<Vec<Intent>> {
    let Options { only, tags, skip, shard, repeat, .. } = options;
    let chosen = selection::choose(plan, only, tags, skip)?;
    ensure!(!chosen.is_empty(), "the selection leaves no feature, and a run that walks nothing proves nothing");
    let intent = |(index, feature): (usize, &Feature)| {
        if !chosen.contains(&index) || shard.is_some_and(|shard| index % shard.count != shard.number - 1) {
            return Intent::Skip;
        }
        if let Some(why) = ledger.holds.get(&feature.id) {
            return Intent::Hold(why.clone());
        }
        let least = if ledger.is_in_doubt(fingerprint, &feature.id) { WALKS_AFTER_A_FAILURE } else { 1 };
        let Some(why) = feature.approval.as_ref().filter(|_| !feature.steps.is_empty()) else {
            return Intent::Walk(repeat.unwrap_or(1).max(least));
        };
        match ledger.permits.get(&feature.id) {
            Some(Permit::Once(path)) if *path == FeatureTerms::of(plan, feature).digest() => Intent::Walk(1),
            Some(Permit::Passed(code)) if code == fingerprint => Intent::Stands,
            _ => Intent::Hold(format!("each walk needs `verify approve {}`: {}", feature.id, text::excerpt(why, 300))),
        }
    };
    Ok(plan.features.iter().enumerate().map(intent).collect())
}

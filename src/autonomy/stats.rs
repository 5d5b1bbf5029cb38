//! Figures about autonomous work. One with no data behind it is unknown, and never zero.

use std::collections::BTreeSet;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde::Serialize;

use super::journal::Entry;
use super::transcript::Transcript;

#[derive(Serialize)]
pub struct Stats {
    pub turns: u64,
    pub proven: u64,
    /// Holds per turn.
    pub escalation_rate: Option<f64>,
    pub seconds_per_proven_feature: Option<f64>,
    pub tokens_per_proven_feature: Option<f64>,
    /// Of the features that were stuck, the share that were later proven unaided.
    pub recovery_rate: Option<f64>,
    /// Calls flagged as repeats, per tool call.
    pub loop_hit_rate: Option<f64>,
    pub segment_seconds: Option<Spread>,
    /// Tool calls between human messages.
    pub run_length_first_prompts: Option<Spread>,
    pub run_length_later_prompts: Option<Spread>,
}

#[derive(Serialize)]
pub struct Spread {
    count: usize,
    median: f64,
    longest: u64,
}

#[expect(clippy::cast_precision_loss, reason = "these are statistics")]
fn ratio(part: Option<u64>, whole: u64) -> Option<f64> {
    part.filter(|_| whole > 0).map(|part| part as f64 / whole as f64)
}

impl Spread {
    fn of(mut values: Vec<u64>) -> Option<Self> {
        values.sort_unstable();
        let count = values.len();
        let longest = *values.last()?;
        Some(Self {
            count,
            longest,
            median: ratio(Some(values[(count - 1) / 2].saturating_add(values[count / 2])), 2)?,
        })
    }
}

pub fn compute(journal: &[Entry], paths: &[PathBuf]) -> Result<Stats> {
    let mut transcripts = vec![];
    for path in paths {
        let transcript = Transcript::read(path)?;
        ensure!(transcript.is_known, "{} is not a Claude Code or Codex transcript", path.display());
        transcripts.push(transcript);
    }
    let add = |total: &mut Option<u64>, more: Option<u64>| {
        *total = total.iter().copied().chain(more).reduce(u64::saturating_add);
    };
    let mut turns = 0;
    let mut holds = 0;
    let mut calls = 0;
    let mut repeats = 0;
    let mut seconds = None;
    let mut tokens = None;
    let mut segments = vec![];
    let [mut proven, mut stuck, mut aided, mut recovered] = [const { BTreeSet::new() }; 4];
    for entry in journal {
        match entry {
            Entry::Turn { seconds: took, tokens: spent } => {
                turns += 1;
                add(&mut seconds, *took);
                add(&mut tokens, *spent);
            }
            Entry::Calls { calls: made, repeats: repeated } => {
                calls = made.saturating_add(calls);
                repeats = repeated.saturating_add(repeats);
            }
            Entry::Segment { seconds } => segments.push(*seconds),
            Entry::Proven { feature } => {
                proven.insert(feature);
                recovered.extend((stuck.contains(feature) && !aided.contains(feature)).then_some(feature));
            }
            Entry::Stuck { feature } => _ = stuck.insert(feature),
            Entry::Held { feature } => (holds, _) = (holds + 1, stuck.insert(feature)),
            Entry::Released { feature } => _ = aided.insert(feature),
        }
    }
    // Transcripts tell of the same work as the journal, and tell it better.
    if !transcripts.is_empty() {
        calls = transcripts.iter().map(|it| it.calls).sum();
        repeats = transcripts.iter().map(|it| it.repeats).sum();
        tokens = transcripts.iter().filter_map(|it| it.tokens).reduce(u64::saturating_add).or(tokens);
    }
    let proven = proven.len() as u64;
    Ok(Stats {
        escalation_rate: ratio(Some(holds), turns),
        seconds_per_proven_feature: ratio(seconds, proven),
        tokens_per_proven_feature: ratio(tokens, proven),
        recovery_rate: ratio(Some(recovered.len() as u64), stuck.len() as u64),
        loop_hit_rate: ratio(Some(repeats), calls),
        segment_seconds: Spread::of(segments),
        run_length_first_prompts: Spread::of(transcripts.iter().filter_map(|it| it.runs.first().copied()).collect()),
        run_length_later_prompts: Spread::of(
            transcripts.iter().flat_map(|it| it.runs.iter().skip(1).copied()).collect(),
        ),
        turns,
        proven,
    })
}

impl Stats {
    pub fn render(&self) -> String {
        let figure =
            |value: Option<f64>, decimals: usize, unit: &str| value.map(|value| format!("{value:.decimals$} {unit}"));
        let spread = |spread: &Option<Spread>, unit: &str| {
            spread.as_ref().map(|Spread { count, median, longest }| {
                format!("median {median} {unit}, longest {longest}, of {count}")
            })
        };
        let rows = [
            ("escalation rate", figure(self.escalation_rate, 2, "holds per turn")),
            ("time per proven feature", figure(self.seconds_per_proven_feature, 0, "s")),
            ("tokens per proven feature", figure(self.tokens_per_proven_feature, 0, "tokens")),
            ("recovery rate", figure(self.recovery_rate.map(|rate| rate * 100.0), 0, "% of stuck features")),
            ("loop hit rate", figure(self.loop_hit_rate, 3, "repeats per tool call")),
            ("segment length", spread(&self.segment_seconds, "s")),
            ("run length, first prompts", spread(&self.run_length_first_prompts, "tool calls")),
            ("run length, later prompts", spread(&self.run_length_later_prompts, "tool calls")),
        ];
        rows.map(|(name, value)| format!("{name:27}{}\n", value.as_deref().unwrap_or("unknown"))).concat()
    }
}

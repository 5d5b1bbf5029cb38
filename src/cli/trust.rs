//! `verify status`, `approve`, `hold` and `prove`.

use std::io::{BufRead, IsTerminal};

use anyhow::{Result, ensure};

use super::judge::Running;
use super::{print, print_json};
use crate::autonomy::journal::{self, Entry};
use crate::autonomy::queue::{Board, Situation};
use crate::autonomy::{checkpoint, now, summary};
use crate::git;
use crate::manifest::step;
use crate::plan::Plan;
use crate::project::Project;
use crate::text::{clean, excerpt, plural};
use crate::trust::base;
use crate::trust::contract::terms::FeatureTerms;
use crate::trust::fingerprint::Snapshot;
use crate::trust::ledger::{Ledger, Permit};
use crate::trust::record::Record;
use crate::verdict::{Report, Verdict};

pub fn status(project: &Project, json: bool) -> Result<u8> {
    let situation = Situation::read(project)?;
    let (queue, report) = (situation.queue(), situation.record.current(project)?);
    // A hold that came after the run takes its pass away.
    let is_held = queue.held().next().is_some() || !situation.ledger.damage.is_empty();
    let verdict = report.map(|report| if report.exit_code == 0 && is_held { Verdict::Held } else { report.verdict });
    let exit_code = verdict.map_or(1, Verdict::exit_code);
    if json {
        let not_verified = || Report { reason: Some("no full run has judged this code".into()), ..Report::error("") };
        print_json(&Report {
            verdict: verdict.unwrap_or(Verdict::Failed),
            exit_code,
            ..report.cloned().unwrap_or_else(not_verified)
        });
    } else {
        print(&summary::five_lines(&queue, &Board::of(project).read(), now(), verdict, None));
    }
    Ok(exit_code)
}

pub fn hold(project: &Project, id: &str, why: &str) -> Result<u8> {
    project.plan()?.feature(id)?;
    ensure!(!why.trim().is_empty(), "`--why` must say what a person has to supply or decide");
    checkpoint::hold(project, id, why)?;
    print(&format!("`{id}` is held until a person runs `verify approve {id}`\n"));
    Ok(0)
}

pub fn approve(project: &Project, id: Option<&str>) -> Result<u8> {
    let is_a_person = std::io::stdin().is_terminal() && std::env::var_os("VERIFY_FEATURE").is_none();
    ensure!(
        is_a_person,
        "approval needs a person at a terminal\nhelp: an agent's way out is `verify hold ID --why TEXT`"
    );
    let plan = project.plan()?;
    let is_approved = match id {
        Some(id) => approve_feature(project, &plan, id)?,
        None => approve_contract(project, &plan)?,
    };
    print(match is_approved {
        Some(true) => "approved; run `verify` again\n",
        Some(false) => "nothing was approved\n",
        None => "there is nothing to approve\n",
    });
    Ok(u8::from(is_approved == Some(false)))
}

fn confirm(question: &str) -> Result<bool> {
    print(&format!("{question} [y/N] "));
    std::io::Write::flush(&mut std::io::stdout())?;
    let answer = std::io::stdin().lock().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(&*answer.trim().to_lowercase(), "y" | "yes"))
}

/// `None` if there was nothing to ask.
fn approve_contract(project: &Project, plan: &Plan) -> Result<Option<bool>> {
    let record = Record::of(project).read();
    let standing = base::review(project, plan, &Snapshot::take(project, &record.reports, None)?, None)?;
    // Only a run can tell that the number of tests fell.
    let (approved, mut changes) = (Ledger::read(project).approved, standing.changes);
    let from_the_run = record.current(project)?.into_iter().flat_map(|report| &report.contract);
    changes.extend(
        from_the_run.filter(|it| !changes.contains(it) && !approved.contains(&it.id)).cloned().collect::<Vec<_>>(),
    );
    if changes.is_empty() {
        return Ok(None);
    }
    print(&format!("The contract is weaker than at {}:\n", git::short(standing.base.as_deref().unwrap_or("first"))));
    for change in &changes {
        print(&format!("  {}: {}\n", change.subject, change.message));
    }
    let is_approved = confirm(&format!("Accept {}?", plural(changes.len(), "change")))?;
    if is_approved {
        Ledger::update(project, |ledger| ledger.approved.extend(changes.into_iter().map(|change| change.id)))?;
    }
    Ok(Some(is_approved))
}

fn approve_feature(project: &Project, plan: &Plan, id: &str) -> Result<Option<bool>> {
    let feature = plan.feature(id)?;
    let (hold, doubt) = (Ledger::read(project).holds.remove(id), Board::of(project).read().review.remove(id));
    let stakes = [
        ("is held", &hold, "release it"),
        ("is to be reviewed", &doubt, "accept its path"),
        ("needs approval", &feature.approval, "let it be walked once"),
    ];
    let stakes: Vec<_> = stakes
        .into_iter()
        .filter_map(|(state, why, action)| Some((format!("`{id}` {state}: {}\n", clean(why.as_ref()?)), action)))
        .collect();
    if stakes.is_empty() {
        return Ok(None);
    }
    for (line, _) in &stakes {
        print(line);
    }
    feature.all_steps().for_each(|bound| print(&format!("  {}\n", excerpt(&step::inline(&bound.step.written), 1000))));
    if !confirm(&format!("Do you {}?", stakes.iter().map(|(_, action)| *action).collect::<Vec<_>>().join(" and ")))? {
        return Ok(Some(false));
    }
    Board::of(project).update(|board| board.review.remove(id))?;
    Ledger::release(project, id)?;
    Ledger::update(project, |ledger| {
        ledger.permits.extend(
            feature.approval.as_ref().map(|_| (id.to_owned(), Permit::Once(FeatureTerms::of(plan, feature).digest()))),
        );
    })?;
    if hold.is_some() {
        journal::add(project, Entry::Released { feature: id.to_owned() });
    }
    Ok(Some(true))
}

pub fn prove(project: &Project, base: &str, only: &[String], running: &Running, json: bool) -> Result<u8> {
    let options = crate::gate::Options { only: only.to_vec(), ..running.options() };
    super::with_gate(project, &options, async |gate| {
        let _lock = gate.lock().await?;
        let findings = Box::pin(gate.prove(base)).await?;
        let base = git::short(&findings.base);
        let rows = [
            ("sound", &findings.sound, format!("fails on {base}, as it should")),
            ("hollow", &findings.hollow, format!("passes on {base}, so it does not test its feature")),
            ("not tried", &findings.not_tried, "waits for a person, or proves nothing on any code".into()),
        ];
        let known =
            rows.iter().flat_map(|(word, ids, why)| ids.iter().map(move |id| format!("{word:9}  {id}: {why}\n")));
        let doubts =
            findings.could_not_tell.iter().map(|it| format!("could not tell  {} on {base}: {}\n", it.id, it.why));
        let lines: String = known.chain(doubts).collect();
        match (json, lines.is_empty()) {
            (true, _) => print_json(&findings),
            (false, true) => print(&format!("no path has been written since {base}\n")),
            (false, false) => print(&lines),
        }
        Ok(if findings.could_not_tell.is_empty() { u8::from(!findings.hollow.is_empty()) } else { 2 })
    })
}

//! `verify status`, `approve` and `hold`.

use std::io::{BufRead, IsTerminal};

use anyhow::{Result, ensure};

use super::{print, print_json};
use crate::autonomy::journal::{self, Entry};
use crate::autonomy::proposal::Proposal;
use crate::autonomy::queue::{Claims, Situation};
use crate::autonomy::{checkpoint, now, summary};
use crate::model::challenge::Opinion;
use crate::model::report::{Change, Report, Verdict};
use crate::model::step;
use crate::plan::Plan;
use crate::plan::project::Project;
use crate::sys::git;
use crate::sys::text::{clean, excerpt, plural};
use crate::trust::base::{self, Marks};
use crate::trust::contract::terms::FeatureTerms;
use crate::trust::fingerprint::Snapshot;
use crate::trust::state::{LastRun, Permit, State};
use crate::verdict;

pub fn status(project: &Project, json: bool) -> Result<u8> {
    let situation = Situation::read(project)?;
    let queue = situation.queue();
    let is_held = queue.held().next().is_some() || !situation.ledger.damage.is_empty();
    let report = situation.last_run.current(project)?.map(|report| verdict::with_later_holds(report.clone(), is_held));
    let verdict = report.as_ref().map(|report| report.verdict);
    let report = report.unwrap_or_else(|| Report {
        verdict: Verdict::Failed,
        exit_code: Verdict::Failed.exit_code(),
        ..Report::error("no full run has judged this code")
    });
    if json {
        print_json(&report);
    } else {
        print(&summary::five_lines(&queue, &Claims::of(project).read(), now(), verdict, None));
    }
    Ok(report.exit_code)
}

pub fn hold(project: &Project, id: &str, why: &str) -> Result<u8> {
    let plan = project.plan()?;
    plan.feature(id)?;
    plan.hide_secrets();
    ensure!(!why.trim().is_empty(), "`--why` must say what a person has to supply or decide");
    checkpoint::hold(project, id, why)?;
    print(&format!("`{id}` is held until a person runs `verify approve {id}`\n"));
    Ok(0)
}

pub fn approve(project: &Project, id: Option<&str>) -> Result<u8> {
    // A `terminal` step has a terminal too.
    let is_a_step = crate::sys::files::is_locked_from_above(&project.root);
    let is_an_agent = std::env::var_os(crate::autonomy::FEATURE_VARIABLE).is_some();
    let is_a_person = std::io::stdin().is_terminal() && !is_a_step && !is_an_agent;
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
    let record = LastRun::of(project).read();
    let standing = base::review(project, plan, &Snapshot::take(project, &record.reports, None)?, None)?;
    // Only a run can tell that the number of tests fell.
    let ledger = State::of(project).ledger();
    let mut changes = standing.changes;
    let from_the_run = record.current(project)?.into_iter().flat_map(|report| &report.contract);
    changes.extend(
        from_the_run.filter(|it| !changes.contains(it) && !ledger.is_approved(it)).cloned().collect::<Vec<_>>(),
    );
    if changes.is_empty() {
        return Ok(None);
    }
    print(&format!("The contract is weaker than at {}:\n", git::short(standing.base.as_deref().unwrap_or("first"))));
    print_changes(&changes);
    let is_approved = confirm(&format!("Accept {}?", plural(changes.len(), "change")))?;
    if is_approved {
        State::of(project).approve(changes)?;
    }
    Ok(Some(is_approved))
}

fn print_changes(changes: &[Change]) {
    for change in changes {
        print(&format!("  {}: {}\n", change.subject, change.message));
    }
}

/// Says whether its work is back.
fn approve_proposal(project: &Project, id: &str, why: &str) -> Result<bool> {
    let Some(proposal) = Proposal::of(project, id) else { return Ok(false) };
    print(&format!("`{id}` is held: {}\nIts work changes the contract:\n", clean(why)));
    print_changes(&proposal.changes);
    print(&format!("`git diff {} {}` shows all of it:\n", git::short(&proposal.start), proposal.name));
    proposal.outline(project)?.iter().for_each(|line| print(&format!("  {}\n", clean(line))));
    if !confirm(&format!("Accept {}, and bring the work back?", plural(proposal.changes.len(), "change")))? {
        print("Releasing the feature now drops the proposal, and an agent starts on it again.\n");
        return Ok(false);
    }
    let conflicts = proposal.accept(project)?;
    print("the work is back, and not committed\n");
    if !conflicts.is_empty() {
        print(&format!("resolve its conflicts with later work first, in {}\n", conflicts.join(", ")));
    }
    Ok(true)
}

fn release(project: &Project, id: &str) -> Result<()> {
    let was_held = State::of(project).ledger().holds.contains_key(id);
    Claims::of(project).update(|claims| {
        claims.review.remove(id);
        claims.proposals.remove(id);
    })?;
    State::of(project).release(id)?;
    if was_held {
        journal::add(project, Entry::Released { feature: id.to_owned() });
    }
    Ok(())
}

fn approve_feature(project: &Project, plan: &Plan, id: &str) -> Result<Option<bool>> {
    let feature = plan.feature(id)?;
    let hold = State::of(project).ledger().holds.get(id).cloned();
    if let Some(why) = &hold
        && approve_proposal(project, id, why)?
    {
        return release(project, id).map(|()| Some(true));
    }
    let doubt = Claims::of(project).read().review.get(id).cloned();
    let mark = Marks::of(feature).whole;
    let refusal = State::of(project).trials().last_opinion(id, &mark).filter(|it| !it.accept).map(|it| it.why.clone());
    let stakes = [
        ("was refused by the reviewer", &refusal, "overrule that"),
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
    release(project, id)?;
    if refusal.is_some() {
        State::of(project).keep_opinion(
            id,
            &mark,
            "",
            &Opinion { accept: true, why: "a person overruled a refusal".into() },
        )?;
    }
    if feature.approval.is_some() {
        State::of(project).set_permit(id, Permit::Once(FeatureTerms::of(plan, feature).digest()))?;
    }
    Ok(Some(true))
}

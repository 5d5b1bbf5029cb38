//! The one ladder from what stands in the way to a verdict.

use crate::model::report::{Report, Status, Verdict};

const WEAKER_CONTRACT: &str =
    "the contract is weaker than at its base; undo that, or have a person run `verify approve`";

/// Something that keeps a verdict from being `done`. The worst comes first.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Objection {
    CannotTell,
    /// What was found is not about one piece of code.
    Unsound(String),
    WorkLeft,
    /// Reports that have to add up to the whole leave something out.
    Gap(String),
    WeakerContract,
    AwaitsAPerson,
    /// Such reports judged code that is not known to be this.
    ForeignPart(String),
    Selection,
    ForeignCode(String),
}

/// The verdict, and why it is not `done` where a report's entries do not say.
pub fn decide(objections: impl IntoIterator<Item = Objection>) -> (Verdict, Option<String>) {
    match objections.into_iter().min() {
        None => (Verdict::Done, None),
        Some(Objection::CannotTell) => (Verdict::Error, None),
        Some(Objection::Unsound(why) | Objection::Gap(why) | Objection::ForeignPart(why)) => {
            (Verdict::Failed, Some(why))
        }
        Some(Objection::WorkLeft) => (Verdict::Failed, None),
        Some(Objection::WeakerContract) => (Verdict::Held, Some(WEAKER_CONTRACT.into())),
        Some(Objection::AwaitsAPerson) => (Verdict::Held, None),
        Some(Objection::Selection) => (Verdict::Partial, Some("only a selection was asked for".into())),
        Some(Objection::ForeignCode(why)) => (Verdict::Partial, Some(why)),
    }
}

/// Gives `report` the verdict of its own entries, and of `others`.
pub fn conclude(report: Report, others: impl IntoIterator<Item = Option<Objection>>) -> Report {
    let own = [
        report.statuses().any(Status::leaves_work).then_some(Objection::WorkLeft),
        (!report.contract.is_empty()).then_some(Objection::WeakerContract),
        report.statuses().any(|status| status == Status::Held).then_some(Objection::AwaitsAPerson),
        report.features.iter().any(|feature| feature.evidence.is_none()).then_some(Objection::Selection),
        report.unknown_code.clone().map(Objection::ForeignCode),
    ];
    let (verdict, reason) = decide(own.into_iter().chain(others).flatten());
    Report { verdict, exit_code: verdict.exit_code(), reason, ..report }
}

/// A hold that came after the run takes its pass away.
pub fn with_later_holds(report: Report, is_held: bool) -> Report {
    if report.exit_code == 0 { conclude(report, [is_held.then_some(Objection::AwaitsAPerson)]) } else { report }
}

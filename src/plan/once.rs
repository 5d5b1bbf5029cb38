//! What a flow that is walked once may hold: only steps whose effects a later path can be given.

use super::path::BoundStep;
use super::scope::Origin;
use crate::manifest::source::Problems;
use crate::model::browser_step::{Action, BrowserStep};
use crate::model::span::Named;
use crate::model::step::Kind;
use crate::model::surroundings::Surrounding;

/// `steps` are those of one `call`.
pub fn check(steps: &[BoundStep], call: &Named, problems: &Problems) {
    let refuse = |bound: &BoundStep, what: &str, help: &str| {
        let message = format!("flow `{}` is walked `once`, and {what}", call.name);
        problems.add(&bound.step.span, message, Some(help.to_owned()));
    };
    let is_saved_here = |name: &String, nth: usize| steps.iter().any(|it| it.saves.contains(&(name.clone(), nth)));
    for bound in steps {
        if !is_handed_on(&bound.step.kind) {
            refuse(bound, "what this step sets up cannot be handed on", "take it in each path, beside the flow");
        }
        let origins = bound.step.variables.iter().filter_map(|variable| bound.bindings.get(&variable.name));
        for origin in origins {
            if let Origin::Saved(name, nth) = origin
                && !is_saved_here(name, *nth)
            {
                refuse(bound, &format!("`{name}` was saved before it"), "give it that value in `with`");
            }
        }
    }
}

fn is_handed_on(kind: &Kind) -> bool {
    match kind {
        Kind::Browser(BrowserStep::Act { action: Action::Set(surrounding), .. }) => {
            matches!(surrounding, Surrounding::Storage { .. } | Surrounding::Cookies(_))
        }
        Kind::As { basic_auth, .. } => basic_auth.is_none(),
        Kind::Browser(_)
        | Kind::Http(_)
        | Kind::Run(_)
        | Kind::File(_)
        | Kind::Request(_)
        | Kind::Mail(_)
        | Kind::Totp(_) => true,
        Kind::Stub(_) | Kind::Terminal(_) | Kind::Restart(_) => false,
    }
}

//! What mail catchers and `mail` steps mean for a plan.

use super::path::BoundStep;
use super::{Feature, Service, depth};
use crate::manifest::source::Problems;
use crate::model::span::Named;
use crate::model::step::Kind;

/// Refuses a `mail` step with nothing to catch its mail, and a catcher as the `named` service of a feature.
pub(super) fn check(feature: &Feature, named: Option<&Named>, services: &[Service], problems: &Problems) {
    if let Some(Named { name, span }) = named
        && services.iter().any(|service| service.name() == name && service.catches_mail())
    {
        let help = "name the app's service; a `mail` step finds the catcher by itself";
        problems.add(span, format!("`{name}` catches mail, and has no pages"), Some(help.into()));
    }
    if let Some(bound) = mail_steps(feature).next().filter(|_| !services.iter().any(Service::catches_mail)) {
        let help = "add `[service.mail]` with `catch = \"smtp\"`, and have the app send to `{{mail.port}}`";
        problems.add(&bound.step.span, "this step needs a mail catcher, and the manifest has none", Some(help.into()));
    }
}

/// Those that its `mail` steps read.
pub(super) fn catchers(feature: &Feature, services: &[Service]) -> impl Iterator<Item = usize> {
    let reads_mail = mail_steps(feature).next().is_some();
    (0..services.len()).filter(move |service| reads_mail && services[*service].catches_mail())
}

/// Whether a mail that another path causes meanwhile could pass for one of its own.
pub fn could_take_anothers(feature: &Feature, services: &[Service]) -> bool {
    let is_shared = catchers(feature, services).any(|service| !services[service].fresh);
    is_shared && mail_steps(feature).any(|bound| depth::unique_texts(bound, &["mail"]).is_empty())
}

fn mail_steps(feature: &Feature) -> impl Iterator<Item = &BoundStep> {
    feature.all_steps().filter(|bound| matches!(bound.step.kind, Kind::Mail(_)))
}

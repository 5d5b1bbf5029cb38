//! Resolves each feature: its path, its services and the features that it needs.

use std::collections::{BTreeSet, HashMap};

use super::path::{BoundStep, Expander};
use super::proof::{self, Proof};
use super::scope::{Scope, ServiceNames};
use super::tasks::Tasks;
use super::{Feature, Resolving, Service, criteria, default_service, mail, order, surface};
use crate::manifest::settings::Settings;
use crate::manifest::verbs::Entry;
use crate::manifest::{self, Flow, Start};
use crate::model::browser_step::{Action, BrowserStep};
use crate::model::event::Task;
use crate::model::span::Named;
use crate::model::step::Kind;
use crate::model::template::{self, Part};

#[deny(unused_variables)]
pub fn resolve(
    context: Resolving,
    written: Vec<manifest::Feature>,
    flows: &[Flow],
    tasks: &Tasks,
    settings: &Settings,
) -> (Vec<Feature>, Vec<usize>) {
    let Resolving { source, problems } = context;
    let needs = resolve_needs(context, &written);
    let order = order::sort(written.len(), |feature| needs[feature].clone()).unwrap_or_else(|cycle| {
        let message = order::describe_cycle(cycle.iter().map(|feature| &*written[*feature].id.name));
        problems.add(&written[cycle[0]].id.span, format!("features need each other in {message}"), None);
        vec![]
    });
    let service_names = ServiceNames::of(tasks.services.iter().map(|service| &service.written));
    let names = service_names.names();
    let mut expander = Expander::new(context, flows, &service_names);
    let mut paths = vec![];
    for feature in &written {
        let mut path = expander.start();
        paths.push((expander.expand(&mut path, &feature.steps), expander.expand(&mut path, &feature.cleanup)));
    }
    let resolve_one = |((written, (steps, cleanup)), needs): ((manifest::Feature, (Vec<_>, _)), _)| {
        // Taken apart whole, so that no key can be left out of the plan, and with that out of the contract.
        let manifest::Feature {
            id,
            title,
            tags,
            criteria,
            service,
            priority,
            place,
            device,
            approval,
            allow,
            never,
            require,
            waive,
            variables,
            steps: _,
            cleanup: _,
            needs: _,
        } = written;
        let require = require.unwrap_or_else(|| settings.require.clone());
        let find_service = |name: &Named| {
            names.iter().position(|known| *known == name.name).or_else(|| {
                problems.unknown("service", name, names.iter().map(String::as_str));
                None
            })
        };
        let mut feature = Feature {
            line: source.line(id.span.start),
            proof: Proof::default(),
            bindings: Scope::for_path(&service_names).bind(&variables, problems),
            service: service.as_ref().and_then(find_service).or(default_service(&tasks.services)),
            services: vec![],
            id: id.name,
            title,
            tags,
            criteria,
            priority,
            place,
            device,
            approval,
            allow,
            never,
            steps,
            cleanup,
            needs,
            require,
            waive,
        };
        surface::resolve(feature.steps.iter_mut().chain(&mut feature.cleanup), problems);
        mail::check(&feature, service.as_ref(), &tasks.services, problems);
        criteria::check(&feature, problems);
        check_steps(context, feature.all_steps(), feature.service, &tasks.services);
        feature.services = services_of(&feature, service.is_some(), &tasks.services, &tasks.order);
        feature.proof = proof::assess(&feature, &tasks.services, source.name.as_ref());
        feature
    };
    (written.into_iter().zip(paths).zip(needs).map(resolve_one).collect(), order)
}

/// Adds steps to a feature that has been resolved. They see no flow, and no value that its own steps save.
pub fn extend(context: Resolving, feature: &mut Feature, entries: &[Entry], services: &[Service], order: &[Task]) {
    let names = ServiceNames::of(services.iter().map(|service| &service.written));
    let mut expander = Expander::new(context, &[], &names);
    let steps = expander.expand(&mut expander.start(), entries);
    check_steps(context, steps.iter(), feature.service, services);
    let uses_its_service = feature.service.is_some_and(|service| feature.services.contains(&service));
    feature.steps.extend(steps);
    surface::resolve(feature.steps.iter_mut(), context.problems);
    feature.services = services_of(feature, uses_its_service, services, order);
}

fn resolve_needs(Resolving { source, problems }: Resolving, features: &[manifest::Feature]) -> Vec<Vec<usize>> {
    let mut index = HashMap::new();
    for (position, feature) in features.iter().enumerate() {
        let first = *index.entry(&*feature.id.name).or_insert(position);
        if first != position {
            let help = format!("it is first used at {}:{}", source.name, source.line(features[first].id.span.start));
            problems.add(&feature.id.span, format!("duplicate id `{}`", feature.id.name), Some(help));
        }
    }
    let find = |name: &Named| {
        index.get(&*name.name).copied().or_else(|| {
            problems.unknown("feature", name, features.iter().map(|feature| &*feature.id.name));
            None
        })
    };
    features.iter().map(|feature| feature.needs.iter().filter_map(find).collect()).collect()
}

/// The address that a step goes to, unless it plainly names its own host.
fn relative_address(bound: &BoundStep) -> Option<&str> {
    let address = match &bound.step.kind {
        Kind::Http(request) => request.url.as_str(),
        Kind::Browser(BrowserStep::Act { action: Action::Open(url), .. }) => url.as_str(),
        _ => return None,
    };
    let first = template::parts(address).next();
    let starts_with_a_service =
        matches!(first, Some(Part::Variable(name)) if name.split('.').skip(1).last() == Some("url"));
    let has_scheme = address.split('/').next().is_some_and(|first| first.ends_with(':'));
    (!starts_with_a_service && !has_scheme).then_some(address)
}

fn check_steps<'a>(
    Resolving { problems, .. }: Resolving,
    steps: impl Iterator<Item = &'a BoundStep>,
    own_service: Option<usize>,
    services: &[Service],
) {
    let is_already_running = |name: &str| {
        services.iter().any(|service| service.name() == name && matches!(service.written.start, Start::Url(_)))
    };
    for bound in steps {
        if own_service.is_none() && relative_address(bound).is_some_and(|address| !address.starts_with("{{")) {
            let help = "add a `[service.web]` whose `run` starts the app on $PORT";
            problems.add(&bound.step.span, "this step needs a service, and the manifest has none", Some(help.into()));
        }
        if let Kind::Restart(Named { name, span }) = &bound.step.kind
            && is_already_running(name)
        {
            problems.add(span, format!("`{name}` is a `url` service, so it cannot be restarted"), None);
        }
    }
}

fn services_of(feature: &Feature, names_its_service: bool, services: &[Service], order: &[Task]) -> Vec<usize> {
    let visits = names_its_service || feature.all_steps().any(|bound| relative_address(bound).is_some());
    let mut used: BTreeSet<_> =
        feature.service.filter(|service| visits || services[*service].fresh).into_iter().collect();
    used.extend(feature.bindings.services());
    used.extend(mail::catchers(feature, services));
    for bound in feature.all_steps() {
        used.extend(bound.bindings.services());
        if let Kind::Restart(name) = &bound.step.kind {
            used.extend(services.iter().position(|service| service.name() == name.name));
        }
    }
    let leant_on: Vec<_> = used.iter().flat_map(|service| &services[*service].leans_on).collect();
    used.extend(leant_on);
    order.iter().filter_map(Task::service).filter(|service| used.contains(service)).collect()
}

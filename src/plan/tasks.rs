//! Resolves checks and services: the verifiers' checks, their overrides, and the order of them all.

use std::collections::{BTreeSet, HashMap};
use std::time::Duration;

use super::scope::{Origin, Scope, ServiceNames};
use super::verifier::Found;
use super::{Check, Resolving, Service, order};
use crate::manifest::{self, Start};
use crate::model::command_step::Place;
use crate::model::event::Task;
use crate::model::span::Named;

const MAX_TASKS: usize = 1000;

#[derive(Default)]
pub struct Tasks {
    pub checks: Vec<Check>,
    pub services: Vec<Service>,
    pub order: Vec<Task>,
    pub left_out: Vec<(String, String)>,
}

/// A check, with the verifier's name for its kind, such as `test`.
struct Declared {
    check: manifest::Check,
    kind: Option<String>,
}

pub fn resolve(
    context: Resolving,
    found: Vec<Found>,
    checks: Vec<manifest::Check>,
    services: Vec<manifest::Service>,
) -> Tasks {
    let Resolving { source, problems } = context;
    let (declared, left_out) = apply_overrides(found, checks);
    let names: Vec<Named> =
        declared.iter().map(|it| it.check.name.clone()).chain(services.iter().map(|it| it.name.clone())).collect();
    if let Some(name) = names.get(MAX_TASKS) {
        problems.add(&name.span, format!("past the limit of {MAX_TASKS} checks and services"), None);
        return Tasks::default();
    }
    let check_count = declared.len();
    let kinds: Vec<_> = declared.iter().map(|it| it.kind.clone()).collect();
    let task = |index: usize| index.checked_sub(check_count).map_or(Task::Check(index), Task::Service);
    let find = |own: usize, name: &Named| {
        let is_meant = |index: &usize| {
            names[*index].name == name.name || kinds.get(*index).is_some_and(|kind| kind.as_ref() == Some(&name.name))
        };
        let mut meant: Vec<_> = (0..names.len()).filter(is_meant).collect();
        // A service may share its name with a check that it needs.
        if meant.len() > 1 {
            meant.retain(|index| *index != own);
        }
        if meant.is_empty() {
            problems.unknown("check or service", name, names.iter().map(|known| &*known.name));
        }
        meant
    };
    let written_needs = declared.iter().map(|it| &it.check.needs).chain(services.iter().map(|it| &it.needs));
    let needs: Vec<Option<Vec<usize>>> = (written_needs.enumerate())
        .map(|(own, needs)| needs.as_ref().map(|needs| needs.iter().flat_map(|name| find(own, name)).collect()))
        .collect();
    let waits = waits(&needs, check_count);
    let order = order::sort(names.len(), |index| waits[index].clone()).unwrap_or_else(|cycle| {
        let message = order::describe_cycle(cycle.iter().map(|index| &*names[*index].name));
        problems.add(&names[cycle[0]].span, format!("`needs` go round in {message}"), None);
        vec![]
    });
    let needs_of = |index: usize| needs[index].as_ref().map(|needs| needs.iter().copied().map(task).collect());
    let service_names = ServiceNames::of(&services);
    let checks = (declared.into_iter().enumerate())
        .filter_map(|(index, declared)| resolve_check(context, declared, needs_of(index), &service_names))
        .collect();
    // To a browser the two are different sites, so a manifest that spells the number would lose cookies and origins.
    let spells_the_number = ["http://127.0.0.1", "https://127.0.0.1"].iter().any(|it| source.text.contains(it));
    let resolve_service = |(index, written): (usize, manifest::Service)| {
        let own =
            [("unique", Origin::Unique), ("tmp", Origin::Tmp), ("port", Origin::OwnPort), ("today", Origin::Day(0))];
        Service {
            line: source.line(written.name.span.start),
            bindings: Scope::new(&service_names, own).bind(&written.variables, problems),
            needs: needs_of(check_count + index),
            leans_on: vec![],
            fresh: written.fresh,
            is_at_localhost: written.host.is_none() && !spells_the_number,
            written,
        }
    };
    let mut services: Vec<_> = services.into_iter().enumerate().map(resolve_service).collect();
    refuse_shared_ports(context, &services);
    wire(&mut services);
    Tasks { checks, services, order: order.into_iter().map(task).collect(), left_out }
}

/// What each task comes after: its `needs`, or else all above it that do not themselves wait for it.
fn waits(needs: &[Option<Vec<usize>>], check_count: usize) -> Vec<Vec<usize>> {
    let mut waits: Vec<_> = needs.iter().map(|needs| needs.clone().unwrap_or_default()).collect();
    // A cycle is reported as it was written.
    if order::sort(needs.len(), |task| waits[task].clone()).is_err() {
        return waits;
    }
    let mut awaited_by = vec![vec![]; needs.len()];
    for (task, needs) in waits.iter().enumerate() {
        for needed in needs {
            awaited_by[*needed].push(task);
        }
    }
    // Services first: when a check needs one, those above that one have to come forward with it.
    let services = check_count..needs.len();
    let above = (services.clone().map(|service| (service, check_count..service)))
        .chain((0..check_count).map(|check| (check, 0..check)))
        .chain(services.map(|service| (service, 0..check_count)));
    for (task, above) in above.filter(|(task, above)| needs[*task].is_none() && !above.is_empty()) {
        let mut comes_later = vec![false; needs.len()];
        let mut open = vec![task];
        while let Some(earlier) = open.pop() {
            open.extend(awaited_by[earlier].iter().filter(|it| !std::mem::replace(&mut comes_later[**it], true)));
        }
        for other in above.filter(|other| !comes_later[*other]) {
            waits[task].push(other);
            awaited_by[other].push(task);
        }
    }
    waits
}

/// One of the two would answer for both.
fn refuse_shared_ports(Resolving { problems, .. }: Resolving, services: &[Service]) {
    let mut owners = HashMap::new();
    for manifest::Service { name, host, port, .. } in services.iter().map(|service| &service.written) {
        if let Some(port) = port
            && let Some(owner) = owners.insert((host, port), &name.name)
        {
            problems.add(&name.span, format!("services `{owner}` and `{}` both use port {port}", name.name), None);
        }
    }
}

/// The verifiers' checks come first. One that the manifest names keeps its place and takes the manifest's keys.
///
/// With several verifiers, `[check.test]` speaks for the `test` of each: with `run` it replaces them all, and
/// without it adjusts them all.
fn apply_overrides(found: Vec<Found>, own: Vec<manifest::Check>) -> (Vec<Declared>, Vec<(String, String)>) {
    let mut declared = vec![];
    let mut left_out = vec![];
    let mut used = BTreeSet::new();
    for Found { name, kind, run: default } in found {
        let named = |name: &str| own.iter().find(|check| check.name.name == name);
        let check = match (named(&name.name).or_else(|| named(&kind)), default) {
            (Some(check), default) if check.run.is_some() => {
                if default.is_some() && check.name.name != name.name {
                    left_out.push((name.name.clone(), format!("`[check.{kind}]` replaces it")));
                }
                if !used.insert(check.name.name.clone()) {
                    continue;
                }
                check.clone()
            }
            (Some(check), Some(run)) => {
                used.insert(check.name.name.clone());
                let name = Named { name: name.name, span: check.name.span.clone() };
                manifest::Check { name, run: Some(run), ..check.clone() }
            }
            (_, None) => {
                left_out.push((name.name, "no script or tool is configured".into()));
                continue;
            }
            (None, Some(run)) => manifest::Check {
                name,
                run: Some(run),
                needs: None,
                place: Place::default(),
                timeout: None,
                inputs: vec![],
                tests: None,
                variables: vec![],
            },
        };
        declared.push(Declared { check, kind: Some(kind) });
    }
    let rest = own.into_iter().filter(|check| !used.contains(&check.name.name));
    declared.extend(rest.map(|check| Declared { check, kind: None }));
    (declared, left_out)
}

#[deny(unused_variables)]
fn resolve_check(
    context: Resolving,
    declared: Declared,
    needs: Option<Vec<Task>>,
    services: &ServiceNames,
) -> Option<Check> {
    // Taken apart whole, so that no key can be left out of the plan, and with that out of the contract.
    let manifest::Check { name, run, place, timeout, inputs, tests, variables, needs: _ } = declared.check;
    let kind = declared.kind.as_ref().unwrap_or(&name.name);
    let Some(run) = run else {
        context.problems.add(&name.span, format!("check `{}` has no `run`", name.name), None);
        return None;
    };
    Some(Check {
        line: context.source.line(name.span.start),
        // A check's command is often about templates, so braces that name nothing stay text.
        bindings: Scope::new(services, []).bind_known(&variables),
        runs_tests: tests.unwrap_or(kind == "test"),
        builds: kind.rsplit('-').next() == Some("build"),
        timeout: timeout.unwrap_or(Duration::from_mins(10)),
        name: name.name,
        place,
        inputs,
        run,
        needs,
    })
}

/// Works out which services each one leans on, and spreads `fresh` to those that are wired to a fresh one.
fn wire(services: &mut [Service]) {
    let named = |service: &Service| -> Vec<usize> {
        let needed = service
            .needs
            .iter()
            .flatten()
            .filter_map(|task| if let Task::Service(it) = task { Some(*it) } else { None });
        needed.chain(service.bindings.services()).collect()
    };
    let wired_to: Vec<_> = services.iter().map(named).collect();
    let reach = |from: usize, next: &dyn Fn(usize) -> Vec<usize>| {
        let mut reached = BTreeSet::new();
        let mut open = vec![from];
        while let Some(service) = open.pop() {
            open.extend(next(service).into_iter().filter(|other| *other != from && reached.insert(*other)));
        }
        reached
    };
    // Without `needs` it may well use those above it and any mail catcher, at a fixed port or through a shared file.
    let may_use = |index: usize, other: usize| {
        services[index].needs.is_none() && (other < index || services[other].catches_mail())
    };
    let all = || 0..services.len();
    let implied: Vec<Vec<_>> = all().map(|index| all().filter(|other| may_use(index, *other)).collect()).collect();
    let written_fresh: Vec<_> = services.iter().map(|service| service.written.fresh).collect();
    for (index, service) in services.iter_mut().enumerate() {
        let can_be_fresh = matches!(service.written.start, Start::Run(_));
        service.fresh |=
            can_be_fresh && reach(index, &|it| wired_to[it].clone()).iter().any(|other| written_fresh[*other]);
        service.leans_on = reach(index, &|it| [&implied[it][..], &wired_to[it][..]].concat()).into_iter().collect();
    }
}

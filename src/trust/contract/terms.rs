//! A plan as plain data, with everything left out that may change freely: titles, priorities, timeouts and layout.
//!
//! Each type is taken apart field by field, and an unused field is an error here. So a key that is added to the
//! manifest does not compile until it is either compared, or passed over by name as harmless.

#![deny(unused_variables)]

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Weakening, steps};
use crate::manifest::placeholder;
use crate::manifest::settings::{Autonomy, Requirement, Settings};
use crate::manifest::{self, Start};
use crate::model::command_step::Place;
use crate::model::event::Task;
use crate::model::report::Change;
use crate::model::step::inline;
use crate::model::surroundings::Device;
use crate::model::template::Template;
use crate::model::text::Text;
use crate::plan::{Check, Feature, Plan, Service};
use crate::sys::text;

/// The keys that a feature's first path may bring with it.
const WITH_A_FIRST_PATH: [&str; 10] =
    ["once", "cleanup", "dir", "env", "allow", "viewport", "locale", "timezone", "color_scheme", "passkeys"];

#[derive(Default)]
pub struct Terms {
    settings: Value,
    autonomy: Value,
    checks: BTreeMap<String, Value>,
    services: BTreeMap<String, Value>,
    pub features: BTreeMap<String, FeatureTerms>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct FeatureTerms {
    keys: Value,
    pub steps: Vec<steps::Term>,
}

impl Terms {
    pub fn of(plan: &Plan) -> Self {
        let Settings { timeout: _, parallel, require, reviewer, browser, device, protect, env_file } = &plan.settings;
        let Autonomy { goal, effort, gated, notify } = &plan.autonomy;
        Self {
            settings: with_device(
                json!({
                    "parallel": parallel,
                    "require": words(require),
                "reviewer": reviewer,
                "browser": format!("{browser:?}").to_lowercase(),
                    "protect": protect,
                    "env_file": env_file,
                    "viewport": device.viewport.unwrap_or_default(),
                }),
                device,
            ),
            autonomy: json!({ "goal": goal, "effort": effort.map(|it| it.name), "gated": gated, "notify": notify }),
            checks: plan.checks.iter().map(|check| (check.name.clone(), check_terms(plan, check))).collect(),
            services: plan
                .services
                .iter()
                .map(|service| (service.name().to_owned(), service_terms(plan, service)))
                .collect(),
            features: plan
                .features
                .iter()
                .filter(|feature| !placeholder::is_untouched(&feature.criteria, !feature.steps.is_empty()))
                .map(|feature| (feature.id.clone(), FeatureTerms::of(plan, feature)))
                .collect(),
        }
    }

    pub fn weakenings(&self, new: &Self) -> Vec<Weakening> {
        let mut found = changed_keys("settings", &self.settings, &new.settings, &[]);
        // An agent's orders may be given where there were none.
        let unset: Vec<_> =
            ["goal", "effort", "notify"].into_iter().filter(|key| self.autonomy[key].is_null()).collect();
        found.extend(changed_keys("autonomy", &self.autonomy, &new.autonomy, &unset));
        for (kind, old, new) in [("check", &self.checks, &new.checks), ("service", &self.services, &new.services)] {
            for (name, was) in old {
                let subject = format!("{kind} {name}");
                match new.get(name) {
                    Some(is) => found.extend(changed_keys(&subject, was, is, &[])),
                    // A second verifier turns `test` into `node-test`.
                    None if kind == "check"
                        && new.iter().any(|(other, is)| other.ends_with(&format!("-{name}")) && is == was) => {}
                    None => found.push(Weakening::new(subject, "", "removed", &was.to_string())),
                }
            }
        }
        for (id, was) in &self.features {
            let subject = Change::subject_of_feature(id);
            match new.features.get(id) {
                Some(is) => found.extend(was.weakenings(&subject, is)),
                None => found.push(Weakening::new(subject, "", "removed", &was.digest())),
            }
        }
        found
    }
}

impl FeatureTerms {
    pub fn of(plan: &Plan, feature: &Feature) -> Self {
        let text = |text: &Text| match text {
            Text::Plain(text) => json!(text.as_str()),
            Text::Equals(text) => json!({ "equals": text.as_str() }),
            Text::Matches(text) => json!({ "matches": text.as_str() }),
        };
        let Feature {
            criteria,
            steps,
            cleanup,
            service,
            services,
            needs,
            place,
            device,
            approval,
            allow,
            never,
            require,
            waive,
            // Harmless.
            title: _,
            tags: _,
            priority: _,
            line: _,
            // It is filed under its id, and the others follow from the keys above.
            id: _,
            bindings: _,
            proof: _,
        } = feature;
        let service = service.filter(|it| services.contains(it)).map(|it| plan.services[it].name());
        let mut keys = json!({
        "criteria": criteria,
            "approval": approval,
            "allow": allow,
            "service": service,
            "require": words(require),
            "never": never.iter().map(text).collect::<Value>(),
            "needs": sorted(needs.iter().map(|needed| &*plan.features[*needed].id)),
            "cleanup": cleanup.iter().map(|bound| steps::Term::of(bound).keys).collect::<Value>(),
        });
        // A path that an earlier version approved keeps its digest.
        let once: Vec<_> = steps.iter().filter_map(|bound| Some(&bound.once.as_ref()?.flow)).collect();
        if !once.is_empty() {
            keys["once"] = json!(once);
        }
        if !waive.is_empty() {
            keys["waive"] = json!(waive);
        }
        Self { keys: with_device(with_place(keys, place), device), steps: steps.iter().map(steps::Term::of).collect() }
    }

    /// Differs for any other path.
    pub fn digest(&self) -> String {
        blake3::hash(json!(self).to_string().as_bytes()).to_hex().to_string()
    }

    fn weakenings(&self, subject: &str, new: &Self) -> Vec<Weakening> {
        let mut free = if self.steps.is_empty() { WITH_A_FIRST_PATH.to_vec() } else { vec![] };
        free.extend((self.steps.is_empty() || self.keys["service"].is_null()).then_some("service"));
        let mut found = changed_keys(subject, &self.keys, &new.keys, &free);
        // One each, since a person approves what they are shown.
        let problems = steps::weakenings(&self.steps, &new.steps);
        found.extend(problems.iter().map(|it| Weakening::new(subject, "steps", &it.message, &it.exactly)));
        found
    }
}

/// As they are written: nothing, a word, or a list.
fn words(require: &BTreeSet<Requirement>) -> Value {
    if require.len() > 1 { json!(require) } else { json!(require.first()) }
}

fn sorted<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    names.collect::<BTreeSet<_>>().into_iter().collect()
}

fn with_place(mut keys: Value, Place { dir, env }: &Place) -> Value {
    keys["dir"] = json!(dir.as_ref().map(Template::as_str));
    keys["env"] = env.iter().map(|(name, value)| (name, value.as_str())).collect();
    keys
}

/// Only the keys that are set, so that a path that an earlier version approved keeps its digest.
fn with_device(mut keys: Value, device: &Device) -> Value {
    for (key, value) in json!(device).as_object().into_iter().flatten().filter(|(_, value)| !value.is_null()) {
        keys[key] = value.clone();
    }
    keys
}

fn task_names(plan: &Plan, tasks: Option<&Vec<Task>>) -> Value {
    json!(tasks.map(|tasks| sorted(tasks.iter().map(|task| plan.name_of(*task)))))
}

pub fn check_terms(plan: &Plan, check: &Check) -> Value {
    let Check {
        run,
        place,
        needs,
        inputs,
        runs_tests,
        // Harmless.
        timeout: _,
        line: _,
        // It is filed under its name, and the others follow from that and from the keys above.
        name: _,
        builds: _,
        bindings: _,
    } = check;
    let keys = json!({
        "run": run.as_str().trim(),
        "needs": task_names(plan, needs.as_ref()),
        "inputs": sorted(inputs.iter().map(String::as_str)),
        "tests": runs_tests,
    });
    with_place(keys, place)
}

pub fn service_terms(plan: &Plan, service: &Service) -> Value {
    let manifest::Service {
        start,
        ready,
        port,
        ports,
        host,
        is_https,
        setup,
        stop,
        place,
        fresh,
        // Harmless.
        timeout: _,
        // It is filed under its name, its needs are taken as resolved, and its variables are in the keys above.
        name: _,
        needs: _,
        variables: _,
    } = &service.written;
    let text = |text: Option<&Template>| text.map(|text| text.as_str().trim().to_owned());
    let (run, url) = match start {
        Start::Run(run) => (Some(run), None),
        Start::Url(url) => (None, Some(url)),
        // Having neither tells it from any other service.
        Start::CatchMail => (None, None),
    };
    let keys = json!({
        "run": text(run),
        "url": text(url),
        "ready": text(ready.as_ref()),
        "port": port,
        "ports": sorted(ports.iter().map(String::as_str)),
        "host": host,
        "scheme": is_https.then_some("https"),
        "setup": text(setup.as_ref()),
        "stop": text(stop.as_ref()),
        "needs": task_names(plan, service.needs.as_ref()),
        "fresh": fresh,
    });
    with_place(keys, place)
}

fn changed_keys(subject: &str, old: &Value, new: &Value, free: &[&str]) -> Vec<Weakening> {
    let is_harmless = |key: &str, was: &Value, is: &Value| match key {
        "protect" | "never" | "criteria" | "gated" => steps::includes(is, was),
        "allow" => steps::includes(was, is),
        "waive" | "once" => is.is_null() || steps::includes(was, is),
        "require" => was.is_null() || steps::includes(is, was),
        "approval" | "reviewer" => was.is_null() || was == is,
        _ => was == is,
    };
    let show = |value: &Value| if is_unset(value) { "nothing".to_owned() } else { text::excerpt(&inline(value), 200) };
    let Some(agreed) = old.as_object() else { return vec![] };
    // Terms that an earlier version stored lack the keys that came later, and there they count as unset.
    let is_newly_set = |(key, is): &(&String, &Value)| !agreed.contains_key(*key) && !is_unset(is) && **is != false;
    let later = new.as_object().into_iter().flatten().filter(is_newly_set).map(|(key, _)| (key, &Value::Null));
    let guarded = agreed.iter().chain(later).filter(|(key, _)| !free.contains(&key.as_str()));
    let changed = guarded.filter(|(key, was)| !is_harmless(key, was, &new[key]));
    let describe = |(key, was): (&String, &Value)| {
        let is = &new[key];
        Weakening::new(
            subject,
            key,
            &format!("`{key}` changed: from {} to {}", show(was), show(is)),
            &format!("{was} {is}"),
        )
    };
    changed.map(describe).collect()
}

fn is_unset(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Array(items) => items.is_empty(),
        Value::Object(entries) => entries.is_empty(),
        _ => false,
    }
}

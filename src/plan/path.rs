//! Writes a path's flows out in full, and binds the variables of each step.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;

use super::scope::{Bindings, Given, Origin, Scope, ServiceNames};
use super::{Resolving, once, order};
use crate::manifest::Flow;
use crate::manifest::verbs::{Argument, Entry};
use crate::model::browser_step::{Action, BrowserStep};
use crate::model::span::{Named, Span};
use crate::model::step::{Kind, Step};
use crate::model::template;
use crate::model::text::TextFlaw;

const MAX_NESTING: usize = 32;
const MAX_PATH_STEPS: usize = 10_000;
const MAX_PLAN_STEPS: usize = 1_000_000;
const MAX_ARGUMENT_BYTES: usize = 1 << 20;
/// Bounds the work of planning: a few lines can pass a large argument to a million steps.
const MAX_PLAN_ARGUMENT_BYTES: usize = 64 << 20;

#[derive(Debug)]
pub struct BoundStep {
    pub step: Arc<Step>,
    pub bindings: Bindings,
    /// Each name that it saves, and how often that name was saved before.
    pub saves: Vec<(String, usize)>,
    /// Its own, or that of the nearest flow call that has one.
    pub timeout: Option<Duration>,
    pub line: usize,
    /// The index of the written step or flow call that it comes from.
    pub entry: usize,
    /// The line in the feature whose flow led here.
    pub called_at: Option<usize>,
    /// On the first step of a call to a flow that is walked once.
    pub once: Option<Box<Once>>,
}

#[derive(Debug)]
pub struct Once {
    pub flow: String,
    /// How many steps it has.
    pub length: usize,
    pub arguments: Vec<Arc<Given>>,
}

impl BoundStep {
    /// One that stands in no manifest.
    pub fn unwritten(action: Action) -> Self {
        let kind = Kind::Browser(BrowserStep::Act { action, status: None, dialog: None });
        let step =
            Step { kind, timeout: None, proves: None, span: Span::default(), variables: vec![], written: Value::Null };
        let bindings = Bindings::default();
        Self {
            step: Arc::new(step),
            bindings,
            saves: vec![],
            timeout: None,
            line: 0,
            entry: 0,
            called_at: None,
            once: None,
        }
    }

    /// What it does: its keys as they were written, with its flow's arguments in place, less `timeout` and `proves`.
    pub fn keys(&self) -> Value {
        let spell = |name: &str, origin: &Origin| match origin {
            // A later save under the same name is another value.
            Origin::Saved(name, nth @ 1..) => Ok::<_, ()>(format!("{{{{{name}#{}}}}}", nth + 1).into()),
            _ => Ok(format!("{{{{{name}}}}}").into()),
        };
        let filled = template::fill_data(&self.step.written, &|name| self.bindings.value(name, &spell));
        let mut keys = filled.unwrap_or_default();
        if let Some(keys) = keys.as_object_mut() {
            keys.retain(|key, _| key != "timeout" && key != "proves");
        }
        keys
    }
}

/// Expands every path of one manifest.
pub(super) struct Expander<'a> {
    context: Resolving<'a>,
    flows: HashMap<&'a str, &'a Flow>,
    services: &'a ServiceNames,
    steps_left: usize,
    argument_bytes: usize,
}

/// One path, while it is being expanded.
pub(super) struct Path<'a> {
    scope: Scope<'a>,
    saves: HashMap<String, usize>,
    calls: Vec<&'a Named>,
    entry: usize,
    steps: Vec<BoundStep>,
    gave_up: bool,
}

impl<'a> Expander<'a> {
    /// Also checks the flows that nothing calls.
    pub fn new(context: Resolving<'a>, flows: &'a [Flow], services: &'a ServiceNames) -> Self {
        let index: HashMap<_, _> = flows.iter().enumerate().map(|(index, flow)| (&*flow.name.name, index)).collect();
        let called_by = |flow: usize| {
            let calls = flows[flow]
                .steps
                .iter()
                .filter_map(|entry| if let Entry::Call { flow, .. } = entry { Some(flow) } else { None });
            let known = |name: &Named| {
                index.get(&*name.name).copied().or_else(|| {
                    context.problems.unknown("flow", name, flows.iter().map(|flow| &*flow.name.name));
                    None
                })
            };
            calls.filter_map(known).collect()
        };
        let mut steps_left = MAX_PLAN_STEPS;
        if let Err(cycle) = order::sort(flows.len(), called_by) {
            let message = order::describe_cycle(cycle.iter().map(|flow| &*flows[*flow].name.name));
            context.problems.add(&flows[cycle[0]].name.span, format!("flows call each other in {message}"), None);
            steps_left = 0;
        }
        Self {
            context,
            flows: flows.iter().map(|flow| (&*flow.name.name, flow)).collect(),
            services,
            steps_left,
            argument_bytes: 0,
        }
    }

    pub fn start(&self) -> Path<'a> {
        let scope = Scope::for_path(self.services);
        Path { scope, saves: HashMap::new(), calls: vec![], entry: 0, steps: vec![], gave_up: self.steps_left == 0 }
    }

    /// Continues `path`, so that cleanup can use what the steps saved.
    pub fn expand(&mut self, path: &mut Path<'a>, entries: &'a [Entry]) -> Vec<BoundStep> {
        for (index, entry) in entries.chunks(1).enumerate() {
            path.entry = index;
            self.add_all(path, entry, None);
        }
        std::mem::take(&mut path.steps)
    }

    fn add_all(&mut self, path: &mut Path<'a>, entries: &'a [Entry], outer: Option<Duration>) {
        for entry in entries {
            match entry {
                _ if path.gave_up || self.context.problems.is_full() => return,
                Entry::Step(step) => self.add_step(path, step, step.timeout.or(outer)),
                Entry::Call { flow, with, timeout } => self.add_call(path, flow, with, timeout.or(outer)),
            }
        }
    }

    /// Counts arguments as written out once more, and says whether the plan still has room for them.
    fn affords(&mut self, path: &mut Path, bytes: usize, span: &Span) -> bool {
        self.argument_bytes += bytes;
        if self.argument_bytes > MAX_PLAN_ARGUMENT_BYTES {
            let message = format!("past a limit: flows' arguments come to over {} MiB", MAX_PLAN_ARGUMENT_BYTES >> 20);
            self.context.problems.add(span, message, None);
            path.gave_up = true;
            self.steps_left = 0;
        }
        !path.gave_up
    }

    fn add_step(&mut self, path: &mut Path, step: &Arc<Step>, timeout: Option<Duration>) {
        let Resolving { source, problems } = self.context;
        self.steps_left -= 1;
        if path.steps.len() == MAX_PATH_STEPS || self.steps_left == 0 {
            let message =
                format!("too many steps: the limit is {MAX_PATH_STEPS} in a path and {MAX_PLAN_STEPS} in all");
            problems.add(path.calls.first().map_or(&step.span, |call| &call.span), message, None);
            path.gave_up = true;
            return;
        }
        let bindings = path.scope.bind(&step.variables, problems);
        if bindings.has_arguments() {
            if !self.affords(path, argument_bytes(&step.variables, &bindings), &step.span) {
                return;
            }
            let sample = |name: &str| {
                bindings.value(name, &|_, _| Ok::<_, TextFlaw>(Value::from("1"))).map(|value| template::spell(&value))
            };
            if let Some(why) = step.expectations().into_iter().find_map(|text| text.fill(sample).err()) {
                let message =
                    format!("with these arguments, the expectation on line {} {why}", source.line(step.span.start));
                problems.add(path.calls.first().map_or(&step.span, |call| &call.span), message, None);
            }
        }
        if let Kind::Restart(service) = &step.kind
            && !self.services.names().contains(&service.name)
        {
            problems.unknown("service", service, self.services.names().iter().map(String::as_str));
        }
        let mut saves = vec![];
        for name in step.saves() {
            let times = path.saves.entry(name.to_owned()).or_default();
            path.scope.set(name, Some(Origin::Saved(name.to_owned(), *times)));
            saves.push((name.to_owned(), *times));
            *times += 1;
        }
        let called_at = path.calls.first().map(|call| source.line(call.span.start));
        path.steps.push(BoundStep {
            step: step.clone(),
            bindings,
            saves,
            timeout,
            line: source.line(step.span.start),
            entry: path.entry,
            called_at,
            once: None,
        });
    }

    fn add_call(&mut self, path: &mut Path<'a>, name: &'a Named, with: &[Argument], timeout: Option<Duration>) {
        let problems = self.context.problems;
        let Some(flow) = self.flows.get(&*name.name).copied() else {
            let mut known: Vec<_> = self.flows.keys().copied().collect();
            known.sort_unstable();
            problems.unknown("flow", name, known);
            path.gave_up = true;
            return;
        };
        let arguments: Vec<_> =
            with.iter().map(|argument| (&argument.name, Arc::new(self.give(path, argument)))).collect();
        if path.calls.len() == MAX_NESTING || arguments.iter().any(|(_, given)| given.size > MAX_ARGUMENT_BYTES) {
            let message = format!("past a limit: flows nest {MAX_NESTING} deep, and an argument holds 1 MiB");
            problems.add(&name.span, message, None);
            path.gave_up = true;
            return;
        }
        if !self.affords(path, arguments.iter().map(|(_, given)| given.size).sum(), &name.span) {
            return;
        }
        let given = arguments.iter().map(|(_, given)| given.clone()).collect();
        let first = path.steps.len();
        let shadow = |(name, given): (&String, Arc<Given>)| {
            (name.clone(), path.scope.set(name, Some(Origin::Given(given))), path.saves.get(name).copied())
        };
        let shadowed: Vec<_> = arguments.into_iter().map(shadow).collect();
        path.calls.push(name);
        self.add_all(path, &flow.steps, timeout);
        path.calls.pop();
        if flow.once {
            let steps = &mut path.steps[first..];
            once::check(steps, name, problems);
            let once = Once { flow: name.name.clone(), length: steps.len(), arguments: given };
            if let Some(first) = steps.first_mut() {
                first.once = Some(Box::new(once));
            }
        }
        for (name, before, saves_before) in shadowed {
            // What the flow saved outlasts the call, even under an argument's name.
            if path.saves.get(&name).copied() == saves_before {
                path.scope.set(&name, before);
            }
        }
    }

    fn give(&self, path: &Path, argument: &Argument) -> Given {
        let bindings = path.scope.bind(&argument.variables, self.context.problems);
        let size = argument.value.to_string().len() + argument_bytes(&argument.variables, &bindings);
        Given { value: argument.value.clone(), bindings, size }
    }
}

fn argument_bytes(variables: &[Named], bindings: &Bindings) -> usize {
    let size_of =
        |variable: &Named| if let Some(Origin::Given(given)) = bindings.get(&variable.name) { given.size } else { 0 };
    variables.iter().map(size_of).sum()
}

//! `verify schema` and `verify completions`.

use std::collections::BTreeSet;

use serde_json::Value;

use super::in_repository;
use crate::harness::Project;

struct Schema(Value);

impl Schema {
    fn printed() -> Self {
        Self(Project::new().verify(&["schema"]).exits(0).json())
    }

    /// Judges by the keywords that give a manifest its shape. Bounds on numbers are left to the parser.
    fn accepts(&self, rule: &Value, value: &Value) -> bool {
        let list = |value: &Value| value.as_array().cloned().unwrap_or_else(|| vec![value.clone()]);
        let is_a = |kind: &Value| match value {
            Value::Number(number) => kind == "number" || (kind == "integer" && number.is_i64()),
            Value::String(_) => kind == "string",
            Value::Bool(_) => kind == "boolean",
            Value::Array(_) => kind == "array",
            Value::Object(_) | Value::Null => kind == "object",
        };
        let allows = |(key, entry): (&String, &Value)| {
            self.accepts(rule["properties"].get(key).unwrap_or(&rule["additionalProperties"]), entry)
        };
        let holds = |(keyword, operand): (&String, &Value)| match keyword.as_str() {
            "$ref" => self.accepts(self.0.pointer(&operand.as_str().unwrap()[1..]).unwrap(), value),
            "anyOf" => list(operand).iter().any(|rule| self.accepts(rule, value)),
            "type" => list(operand).iter().any(is_a),
            "enum" | "const" => list(operand).contains(value),
            "required" => list(operand).iter().all(|key| value.get(key.as_str().unwrap()).is_some()),
            "items" => list(value).iter().all(|item| self.accepts(operand, item)),
            _ => true,
        };
        rule != false
            && rule.as_object().is_none_or(|keywords| keywords.iter().all(holds))
            && (rule.is_null() || value.as_object().into_iter().flatten().all(allows))
    }

    fn accepts_manifest(&self, text: &str) -> bool {
        self.accepts(&self.0, &toml::from_str(text).unwrap())
    }

    fn steps(&self) -> &[Value] {
        self.0["$defs"]["step"]["anyOf"].as_array().unwrap()
    }
}

fn keys(rule: &Value) -> BTreeSet<String> {
    rule["properties"].as_object().unwrap().keys().cloned().collect()
}

fn verb(step: &Value) -> &str {
    step["required"][0].as_str().unwrap()
}

/// What the parser offers in place of `zzzzzz`, which is too unlike any word for a single suggestion.
#[track_caller]
fn offered(project: &Project, manifest: &str) -> BTreeSet<String> {
    let run = project.write("features.toml", manifest).verify(&[]).exits(2).says("expected one of");
    let said = format!("{}{}", run.stdout, run.stderr);
    let list = said.split_once("expected one of").unwrap().1.lines().next().unwrap();
    list.split('`').skip(1).step_by(2).map(str::to_owned).collect()
}

#[test]
fn the_schema_accepts_the_examples_and_refuses_mistakes() {
    let schema = Schema::printed();
    let examples = std::fs::read_dir(in_repository("examples")).unwrap();
    let manifests = examples.filter_map(|it| std::fs::read_to_string(it.unwrap().path().join("features.toml")).ok());
    assert!(manifests.inspect(|text| assert!(schema.accepts_manifest(text), "{text}")).count() >= 3);
    for mistake in ["passes = true", "steps = [{ clik = 'a' }]", "steps = [{ fill = 'a' }]", "priority = 'high'"] {
        assert!(!schema.accepts_manifest(&format!("[[feature]]\nid = 'a'\n{mistake}")), "{mistake}");
    }
}

#[test]
fn the_schema_and_the_parser_know_the_same_tables() {
    let Schema(schema) = Schema::printed();
    let project = Project::new();
    let top = &schema["properties"];
    for (rule, table) in [
        (&schema, ""),
        (&top["settings"], "[settings]"),
        (&top["autonomy"], "[autonomy]"),
        (&top["check"]["additionalProperties"], "[check.a]\nrun = 'true'"),
        (&top["service"]["additionalProperties"], "[service.a]\nrun = 'true'"),
        (&top["flow"]["additionalProperties"], "[flow.a]\nsteps = [{ run = 'true' }]"),
        (&top["feature"]["items"], "[[feature]]\nid = 'b'"),
    ] {
        assert_eq!(offered(&project, &format!("{table}\nzzzzzz = 1\n[[feature]]\nid = 'a'")), keys(rule), "{table}");
    }
    for (key, table) in [("browser", "settings"), ("require", "settings"), ("effort", "autonomy")] {
        let rule = &top[table]["properties"][key];
        let one = rule.get("anyOf").map_or(rule, |one_or_list| &one_or_list[1]);
        let choices: BTreeSet<String> = serde_json::from_value(one["enum"].clone()).unwrap();
        assert_eq!(offered(&project, &format!("[{table}]\n{key} = 'zzzzzz'\n[[feature]]\nid = 'a'")), choices);
    }
}

#[test]
fn the_schema_and_the_parser_know_the_same_steps() {
    let schema = Schema::printed();
    let project = Project::new();
    let offered_in = |step: &str| offered(&project, &format!("[[feature]]\nid = 'a'\nsteps = [{{ {step} }}]"));
    assert_eq!(offered_in("zzzzzz = 1"), schema.steps().iter().map(verb).map(str::to_owned).collect());
    assert_eq!(offered_in("see = { css = 'a', zzzzzz = 1 }"), keys(&schema.0["$defs"]["target"]["anyOf"][1]));
    for step in schema.steps() {
        let verb = verb(step);
        let value = if step["properties"][verb]["const"] == true { "true" } else { "'a'" };
        let second = step["required"][1].as_str().map(|key| format!(", {key} = 'a'")).unwrap_or_default();
        assert_eq!(offered_in(&format!("{verb} = {value}{second}, zzzzzz = 1")), keys(step), "{verb}");
    }
}

#[test]
fn completions_need_no_manifest_and_work_in_bash() {
    let project = Project::new();
    for shell in ["zsh", "fish"] {
        project.verify(&["completions", shell]).exits(0).says("doctor").says("shard");
    }
    project.sh(r#"eval "$(verify completions bash)"; COMP_WORDS=(verify doc); COMP_CWORD=1
        _verify verify doc verify; test "${COMPREPLY[*]}" = doctor"#);
    project.verify(&["completions", "cmd"]).exits(2).says("bash");
}

use std::io;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use serde_json::json;

use crate::model::template::{self, Template};
use crate::plan::Plan;
use crate::plan::files::Files;

const SAMPLE: &str = r#"[check.test]
run = "make test"
[service.web]
run = "serve {{port}}"
needs = ["test"]
[flow.add]
steps = [{ post = "/notes", json = { text = "{{text}}" }, save = { id = "$.id" }, timeout = "2s" }]
[[feature]]
id = "할 일"
steps = [{ flow = "add", with = { text = "é" } }, { run = "show {{id}}", stdout = { matches = 'n(\d)' } }]
"#;

struct Only(Vec<u8>);

impl Files for Only {
    fn read(&self, _: &str) -> io::Result<Vec<u8>> {
        Ok(self.0.clone())
    }

    fn list(&self, _: &str) -> Vec<String> {
        vec![]
    }
}

fn loads(bytes: impl Into<Vec<u8>>) -> bool {
    Plan::load(&Only(bytes.into()), "features.toml").is_ok()
}

#[test]
fn the_sample_is_sound() {
    assert!(loads(SAMPLE));
}

#[test]
fn every_verb_and_each_of_its_keys_is_in_the_docs() {
    let pages = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/docs")).unwrap();
    let docs: String = pages.map(|page| std::fs::read_to_string(page.unwrap().path()).unwrap()).collect();
    for verb in super::verbs::all() {
        for name in verb.keys().iter().map(|key| key.name) {
            let is_there =
                [format!("`{name}`"), format!("`{name} ="), format!(" {name} =")].iter().any(|it| docs.contains(it));
            assert!(is_there, "`{name}`, of the verb `{}`, has no row in the docs", verb.name);
        }
    }
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_bytes_panic_the_reader(bytes in any::<Vec<u8>>()) {
        prop_assert!(!loads(bytes));
    }

    #[test]
    fn no_slip_of_the_hand_panics_the_planner(
        at in 0..SAMPLE.len(),
        cut in 0..6_usize,
        typed in r#"([\[\]{}"'=.,\\\n\r\t$0-]|\{\{|한{1,90}|\u{301}|👩|x{200}){0,4}"#,
    ) {
        let start = SAMPLE.floor_char_boundary(at);
        let end = SAMPLE.floor_char_boundary(at + cut);
        loads([&SAMPLE[..start], &typed, &SAMPLE[end..]].concat());
    }

    #[test]
    fn text_without_variables_is_kept(text in "[{} a.'é]{0,16}") {
        if template::variables(&text).next().is_none() && !text.contains("'{{'") {
            prop_assert_eq!(Template::new(&text).constant(), Some(text));
        }
    }

    #[test]
    fn a_value_is_never_filled_in_again(value in "[{}v ]{0,12}") {
        let filled = template::fill_data(&json!(["{{v}}", "<{{ v }}>"]), &|_| Ok::<_, ()>(json!(value)));
        prop_assert_eq!(filled, Ok(json!([value, format!("<{value}>")])));
    }
}

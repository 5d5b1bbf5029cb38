//! `verify import`.

use serde_json::{Value, json};

use crate::harness::{Project, Run, feature};

fn import(project: &Project, name: &str, list: &str) -> Run {
    project.write(name, list).verify(&["import", name])
}

fn features(project: &Project) -> Vec<Value> {
    toml::from_str::<Value>(&project.read("features.toml")).unwrap()["feature"].as_array().unwrap().clone()
}

/// Imports the list twice into a new project; the second time must change nothing.
#[track_caller]
fn imported(name: &str, list: &str) -> Vec<Value> {
    let project = Project::new();
    import(&project, name, list).exits(0);
    let first = project.read("features.toml");
    import(&project, name, list).exits(0).says("added 0 features");
    assert_eq!(project.read("features.toml"), first);
    assert_eq!(project.gate(&[]).exits(1).json()["features"][0]["status"], "unproven");
    features(&project)
}

#[test]
fn a_feature_list_gives_criteria_and_its_ticks_count_for_nothing() {
    let list = r#"[{"description": "Book a room", "steps": ["Pick a day", "Press \"Book\""], "passes": true}]"#;
    let criteria = ["Pick a day", "Press \"Book\""];
    let wanted = json!({ "id": "book-a-room", "title": "Book a room", "criteria": criteria });
    assert_eq!(imported("feature_list.json", list), [wanted]);
}

#[test]
fn stories_keep_their_ids_priorities_and_order() {
    let list = r#"{"userStories": [
        {"id": "US-1", "title": "Join", "acceptanceCriteria": ["A mail is sent"], "priority": 2, "passes": true},
        {"id": "US-2", "title": "Leave", "dependsOn": ["US-1"], "priority": "high"},
    ]}"#;
    let wanted = [
        json!({ "id": "US-1", "title": "Join", "priority": 2, "criteria": ["A mail is sent"] }),
        json!({ "id": "US-2", "priority": 1, "needs": ["US-1"], "criteria": ["Leave"] }),
    ];
    assert_eq!(imported("prd.json", list), wanted);
}

#[test]
fn a_checklist_gives_its_tasks_and_not_its_samples() {
    let list = "# Plan\r\n- [x] Join\r\n  - by mail\r\n```\r\n- [ ] Sample\r\n```\r\n<!--\r\n- [ ] Old\r\n-->\r\n1. [ ] T002 [P] 退会 {{now}}\r\n";
    let wanted = [
        json!({ "id": "join", "title": "Join", "criteria": ["by mail"] }),
        json!({ "id": "T002", "criteria": ["退会 {{now}}"] }),
    ];
    assert_eq!(imported("plan.md", list), wanted);
}

#[test]
fn duplicates_are_added_once_and_lookalikes_are_told_apart() {
    assert_eq!(imported("plan.md", "- [ ] Export\n- [x] Export\n").len(), 1);
    assert_eq!(imported("plan.md", "- [ ] Run C\n- [ ] Run C++\n- [ ] Run C#\n").len(), 3);
    assert_eq!(imported("plan.md", "- [ ] Export\n  - as CSV\n- [ ] Export\n  - as PDF\n").len(), 2);
}

#[test]
fn a_task_put_above_its_lookalike_is_still_added() {
    let project = Project::new();
    import(&project, "plan.md", "- [ ] Export\n  - as CSV\n").exits(0);
    import(&project, "plan.md", "- [ ] Export\n  - as PDF\n- [ ] Export\n  - as CSV\n").says("added 1 feature");
    assert_eq!(features(&project)[1]["criteria"], json!(["as PDF"]));
}

#[test]
fn two_lists_may_both_number_from_one() {
    let project = Project::new();
    for _ in 0..2 {
        import(&project, "a.json", r#"[{"id": 1, "title": "Join"}]"#).exits(0);
        import(&project, "b.json", r#"[{"id": 1, "title": "Leave"}]"#).exits(0);
        assert_eq!(features(&project).len(), 2);
    }
}

#[test]
fn what_was_written_stays_as_it_is() {
    let written = format!("# Ask Ann first.\n{}# The end", feature("join", "  # by mail"));
    let project = Project::with_manifest(&written);
    import(&project, "plan.md", "- [ ] Join\n- [ ] Leave\n").exits(0).says("added 1 feature");
    import(&project, "plan.md", "- [ ] Pay\n- [ ] Leave\n- [ ] Join\n").exits(0).says("2 there already");
    assert!(project.read("features.toml").starts_with(&written));
    assert_eq!(features(&project).iter().map(|it| &it["id"]).collect::<Vec<_>>(), ["join", "leave", "pay"]);
}

#[test]
fn bad_input_changes_nothing() {
    let project = Project::with_manifest(&feature("join", ""));
    for (name, list, reason) in [
        ("list.json", r#"[{"title": "Cut"#, "not valid JSON"),
        ("list.json", r#"{"name": "shop"}"#, "no list of features"),
        ("list.json", r#"[{"title": "Fine"}, {"passes": true}]"#, "entry 2"),
        (
            "list.json",
            r#"[{"id": "a", "title": "A", "needs": "b"}, {"id": "b", "title": "B", "needs": "a"}]"#,
            "nothing was changed",
        ),
        ("plan.md", "Only prose.", "lists no feature"),
    ] {
        import(&project, name, list).exits(2).says(reason);
    }
    project.verify(&["import", "absent.md"]).exits(2).says("cannot read absent.md");
    assert_eq!(project.read("features.toml"), feature("join", ""));
}

#[test]
fn a_lookalike_of_a_task_that_has_no_title_is_still_added() {
    let project = Project::new();
    import(&project, "a.md", "- [ ] Run C\n").exits(0);
    import(&project, "b.md", "- [ ] Run C++\n").says("added 1 feature");
}

#[test]
fn the_placeholder_gives_way_and_the_contract_does_not_miss_it() {
    let project = Project::new();
    project.verify(&["init"]).exits(0);
    project.sh("git add -A && git commit -qm init");
    import(&project, "plan.md", "- [ ] Join\n").exits(0).says("removed the placeholder");
    assert_eq!(features(&project), [json!({ "id": "join", "criteria": ["Join"] })]);
    project
        .write("features.toml", project.read("features.toml") + "steps = [{ run = 'cat plan.md', stdout = 'Join' }]\n");
    project.gate(&[]).exits(0);
}

#[test]
fn a_placeholder_that_was_worked_on_stays() {
    for more in ["steps = [{ run = 'date' }]\n", "priority = 1\n", "[[feature]]\nid = 'next'\nneeds = 'first'\n"] {
        let project = Project::new();
        project.verify(&["init"]).exits(0);
        project.write("features.toml", project.read("features.toml") + more);
        import(&project, "plan.md", "- [ ] Join\n").exits(0).never_says("placeholder");
        assert_eq!(features(&project)[0]["id"], "first");
    }
}

#[test]
fn only_a_command_line_feature_is_spared_the_browser() {
    let project = Project::new();
    project.write("index.html", "");
    let list = "- [ ] Export from the CLI\n- [ ] Back up\n  - `shop backup --all` writes a file\n\
        - [ ] Join\n  - A form shows\n  - `tsc --noEmit` passes\n";
    import(&project, "plan.md", list).exits(0);
    let required: Vec<_> = features(&project).iter().map(|it| it["require"].clone()).collect();
    assert_eq!(required, [json!("any"), json!("any"), Value::Null]);
}

//! What `verify prove` found, as text and as JSON.

use std::fmt::Write;

use serde_json::{Value, json};

use crate::model::event::Task;
use crate::sys::{git, text};
use crate::verdict::prove::{Answer, Doubt, Findings};

pub fn render(findings: &Findings) -> String {
    let base = git::short(&findings.base);
    let mut answers: Vec<_> = findings.answers.iter().collect();
    if answers.is_empty() {
        return format!("no path has been written since {base}\n");
    }
    answers.sort_by_key(|(_, answer)| KINDS.iter().position(|kind| *kind == kind_of(answer)));
    let mut out = String::new();
    for (id, answer) in answers {
        _ = match answer {
            Answer::Sound => writeln!(out, "sound      {id}: fails on {base}, as it should"),
            Answer::Hollow { .. } => {
                writeln!(out, "hollow     {id}: passes on {base}, so it does not test its feature")
            }
            Answer::NotTried => writeln!(out, "not tried  {id}: waits for a person, or proves nothing on any code"),
            Answer::CouldNotTell(doubt) => writeln!(out, "could not tell  {id} on {base}: {}", why(doubt)),
        };
    }
    out
}

pub fn json(findings: &Findings) -> Value {
    let entry = |(id, answer): &(String, Answer)| match answer {
        Answer::CouldNotTell(doubt) => json!({ "id": id, "why": why(doubt) }),
        _ => json!(id),
    };
    let mut json = json!({ "base": findings.base });
    for kind in KINDS {
        json[kind] = findings.answers.iter().filter(|(_, answer)| kind_of(answer) == kind).map(entry).collect();
    }
    json
}

pub fn why(doubt: &Doubt) -> String {
    let Doubt::Unready { task, name, details } = doubt else { return "it was not reached".into() };
    let kind = if matches!(task, Task::Check(_)) { "check" } else { "service" };
    let lines = details.logs.iter().flat_map(|log| &log.lines);
    let log: String = lines.flat_map(|line| ["\n    | ", line]).collect();
    text::clean(&format!("{kind} `{name}` fails there: {}{log}", details.failure))
}

const KINDS: [&str; 4] = ["sound", "hollow", "not_tried", "could_not_tell"];

fn kind_of(answer: &Answer) -> &'static str {
    match answer {
        Answer::Sound => "sound",
        Answer::Hollow { .. } => "hollow",
        Answer::NotTried => "not_tried",
        Answer::CouldNotTell(_) => "could_not_tell",
    }
}

//! Counts things by name, in the file that `TALLY_FILE` names.

use std::collections::BTreeMap;
use std::io::Write;
use std::process::ExitCode;

fn count(lines: &str) -> BTreeMap<&str, usize> {
    let mut counts = BTreeMap::new();
    for name in lines.lines() {
        *counts.entry(name).or_default() += 1;
    }
    counts
}

fn add(file: &str, name: &str) -> std::io::Result<()> {
    writeln!(std::fs::File::options().create(true).append(true).open(file)?, "{name}")
}

fn main() -> std::io::Result<ExitCode> {
    let file = std::env::var("TALLY_FILE").unwrap_or_else(|_| "tally.txt".into());
    match &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        [verb, name] if verb == "add" => add(&file, name)?,
        [verb] if verb == "show" => {
            for (name, times) in count(&std::fs::read_to_string(file).unwrap_or_default()) {
                writeln!(std::io::stdout(), "{name}: {times}")?;
            }
        }
        [verb] if verb == "ask" => loop {
            write!(std::io::stdout(), "Name, or nothing to stop: ")?;
            std::io::stdout().flush()?;
            let name = std::io::stdin().lines().next().transpose()?.unwrap_or_default();
            if name.is_empty() {
                break;
            }
            add(&file, &name)?;
            let times = count(&std::fs::read_to_string(&file)?)[name.as_str()];
            writeln!(std::io::stdout(), "{name}: {times}")?;
        },
        _ => {
            writeln!(std::io::stderr(), "usage: tally add NAME | tally show | tally ask")?;
            return Ok(ExitCode::from(2));
        }
    }
    Ok(ExitCode::SUCCESS)
}

#[test]
fn names_are_counted_apart() {
    assert_eq!(count("tea\ncoffee\ntea\n"), [("coffee", 1), ("tea", 2)].into());
}

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

/// Each prints `<VALUE>`.
const CONTEXTS: [&str; 25] = [
    "printf '<%s>' {{v}}",
    r#"printf %s "<{{v}}>""#,
    "printf %s '<{{v}}>'",
    "printf %s $'<{{v}}>'",
    r"printf %s \<{{v}}\>",
    r#"printf %s "$(printf '<%s>' {{v}})""#,
    r#"printf %s "$(printf %s "$(printf %s '<{{v}}>')")""#,
    r#"x=`printf %s "<{{v}}>"`; printf %s "$x""#,
    r#"printf %s "<${unset_name:-{{v}}}>""#,
    "# it's a comment, {{v}}\nprintf '<%s>' {{v}}",
    "(: $((1 << 2)); printf '<%s>' {{v}})",
    "x=$(\n\t# it's a comment\nprintf '<%s>' {{v}}\n); printf %s \"$x\"",
    "x=$(\n: # it's one\nprintf '<%s>' {{v}} # and it's another\n); printf %s \"$x\"",
    r#"x='<b>'; printf %s "${x/b/'{{v}}'}""#,
    r#"x='<b>'; printf %s "${x/b/{{v}}}""#,
    r#"x={{v}}'<'{{v}}'>'; printf %s "${x#'{{v}}'}""#,
    "cat <<< '<{{v}}>'",
    r#": "a\\"; printf '<%s>' {{v}}"#,
    r#"printf %s "$(case a in a) printf %s '<{{v}}>';; esac)""#,
    "printf %s \"$(cat <<'EOF' >/dev/null\n1) a 5\" screen\nEOF\nprintf %s '<{{v}}>')\"",
    "cat <<EOF; printf '<%s>' {{v}}\nEOF",
    "cat <<EOF\n<{{v}}>\nEOF",
    "cat <<'EOF'\n<{{v}}>\nEOF",
    "x=$(cat <<'EOF'\n<{{v}}>\nEOF\n); printf %s \"$x\"",
    ": <<-EOF\n\tit's\n  EOF\n\tEOF\nprintf '<%s>' {{v}}",
];

fn with_value(script: &str, value: &str) -> Vec<Part> {
    let after_a_value =
        |text: &str| [Part::Value { name: "{{v}}".into(), value: value.into() }, Part::Script(text.into())];
    script.split("{{v}}").flat_map(after_a_value).skip(1).collect()
}

fn printed(script: &str, value: &str) -> Result<String, String> {
    let folder = tempfile::tempdir().unwrap();
    let command = command(with_value(script, value), folder.path(), vec![])?;
    let bash = crate::sys::process::tool(&command.program, &command.arguments).dir(folder.path());
    let output = command.env.iter().fold(bash, |bash, (name, value)| bash.env(name, value)).stdin_null().read();
    assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{script:?} ran {value:?}");
    Ok(output.unwrap())
}

proptest! {
    #![proptest_config(Config { cases: 25, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn any_value_arrives_as_data_however_it_is_quoted(
        value in r#"(['"`\\$(){};&|*?~#!% \t\n]|\$\(touch made\)|`touch made`|; touch made|\nEOF\n|\nEOF\)|\{\{v\}\}|é한|-n){0,10}"#
    ) {
        for script in CONTEXTS {
            match printed(script, &value) {
                Ok(output) => prop_assert_eq!(output, format!("<{value}>"), "{}", script),
                Err(why) => prop_assert!(script.contains("'EOF'") && value.contains("\nEOF"), "{}: {}", script, why),
            }
        }
    }

    #[test]
    fn no_script_panics_the_reader(script in r#"(['"`\\$()<#\n é-]|<<|\$\(\(|\{\{v\}\}|EOF){0,40}"#) {
        only_echoes(&script);
        calls(&script);
        drop(command(with_value(&script, "1\n"), Path::new("."), vec![]));
    }
}

#[test]
fn values_cannot_end_a_here_document_between_them() {
    assert!(printed("cat <<'AA'\n{{v}}{{v}}\ntouch made\nAA", "A").is_err());
    assert!(printed("cat <<'EOF'\n{{v}}EOF\ntouch made\nEOF", "x\n").is_err());
    assert_eq!(printed("cat <<'EOF'\n{{v}}\nEOF", "E\nF").unwrap(), "E\nF");
}

#[test]
fn arithmetic_takes_numbers_and_runs_nothing() {
    for script in ["echo $(({{v}}))", "[[ {{v}} -eq 1 ]] && echo 1", "n={{v}}; echo $((n))", "s=01; echo ${s:{{v}}}"] {
        assert_eq!(printed(script, "1").unwrap(), "1");
        assert!(printed(script, "a[$(touch made)]").is_err(), "{script}");
    }
}

#[test]
fn a_script_that_only_prints_is_told_from_one_that_runs_something() {
    for script in ["echo 'a; b'", "cd src && echo ok", "set -u; /bin/echo ok >&2", "A=1 printf ok # | app"] {
        assert!(only_echoes(script), "{script}");
    }
    for script in ["echo a | app", "echo $(app)", "target/debug/echo hi", "app; echo ok"] {
        assert!(!only_echoes(script), "{script}");
    }
}

#[test]
fn a_sign_before_a_value_stays_a_sign() {
    assert_eq!(printed(r#"echo ${{v}} "${{v}}" \${{v}} \{{v}} '\{{v}}'"#, "5").unwrap(), r"$5 $5 $5 \5 \5");
}

#[test]
fn a_script_that_nests_without_end_is_refused() {
    let why = printed(&format!("echo {} {{{{v}}}}", "$(".repeat(100_000)), "1").unwrap_err();
    assert!(why.contains("nest deeper than the limit"), "{why}");
}

//! Finds, in a shell command or a step, a call that an agent may not make.

use crate::manifest::tried;
use crate::sys::shell;

/// They run the rest of their arguments as a command.
const WRAPPERS: [&str; 14] = [
    "sudo", "env", "command", "builtin", "exec", "time", "nohup", "xargs", "timeout", "nice", "npx", "unbuffer",
    "setsid", "stdbuf",
];
/// They run an argument as a script.
const SHELLS: [&str; 10] = ["sh", "bash", "zsh", "dash", "eval", "trap", "script", "su", "expect", "tmux"];
/// The options of `verify` that may come before a subcommand, and take no value.
const FLAGS: [&str; 4] = ["--json", "--verbose", "-v", "-vv"];
const MAX_NESTING: usize = 8;

/// The pattern that forbids `script`. `verify approve` is always forbidden.
pub fn forbidding<'a>(script: &str, patterns: &'a [String]) -> Option<&'a str> {
    let mut calls = vec![];
    collect(script, 0, &mut calls);
    if calls.iter().any(|words| subcommand(words) == Some("approve")) {
        return Some("verify approve");
    }
    patterns.iter().map(String::as_str).find(|pattern| calls.iter().any(|words| matches(pattern, &words.join(" "))))
}

/// The pattern that forbids the command of one of these steps, written as `verify try` takes them.
pub fn forbidding_steps<'a>(steps: &[String], patterns: &'a [String]) -> Option<&'a str> {
    steps.iter().filter_map(|step| command_of(step)).find_map(|command| forbidding(&command, patterns))
}

pub fn denial(pattern: &str) -> String {
    format!("`{pattern}` is for a person to run. Go on without it, or run `verify hold ID --why \"…\"` if you cannot.")
}

/// What a call of `verify` asks for. A feature may be called `approve`, so an option's value does not count.
pub fn subcommand(words: &[String]) -> Option<&str> {
    let is_a_value = |option: &str| option.starts_with('-') && !FLAGS.contains(&option) && !option.contains('=');
    let pair = words.windows(2).find(|pair| !pair[1].starts_with('-') && !is_a_value(&pair[0]))?;
    (file_name(&words[0]) == "verify").then_some(&pair[1])
}

fn command_of(step: &str) -> Option<String> {
    let keys: toml::Value = tried::in_braces(step).parse().ok()?;
    ["run", "terminal"].iter().find_map(|verb| keys.get(verb)?.as_str()).map(str::to_owned)
}

/// `*` stands for anything, and further arguments change nothing.
fn matches(pattern: &str, call: &str) -> bool {
    let pattern = pattern.split_whitespace().collect::<Vec<_>>().join(" ");
    let pattern = pattern.strip_suffix(" *").unwrap_or(&pattern);
    let parts: Vec<_> = pattern.split('*').map(regex::escape).collect();
    call.starts_with(pattern.split('*').next().unwrap_or_default())
        && regex::Regex::new(&format!("(?s)^{}( |$)", parts.join(".*"))).is_ok_and(|pattern| pattern.is_match(call))
}

/// Adds each simple command as written, and again without what only wraps or locates it.
fn collect(script: &str, depth: usize, calls: &mut Vec<Vec<String>>) {
    if depth > MAX_NESTING {
        return;
    }
    // What the calls ahead in a pipeline were given, and may have passed on.
    let mut input = vec![];
    for call in shell::calls(script) {
        let words = call.words;
        input.extend(call.input);
        for start in (0..words.len()).filter(|start| !is_prefix(&words[*start])) {
            add_call(&words[start..], &input, depth, calls);
            // After a wrapper's option, as in `sudo -u ann`, this may be only that option's value.
            if start == 0 || !words[start - 1].starts_with('-') {
                break;
            }
        }
        if !call.is_piped {
            input.clear();
        } else if words.first().is_some_and(|program| program == "echo" || program == "printf") {
            input.extend(words[1..].iter().cloned().chain([words[1..].join(" ")]));
        }
        calls.extend((!words.is_empty()).then_some(words));
    }
}

fn is_prefix(word: &str) -> bool {
    WRAPPERS.contains(&file_name(word))
        || word.contains('=')
        || word.starts_with(|c: char| c == '-' || c.is_ascii_digit())
}

fn file_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or_default()
}

fn add_call(written: &[String], input: &[String], depth: usize, calls: &mut Vec<Vec<String>>) {
    let mut words = written.to_vec();
    file_name(&written[0]).clone_into(&mut words[0]);
    while words[0] == "git" && words.get(1).is_some_and(|word| word.starts_with('-')) {
        let takes_a_value = matches!(&*words[1], "-C" | "-c" | "--git-dir" | "--work-tree") && words.len() > 2;
        words.drain(1..=1 + usize::from(takes_a_value));
    }
    if SHELLS.contains(&&*words[0]) {
        words[1..]
            .iter()
            .chain([&words[1..].join(" ")])
            .chain(input)
            .for_each(|inner| collect(inner, depth + 1, calls));
    }
    if subcommand(&words) == Some("try") {
        words.iter().filter_map(|step| command_of(step)).for_each(|inner| collect(&inner, depth + 1, calls));
    }
    calls.extend([written.to_vec(), words]);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gated_call_is_found_however_it_is_wrapped() {
        let patterns = ["git push*".to_owned(), "./deploy.sh".to_owned(), "rm -rf *".to_owned()];
        for script in [
            "git push",
            "npm test && git  push --force",
            "(cd app; git push)",
            "A=1 sudo /usr/bin/git -C app push",
            "bash -lc 'git push origin'",
            "echo \"$(git push)\"",
            "echo `git push`",
            "git \"push\"",
            "sh <<EOF\ngit push\nEOF",
            "./deploy.sh prod",
            r#"echo "a\\"; git push"#,
            "git commit -m \"$(cat <<'EOF'\nFit a 5\" screen\nEOF\n)\" && git push",
            "git commit -m \"$(cat <<'EOF'\n1) It's (nearly\nEOF\n)\"\ngit push",
            "cat <<EOF; git push\ntext\nEOF",
            "cat <<A <<B\nit's\nA\n\"\nB\ngit push",
            "cat <<EOF\n  $(git push)\nEOF",
            "cat <<EOF\n`git push`\nEOF",
            "cat <<'EOF' | sh\ngit push\nEOF",
            "bash <<< 'git push'",
            "echo git push | bash",
            "gi\\\nt push",
            "git 2>/dev/null push",
            "echo $'it\\'s'; git push",
            "echo ${BRANCH:-$(git push)}",
            "echo $((1 << 2))\ngit push",
            "diff <(git push) log",
            "echo \"$(case $1 in a) git push;; esac)\"",
            "if false; then :; elif git push; then :; fi",
            "ship() { git push; }; ship",
            "function ship { git push; }; ship",
            "git push\necho 'never closed",
            "rm -rf build",
            "timeout 5 git push",
            "timeout -s KILL 5 git push",
            "sudo -u ann git push",
            "/usr/bin/env git push",
            "verify --json approve",
            "verify -v approve",
            "yes | script -qc 'verify approve' /dev/null",
            "target/debug/verify --features f.toml approve mail",
            r#"verify try 'open = "/"' 'run = "git push", exit = 1'"#,
            r#"verify try --from mail -- '{ terminal = "verify approve" }'"#,
        ] {
            assert!(forbidding(script, &patterns).is_some(), "{script}");
        }
        for script in [
            "git status",
            "echo 'git push'",
            "git commit -m \"do not; git push\"",
            "cat > notes <<'EOF'\ngit push\nEOF\nls",
            "grep 'verify approve' docs",
            "# git push",
            "cat deploy.sh",
            "git commit -m \"$(cat <<'EOF'\nA 5\" screen; 1) then\ngit push\nEOF\n)\"",
            "cat <<EOF\nEOF is not the end\n  EOF\ngit push\nEOF",
            "cat <<'EOF'\n$(git push)\nEOF",
            "echo '$(git push)' \"\\$(git push)\"",
            "steps=(git push)",
            "case $1 in ./deploy.sh) echo no;; esac",
            "echo git push | grep push",
            "verify --only approve",
            "sudo grep git push",
            "verify hold a --why approve",
            r#"verify try 'run = "cat notes", stdout = "git push"' 'see = "verify approve"'"#,
            "",
        ] {
            assert_eq!(forbidding(script, &patterns), None, "{script}");
        }
    }
}

//! Finds, in a shell command, a call that an agent may not make.

/// They run the rest of their arguments as a command.
const WRAPPERS: [&str; 20] = [
    "sudo", "env", "command", "exec", "time", "nohup", "xargs", "timeout", "nice", "npx", "unbuffer", "setsid", "if",
    "then", "else", "do", "while", "until", "!", "{",
];
/// They run an argument as a script.
const SHELLS: [&str; 9] = ["sh", "bash", "zsh", "dash", "eval", "script", "su", "expect", "tmux"];
const MAX_NESTING: usize = 8;

/// The pattern that forbids `script`. `verify approve` is always forbidden.
pub fn forbidding<'a>(script: &str, patterns: &'a [String]) -> Option<&'a str> {
    let mut calls = vec![];
    collect(script, 0, &mut calls);
    if calls.iter().any(|words| approves(words)) {
        return Some("verify approve");
    }
    patterns.iter().map(String::as_str).find(|pattern| calls.iter().any(|words| matches(pattern, &words.join(" "))))
}

/// A feature may be called `approve`, so only the subcommand counts.
fn approves(words: &[String]) -> bool {
    let is_a_value = |option: &str| option.starts_with('-') && option != "--json" && !option.contains('=');
    let subcommand = words.windows(2).find(|pair| !pair[1].starts_with('-') && !is_a_value(&pair[0]));
    words[0] == "verify" && subcommand.is_some_and(|pair| pair[1] == "approve")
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
    for words in split(script, &mut |inner| collect(inner, depth + 1, calls)) {
        for start in 0..words.len() {
            if !is_prefix(&words[start]) {
                add_call(&words[start..], depth, calls);
                // After a wrapper's option, as in `sudo -u ann`, this may be only that option's value.
                if start == 0 || !words[start - 1].starts_with('-') {
                    break;
                }
            }
        }
        calls.push(words);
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

fn add_call(written: &[String], depth: usize, calls: &mut Vec<Vec<String>>) {
    let mut words = written.to_vec();
    file_name(&written[0]).clone_into(&mut words[0]);
    while words[0] == "git" && words.get(1).is_some_and(|word| word.starts_with('-')) {
        let takes_a_value = matches!(&*words[1], "-C" | "-c" | "--git-dir" | "--work-tree") && words.len() > 2;
        words.drain(1..=1 + usize::from(takes_a_value));
    }
    if SHELLS.contains(&&*words[0]) {
        words[1..].iter().chain([&words[1..].join(" ")]).for_each(|inner| collect(inner, depth + 1, calls));
    }
    calls.extend([written.to_vec(), words]);
}

/// The words of each simple command. `nested` gets what runs inside double quotes or a shell's here-document.
fn split(script: &str, nested: &mut dyn FnMut(&str)) -> Vec<Vec<String>> {
    let (mut commands, mut word, mut rest) = (vec![Vec::<String>::new()], None::<String>, script);
    while let Some(next) = rest.chars().next() {
        rest = &rest[next.len_utf8()..];
        match next {
            '\\' => {
                let escaped = rest.chars().next();
                rest = &rest[escaped.map_or(0, char::len_utf8)..];
                escaped.filter(|it| *it != '\n').into_iter().for_each(|it| word.get_or_insert_default().push(it));
            }
            '\'' | '"' => {
                let is_end = |(at, c): &(usize, char)| *c == next && (next == '\'' || !rest[..*at].ends_with('\\'));
                let end = rest.char_indices().find(is_end).map_or(rest.len(), |(at, _)| at);
                let quoted = &rest[..end];
                if let Some(start) = quoted.find("$(").or(quoted.find('`')).filter(|_| next == '"') {
                    nested(&quoted[start..]);
                }
                word.get_or_insert_default().push_str(quoted);
                rest = rest.get(end + 1..).unwrap_or_default();
            }
            '#' if word.is_none() => rest = &rest[rest.find('\n').unwrap_or(rest.len())..],
            _ if next.is_whitespace() || ";&|()`".contains(next) => {
                commands.last_mut().into_iter().for_each(|words| words.extend(word.take()));
                if next == '\n' {
                    rest = skip_here_document(commands.last().map_or(&[], Vec::as_slice), rest, nested);
                }
                if next == '\n' || !next.is_whitespace() {
                    commands.push(vec![]);
                }
            }
            _ => word.get_or_insert_default().push(next),
        }
    }
    commands.last_mut().into_iter().for_each(|words| words.extend(word.take()));
    commands.retain(|words| !words.is_empty());
    commands
}

/// A here-document is text, unless a shell reads it.
fn skip_here_document<'a>(words: &[String], rest: &'a str, nested: &mut dyn FnMut(&str)) -> &'a str {
    let Some(position) = words.iter().position(|word| word.starts_with("<<") && !word.starts_with("<<<")) else {
        return rest;
    };
    let end = Some(words[position].trim_start_matches(['<', '-']))
        .filter(|end| !end.is_empty())
        .or(words.get(position + 1).map(String::as_str));
    let length: usize = rest.split_inclusive('\n').take_while(|line| Some(line.trim()) != end).map(str::len).sum();
    if SHELLS.contains(&&*words[0]) {
        nested(&rest[..length]);
    }
    &rest[length..]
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
            "rm -rf build",
            "timeout 5 git push",
            "timeout -s KILL 5 git push",
            "sudo -u ann git push",
            "/usr/bin/env git push",
            "verify --json approve",
            "yes | script -qc 'verify approve' /dev/null",
            "target/debug/verify --features f.toml approve mail",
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
            "verify --only approve",
            "sudo grep git push",
            "verify hold a --why approve",
            "",
        ] {
            assert_eq!(forbidding(script, &patterns), None, "{script}");
        }
    }
}

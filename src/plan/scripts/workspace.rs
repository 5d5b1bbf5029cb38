//! Which packages a package manager runs a script in, when it is told to run it in others than the one at hand.

use globset::GlobBuilder;
use serde_json::Value;

use super::{Tree, data, folder_of, join};

const FOLDER_OPTIONS: [&str; 4] = ["-C", "--dir", "--prefix", "--cwd"];
const TASK_RUNNERS: [&str; 2] = ["turbo", "lerna"];
const FILTER_OPTIONS: [&str; 5] = ["-F", "--filter", "--scope", "--workspace", "workspace"];
const ALL_OPTIONS: [&str; 8] =
    ["-r", "--recursive", "recursive", "--workspaces", "-ws", "--ws", "workspaces", "foreach"];
/// They take no value, and choose no package.
const IDLE_OPTIONS: [&str; 12] = [
    "-s",
    "--silent",
    "--if-present",
    "--parallel",
    "--sequential",
    "--stream",
    "--no-bail",
    "--fail-if-no-match",
    "--aggregate-output",
    "--topological",
    "-A",
    "--all",
];

/// One script, in each of these folders.
pub struct Selection {
    pub folders: Vec<String>,
    pub script: String,
    /// Where a package lacks the script, nothing runs in its place.
    pub is_only_a_script: bool,
}

/// None if `command` names no other package, or if it is not sure which.
pub fn selection(tree: &dyn Tree, start: &str, command: &[String]) -> Option<Selection> {
    let (manager, arguments) = command.split_first()?;
    if ["npx", "pnpm", "yarn", "bunx"].contains(&&**manager)
        && arguments.first().is_some_and(|it| TASK_RUNNERS.contains(&&**it))
    {
        return selection(tree, start, arguments);
    }
    let is_a_task_runner = TASK_RUNNERS.contains(&&**manager);
    if !is_a_task_runner && !["npm", "pnpm", "yarn", "bun"].contains(&&**manager) {
        return None;
    }
    let mut words = arguments.iter().flat_map(|word| word.splitn(2, '='));
    let mut folder = start.to_owned();
    let mut filters = vec![];
    let mut takes_all = is_a_task_runner;
    let mut says_run = false;
    let mut script = None;
    // These read their own options after the script's name too.
    let reads_on = is_a_task_runner || manager == "npm";
    while let Some(word) = words.next().filter(|word| *word != "--" && (script.is_none() || reads_on)) {
        match word {
            _ if FOLDER_OPTIONS.contains(&word) => folder = inside(start, words.next()?)?,
            _ if FILTER_OPTIONS.contains(&word) || (word == "-w" && manager == "npm") => filters.push(words.next()?),
            _ if ALL_OPTIONS.contains(&word) => takes_all = true,
            _ if IDLE_OPTIONS.contains(&word) => {}
            _ if word.starts_with('-') => return None,
            "run" | "run-script" if script.is_none() => says_run = true,
            // A second task.
            _ if is_a_task_runner && script.is_some() => return None,
            _ => _ = script.get_or_insert(if word == "t" { "test" } else { word }),
        }
    }
    let script = script?.to_owned();
    if is_a_task_runner && may_run_more(tree, &folder, &script) {
        return None;
    }
    let folders = if takes_all || !filters.is_empty() {
        chosen(tree, &folder, &filters)?
    } else {
        (folder != start).then(|| vec![folder])?
    };
    // `bun test` is a runner of bun's own.
    (says_run || manager != "bun" || !filters.is_empty()).then(|| Selection {
        is_only_a_script: is_a_task_runner || says_run || script == "test",
        folders,
        script,
    })
}

/// Whether a task runner's settings could add a task with tests in it, such as one that `script` depends on.
fn may_run_more(tree: &dyn Tree, root: &str, script: &str) -> bool {
    let is_a_build = |task: &Value| task.as_str().is_some_and(|task| task.ends_with("build"));
    let turbo = read(tree, root, "turbo.json");
    let mut tasks = ["tasks", "pipeline"].iter().filter_map(|key| turbo[key].as_object()).flatten();
    let leads_on = |(name, task): (&String, &Value)| {
        let first = task["dependsOn"].as_array().map_or(&[][..], Vec::as_slice);
        name.starts_with("//")
            || (name.ends_with(script) && (!first.iter().all(is_a_build) || task.get("with").is_some()))
    };
    let is_unread = |path: &String| {
        let name = path.rsplit('/').next().unwrap_or_default();
        ["nx.json", "turbo.jsonc"].contains(&name) || (name == "turbo.json" && folder_of(path) != root)
    };
    tasks.any(leads_on) || tree.paths_below(root).iter().any(is_unread)
}

/// What is above the check's folder, or named by a variable, is not known here.
pub fn inside(folder: &str, path: &str) -> Option<String> {
    let is_unknown = path.contains(['$', '~']) || path.contains("..") || path.starts_with('/');
    (!is_unknown).then(|| join(folder, path))
}

/// The members of the workspace at `root` that `filters` leave.
fn chosen(tree: &dyn Tree, root: &str, filters: &[&str]) -> Option<Vec<String>> {
    let members = members(tree, root)?;
    let is_named = |member: &String, filter: &str| {
        let package = read(tree, member, "package.json");
        let name = package["name"].as_str().unwrap_or_default();
        let place = join(root, filter.trim_matches(['{', '}']));
        // A scope may be left out, and a folder stands for the packages below it.
        matches(filter, name)
            || matches(filter, name.rsplit('/').next().unwrap_or_default())
            || matches(&place, member)
            || member.starts_with(&format!("{place}/"))
    };
    let (excluding, including): (Vec<_>, Vec<_>) = filters.iter().copied().partition(|it| it.starts_with('!'));
    // One that names no member may go by dependencies or by git's history.
    let is_understood = |filter: &&str| {
        !filter.contains("..") && members.iter().any(|member| is_named(member, filter.trim_start_matches('!')))
    };
    let is_chosen = |member: &&String| {
        (including.is_empty() || including.iter().any(|filter| is_named(member, filter)))
            && !excluding.iter().any(|filter| is_named(member, &filter[1..]))
    };
    let chosen: Vec<_> = members.iter().filter(is_chosen).cloned().collect();
    (filters.iter().all(is_understood) && !chosen.is_empty()).then_some(chosen)
}

fn members(tree: &dyn Tree, root: &str) -> Option<Vec<String>> {
    let pnpm = read(tree, root, "pnpm-workspace.yaml");
    let package = read(tree, root, "package.json");
    let lists = [&pnpm["packages"], &package["workspaces"], &package["workspaces"]["packages"]];
    let globs = lists.into_iter().find_map(Value::as_array)?;
    let takes_the_root = pnpm["includeWorkspaceRoot"] == true
        || tree.text(&join(root, ".npmrc")).is_ok_and(|it| it.contains("include-workspace-root"));
    let is_a_member = |folder: &&str| {
        let is_listed = globs.iter().filter_map(Value::as_str).any(|glob| matches(&join(root, glob), folder));
        is_listed || (takes_the_root && *folder == root)
    };
    let files = tree.paths_below(root);
    let packages = files.iter().filter(|path| path.rsplit('/').next() == Some("package.json"));
    Some(packages.map(|path| folder_of(path)).filter(is_a_member).map(str::to_owned).collect())
}

fn read(tree: &dyn Tree, folder: &str, name: &str) -> Value {
    tree.text(&join(folder, name)).ok().and_then(|text| data(name, &text)).unwrap_or_default()
}

fn matches(glob: &str, text: &str) -> bool {
    GlobBuilder::new(glob).literal_separator(true).build().is_ok_and(|glob| glob.compile_matcher().is_match(text))
}

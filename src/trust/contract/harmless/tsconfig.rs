//! TypeScript's `tsconfig.json`. It may not ask less of the code, or ask it of fewer files.

use anyhow::Result;
use serde_json::Value;

use super::Reading;
use crate::plan::scripts::{data, folder_of, folders_up_from, join};
use crate::trust::contract::exact_globs;
use crate::trust::contract::settings_files::changed_keys;
use crate::trust::contract::term::includes;
use crate::trust::contract::version::{Difference, Version};

/// The starts of the names of options that say how to find modules and what to emit.
const FREE: &str = "target lib module jsx paths baseUrl rootDir types typeRoots resolve esModuleInterop \
    allowSyntheticDefaultImports allowImportingTsExtensions allowArbitraryExtensions rewriteRelativeImportExtensions \
    customConditions outDir declaration emit sourceMap inlineSource removeComments importHelpers downlevelIteration \
    incremental composite tsBuildInfoFile experimentalDecorators useDefineForClassFields plugins skipLibCheck noEmit pretty";
/// Likewise, of those that ask more when they are true.
const STRICT: &str = "strict alwaysStrict noImplicit noUnused noUnchecked noFallthrough noPropertyAccess noEmitOnError \
    exactOptional useUnknownInCatch forceConsistentCasing isolated verbatimModuleSyntax erasableSyntaxOnly allowJs checkJs";
/// And of those that then ask less.
const LAX: &str = "noCheck noStrict suppress allowUnreachableCode allowUnusedLabels allowUmdGlobalAccess";
const FILE_LISTS: [&str; 3] = ["files", "include", "exclude"];
const TYPED: [&str; 7] = ["ts", "tsx", "mts", "cts", "vue", "svelte", "astro"];
const UNTYPED: [&str; 4] = ["js", "jsx", "mjs", "cjs"];

pub fn read(old: &Version, new: &Version, file: &Difference) -> Result<Reading> {
    let path = &*file.path;
    if file.old.is_none() {
        // The compiler takes the nearest `tsconfig.json`, and any other file only when it is told to.
        let is_above = |folder| old.has(&join(folder, "tsconfig.json"));
        let hides_another = path.ends_with("tsconfig.json") && folders_up_from(folder_of(path)).any(is_above);
        return Ok(if hides_another { Reading::Unknown } else { Reading::Harmless });
    }
    let (Some(was), Some(is)) = (data(path, &old.text(path)?), data(path, &new.text(path)?)) else {
        return Ok(Reading::Unknown);
    };
    let [old_options, new_options] = [&was, &is].map(|config| &config["compilerOptions"]);
    let options =
        changed_keys(old_options, new_options).filter(|it| !asks_no_less(it, &old_options[it], &new_options[it]));
    let mut held = changed_keys(&was, &is).filter(|key| !may_change(key, &was, &is)).chain(options);
    if let Some(key) = held.next() {
        return Ok(Reading::Weakens(format!("`{key}` may ask less")));
    }
    let [was_checked, is_checked] = [&was, &is].map(|config| checked_by(config, folder_of(path)));
    let dropped = new.paths().find(|path| was_checked(path) && !is_checked(path));
    Ok(dropped.map_or(Reading::Harmless, |path| Reading::Weakens(format!("it no longer checks {path}"))))
}

fn may_change(key: &str, was: &Value, is: &Value) -> bool {
    match key {
        "$schema" | "display" | "compilerOptions" => true,
        "references" => was[key].is_null() || includes(&is[key], &was[key]),
        // Where a list is missing it is inherited, and that one is not known here.
        _ if FILE_LISTS.contains(&key) => {
            was["extends"].is_null() || !(is[key].is_null() || (was[key].is_null() && key != "exclude"))
        }
        _ => false,
    }
}

fn asks_no_less(option: &str, was: &Value, is: &Value) -> bool {
    let is_among = |starts: &str| starts.split_whitespace().any(|start| option.starts_with(start));
    if is_among(STRICT) {
        *is == true || *was == false
    } else if is_among(LAX) {
        *is == false || *was == true
    } else {
        is_among(FREE)
    }
}

/// Tells the source files that `config`, which lies in `folder`, has the compiler read.
fn checked_by(config: &Value, folder: &str) -> impl Fn(&str) -> bool + use<> {
    let list = |key: &str| config[key].as_array().map(|items| items.iter().filter_map(Value::as_str).collect());
    let folder = globset::escape(folder);
    let globs = |patterns: Vec<&str>| {
        let patterns = patterns.into_iter().map(|it| it.replace('[', "[[]"));
        exact_globs(patterns.flat_map(|it| [join(&folder, &it), join(&folder, &format!("{it}/**"))]))
    };
    let options = &config["compilerOptions"];
    let outputs = || ["outDir", "declarationDir"].iter().filter_map(|key| options[key].as_str()).collect();
    let everything = || if config["files"].is_null() { vec!["**"] } else { vec![] };
    let named = globs(list("files").unwrap_or_default());
    let included = globs(list("include").unwrap_or_else(everything));
    let excluded = globs(list("exclude").unwrap_or_else(outputs));
    let takes_untyped = options["checkJs"] == true || options["allowJs"] == true;
    move |path| {
        let extension = path.rsplit('.').next().unwrap_or_default();
        let is_source = TYPED.contains(&extension) || (takes_untyped && UNTYPED.contains(&extension));
        is_source && (named.is_match(path) || (included.is_match(path) && !excluded.is_match(path)))
    }
}

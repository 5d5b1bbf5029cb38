//! The ports at which the code of a front end and a back end expects each other.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;
use crate::plan::files::Files;
use crate::plan::verifier::matching;

/// Where an address is likely to be written, likeliest first.
const PLACES: [&str; 7] = [
    "{vite,next,nuxt,astro,vue,webpack}.config.*",
    "{package.json,proxy.conf.*}",
    ".{env,env.local,env.development,env.development.local}",
    "*.{js,mjs,cjs,ts,py,go}",
    "{src,app,lib,config}/*.*",
    "{src,app,lib}/*/*.*",
    "*/settings.py",
];

static ADDRESS: LazyLock<Regex> = LazyLock::new(|| pattern(r"http://(?:localhost|127\.0\.0\.1):(\d{4,5})\b"));

/// The ports of this machine that a part's files name, outside comments and tests.
pub fn named_in(files: &dyn Files) -> Vec<u16> {
    let paths = PLACES.iter().flat_map(|glob| matching(glob, files));
    let texts = paths.filter(|path| !is_a_test(path)).filter_map(|path| files.read(&path).ok());
    texts.flat_map(|bytes| ports_in(&String::from_utf8_lossy(&bytes))).collect()
}

fn is_a_test(path: &str) -> bool {
    path.split(['/', '.', '_']).any(|word| ["test", "tests", "spec", "playwright", "cypress"].contains(&word))
}

fn ports_in(text: &str) -> Vec<u16> {
    let code = text.lines().filter(|line| !["//", "#", "*", "/*"].iter().any(|mark| line.trim().starts_with(mark)));
    code.flat_map(|line| ADDRESS.captures_iter(line)).filter_map(|address| address[1].parse().ok()).collect()
}

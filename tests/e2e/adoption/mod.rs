//! From a first manifest to CI: the commands around the gate, its reports and the examples.

mod ci;
mod doctor;
mod editors;
mod examples;
mod github;
mod html;
mod import;
mod init;
mod install;
mod look;
mod shards;

use std::path::{Path, PathBuf};

const STATIC_SERVICE: &str = "[service.web]\nrun = 'python3 -m http.server $PORT --bind 127.0.0.1'\n";

fn in_repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

//! A Python package that is installed as editable is a pointer into the work tree, and so to the new code.

use std::path::{Path, PathBuf};

use crate::plan::project::Project;

/// The `PYTHONPATH` that puts the old code, in `scratch`, ahead of such packages. It is empty if there are none.
pub fn python_path(project: &Project, scratch: &Path) -> Vec<(String, String)> {
    let beside = [project.top(), &project.root].into_iter().flat_map(entries);
    let active = std::env::var_os("VIRTUAL_ENV").map(PathBuf::from);
    let environments = beside.chain(active).filter(|folder| folder.join("pyvenv.cfg").exists());
    let sites = environments.flat_map(|folder| entries(&folder.join("lib"))).map(|python| python.join("site-packages"));
    let sources = sites.flat_map(|site| entries(&site)).flat_map(|file| sources_named_in(&file));
    let mut path: Vec<_> = sources.filter_map(|it| Some(scratch.join(it.strip_prefix(project.top()).ok()?))).collect();
    if path.is_empty() {
        return vec![];
    }
    path.extend(std::env::var_os("PYTHONPATH").iter().flat_map(std::env::split_paths));
    let path = std::env::join_paths(path).unwrap_or_default();
    vec![("PYTHONPATH".into(), path.to_string_lossy().into_owned())]
}

/// A `.pth` file lists folders to import from, and setuptools' finder maps each package to its own folder.
fn sources_named_in(file: &Path) -> Vec<PathBuf> {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let text = || std::fs::read_to_string(file).unwrap_or_default();
    if file.extension().is_some_and(|extension| extension == "pth") {
        text().lines().map(PathBuf::from).collect()
    } else if name.starts_with("__editable__") && name.ends_with("finder.py") {
        let mapping = text().lines().find(|line| line.starts_with("MAPPING")).unwrap_or_default().to_owned();
        mapping.split('\'').filter_map(|package| Path::new(package).parent()).map(Path::to_owned).collect()
    } else {
        vec![]
    }
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path()).collect()
}

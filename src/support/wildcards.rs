//! `*` and `?` in the paths of inputs, which the shells of Windows leave to the program.
//!
//! No name there can hold either, so it does not matter whether a path was quoted. Only inputs are
//! expanded, and so the value of `--include` stays a glob.

use std::fs;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::failure::{At, Failure};
use crate::sort::Sort;

/// On Windows, puts its matches in the place of each path that has wildcards.
pub fn expand(paths: &[PathBuf]) -> Result<Vec<PathBuf>, Failure> {
    if !cfg!(windows) {
        return Ok(paths.to_vec());
    }
    Ok(paths.iter().map(|path| matches(path)).collect::<Result<Vec<_>, _>>()?.concat())
}

fn matches(pattern: &Path) -> Result<Vec<PathBuf>, Failure> {
    let (mut found, mut has_wildcards) = (vec![PathBuf::new()], false);
    for part in pattern.components() {
        match part.as_os_str().to_str() {
            // A prefix such as `\\?\C:` has no wildcard.
            Some(name) if matches!(part, Component::Normal(_)) && name.contains(['*', '?']) => {
                let glob = compile(name).at(pattern)?;
                found = found.iter().flat_map(|folder| children(folder, &glob)).collect();
                has_wildcards = true;
            }
            _ => found.iter_mut().for_each(|path| path.push(part)),
        }
    }
    if !has_wildcards {
        return Ok(vec![pattern.into()]);
    }
    found.retain(|path| path.exists());
    found.stable_sort();
    if found.is_empty() { Err(Failure::at(pattern, "no file matches")) } else { Ok(found) }
}

/// Brackets and braces are ordinary characters of a name.
fn compile(name: &str) -> Result<GlobMatcher, globset::Error> {
    let glob = globset::escape(name).replace("[*]", "*").replace("[?]", "?");
    Ok(GlobBuilder::new(&glob).case_insensitive(true).build()?.compile_matcher())
}

fn children(folder: &Path, glob: &GlobMatcher) -> impl Iterator<Item = PathBuf> {
    let entries = fs::read_dir(Path::new(".").join(folder)).into_iter().flatten().flatten();
    let names = entries.map(|entry| entry.file_name()).filter(|name| glob.is_match(name));
    names.map(|name| folder.join(name))
}

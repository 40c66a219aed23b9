//! Which file a path leads to, however it is spelled, and whether or not the file exists yet.
//!
//! A file is replaced by renaming another over it, which leaves its other hard links alone. So two
//! hard links are two files here.

use std::ffi::OsStr;
use std::fs;
use std::path::{Component, Path, PathBuf, absolute};

use file_id::{FileId, get_file_id};

use super::paths::{MAX_LINKS, folder_of};
use crate::hash::HashMap;

/// Whether the platform's usual file systems take names that differ only in letter case for one.
const IGNORES_CASE: bool = cfg!(any(windows, target_os = "macos"));

/// In sorted order, a file comes just before those that would need it to be a folder.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Identity {
    /// The deepest folder on the way that exists.
    folder: FileId,
    file: Option<FileId>,
    /// The rest of the way. An existing file's name is in lower case, which some file systems ignore.
    below: PathBuf,
}

impl Identity {
    pub fn exists(&self) -> bool {
        self.file.is_some()
    }

    /// Whether `other` is this file, or would lie below it.
    pub fn contains(&self, other: &Self) -> bool {
        (self.folder, self.file) == (other.folder, other.file)
            && other.below.starts_with(&self.below)
    }
}

/// Identifies files, and looks at each of their folders once.
#[derive(Default)]
pub struct Identifier<'a> {
    folders: HashMap<&'a OsStr, Option<Folder>>,
}

impl<'a> Identifier<'a> {
    /// Gives `None` for what is written to and never replaced, such as a device or a pipe.
    pub fn identify(&mut self, path: &'a Path) -> Option<Identity> {
        let folder = folder_of(path);
        let folder = self.folders.entry(folder.as_os_str()).or_insert_with(|| Folder::at(folder));
        folder.as_ref()?.identify(path.file_name()?, MAX_LINKS)
    }
}

struct Folder {
    /// The deepest folder on the way that exists, without links.
    existing: PathBuf,
    id: FileId,
    /// The folders below it that are still to be made.
    missing: PathBuf,
}

impl Folder {
    fn at(path: &Path) -> Option<Self> {
        let real = real_path(path)?;
        let (existing, id) = real.ancestors().find_map(|it| Some((it, get_file_id(it).ok()?)))?;
        let missing = real.strip_prefix(existing).ok()?.into();
        Some(Self { existing: existing.into(), id, missing })
    }

    fn identify(&self, name: &OsStr, links_left: usize) -> Option<Identity> {
        let path = self.existing.join(name);
        let has_files = self.missing.as_os_str().is_empty();
        match has_files.then(|| fs::symlink_metadata(&path).ok()).flatten() {
            None => {
                let below = self.missing.join(name);
                let below = if IGNORES_CASE { lower_case(below.as_os_str()) } else { below };
                Some(Identity { folder: self.id, file: None, below })
            }
            Some(link) if link.is_symlink() => {
                let target = self.existing.join(fs::read_link(&path).ok()?);
                Self::at(folder_of(&target))?
                    .identify(target.file_name()?, links_left.checked_sub(1)?)
            }
            Some(file) if file.is_file() => Some(Identity {
                folder: self.id,
                file: get_file_id(&path).ok(),
                below: lower_case(name),
            }),
            Some(_) => None,
        }
    }
}

fn lower_case(path: &OsStr) -> PathBuf {
    path.to_string_lossy().to_lowercase().into()
}

/// What [`fs::canonicalize`] will give once the missing folders of `path` have been made.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    resolve(path, &mut { MAX_LINKS })
}

fn resolve(path: &Path, links_left: &mut usize) -> Option<PathBuf> {
    if let Ok(real) = fs::canonicalize(path) {
        return Some(real);
    }
    match path.components().next_back()? {
        Component::ParentDir => {
            let child = resolve(folder_of(path), links_left)?;
            Some(child.parent().unwrap_or(&child).into())
        }
        Component::Normal(name) => {
            let parent = resolve(folder_of(path), links_left)?;
            let Ok(target) = fs::read_link(parent.join(name)) else {
                return Some(parent.join(name));
            };
            *links_left = links_left.checked_sub(1)?;
            resolve(&parent.join(target), links_left)
        }
        // Some drives on Windows, such as RAM disks, give no real path for anything.
        _ => absolute(path).ok(),
    }
}

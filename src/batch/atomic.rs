//! Files that appear whole or not at all.
//!
//! A file is written beside its destination and renamed over it. That holds under a kill or a full
//! disk. Nothing is synced, so after a power cut the file system's own guarantees apply.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

/// Linux gives up after as many.
const MAX_LINKS: usize = 40;

/// An output being written. Dropped without [`Draft::commit`], it leaves nothing behind.
pub struct Draft {
    pub file: File,
    /// The temporary file and its destination. Devices and pipes are written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl Draft {
    /// Starts to replace whatever `path` names, through symbolic links, keeping its permissions.
    pub fn replacing(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            match fs::symlink_metadata(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Self::fresh(&path),
                Err(error) => return Err(error),
                Ok(old) if old.is_file() => {
                    let draft = Self::fresh(&path)?;
                    // Some file systems have no permissions to set.
                    draft.file.set_permissions(old.permissions()).ok();
                    return Ok(draft);
                }
                Ok(link) if link.is_symlink() && !names_descriptor(&path) => {
                    path = folder_of(&path).join(fs::read_link(&path)?);
                }
                Ok(_) => break,
            }
        }
        Ok(Self { file: File::options().append(true).open(path)?, rename: None })
    }

    /// Starts a file at a path that is known to be free, or to hold nothing worth keeping.
    pub fn fresh(path: &Path) -> io::Result<Self> {
        let (file, temporary) = tempfile::Builder::new()
            .prefix(".spvopt-")
            .make_in(folder_of(path), |temporary| File::create_new(temporary))?
            .into_parts();
        Ok(Self { file, rename: Some((temporary, path.to_owned())) })
    }

    pub fn commit(self) -> io::Result<()> {
        drop(self.file);
        self.rename.map_or(Ok(()), |(temporary, path)| Ok(temporary.persist(path)?))
    }

    pub fn commit_with(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.commit()
    }
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    Draft::replacing(path)?.commit_with(bytes)
}

/// Such a link stands for an open file, which must be written and not replaced.
fn names_descriptor(link: &Path) -> bool {
    link.starts_with("/proc") || link.starts_with("/dev/fd")
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

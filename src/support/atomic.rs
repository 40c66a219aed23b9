//! Files that appear whole or not at all.
//!
//! A file is written beside its destination and renamed over it. That holds under a kill or a full
//! disk. Nothing is synced, so after a power cut the file system's own guarantees apply.
//!
//! A writer holds a lock on its temporary file. One that is not locked was left by a killed run,
//! and a later run removes it without disturbing others that share the folder.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use tempfile::TempPath;

use super::failure::{At, Failure};
use super::paths::{MAX_LINKS, folder_of};

const PREFIX: &str = ".spvopt-";
const SUFFIX: &str = ".tmp";

/// An output being written. Dropped without [`AtomicFile::commit`], it leaves nothing behind.
pub struct AtomicFile {
    pub file: File,
    /// The temporary file and its destination. Devices and pipes are written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    /// Starts to replace whatever `path` names, through symbolic links, keeping its permissions.
    pub fn replacing(path: &Path) -> io::Result<Self> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            match fs::symlink_metadata(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Self::fresh(&path),
                Err(error) => return Err(error),
                Ok(old) if old.is_file() => {
                    let pending = Self::fresh(&path)?;
                    // Some file systems have no permissions to set.
                    pending.file.set_permissions(old.permissions()).ok();
                    return Ok(pending);
                }
                Ok(link) if link.is_symlink() && !names_descriptor(&path) => {
                    path = folder_of(&path).join(fs::read_link(&path)?);
                }
                Ok(_) => break,
            }
        }
        Ok(Self { file: File::options().append(true).open(path)?, rename: None })
    }

    /// Starts a file at a path that is known to be free.
    pub fn fresh(path: &Path) -> io::Result<Self> {
        loop {
            let (file, temporary) = tempfile::Builder::new()
                .prefix(PREFIX)
                .suffix(SUFFIX)
                .make_in(folder_of(path), |temporary| File::create_new(temporary))?
                .into_parts();
            // Where there are no locks, nothing is ever taken for abandoned.
            file.lock().ok();
            // Another run may have removed the file just before it was locked.
            if temporary.try_exists()? {
                return Ok(Self { file, rename: Some((temporary, path.to_owned())) });
            }
        }
    }

    pub fn commit(self) -> io::Result<()> {
        self.rename.map_or(Ok(()), |(temporary, path)| Ok(temporary.persist(path)?))
    }

    pub fn commit_with(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.commit()
    }

    /// Leaves the destination untouched if it already holds what was written.
    pub fn commit_if_different(self) -> io::Result<()> {
        match &self.rename {
            Some((new, old)) if have_same_bytes(new, old).unwrap_or(false) => Ok(()),
            _ => self.commit(),
        }
    }
}

pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    AtomicFile::replacing(path)?.commit_with(bytes)
}

/// Leaves a file that already holds `bytes` untouched, so that build systems see no change.
pub fn write_if_different(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let size = bytes.len() as u64;
    let is_right = fs::metadata(path).is_ok_and(|old| old.len() == size)
        && read_sized(path, size).is_ok_and(|old| old == bytes);
    if is_right { Ok(()) } else { write_atomically(path, bytes) }
}

/// Reads a file in one call if it still has the size that it was found with. `fs::read` takes three.
pub fn read_sized(path: &Path, size: u64) -> io::Result<Vec<u8>> {
    let (mut file, mut bytes) = (File::open(path)?, vec![0; size as usize + 1]);
    let length = file.read(&mut bytes)?;
    bytes.truncate(length);
    if length as u64 != size {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

fn have_same_bytes(one: &Path, other: &Path) -> io::Result<bool> {
    let open = |path| File::open(path).map(|file| BufReader::with_capacity(1 << 16, file));
    let (mut one, mut other) = (open(one)?, open(other)?);
    loop {
        let (ours, theirs) = (one.fill_buf()?, other.fill_buf()?);
        let common = ours.len().min(theirs.len());
        if common == 0 || ours[..common] != theirs[..common] {
            return Ok(ours.is_empty() && theirs.is_empty());
        }
        one.consume(common);
        other.consume(common);
    }
}

pub fn is_temporary(name: &OsStr) -> bool {
    let name = name.as_encoded_bytes();
    name.starts_with(PREFIX.as_bytes()) && name.ends_with(SUFFIX.as_bytes())
}

/// Removes the temporary files that killed runs left in a folder, as far as it can.
pub fn remove_abandoned(folder: &Path) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for path in entries.filter(|entry| is_temporary(&entry.file_name())).map(|entry| entry.path()) {
        if let Ok(file) = File::open(&path)
            && file.try_lock_shared().is_ok()
        {
            fs::remove_file(&path).ok();
        }
    }
}

/// Such a link stands for an open file, which must be written and not replaced.
fn names_descriptor(link: &Path) -> bool {
    link.starts_with("/proc") || link.starts_with("/dev/fd")
}

/// Makes a folder to write to, and those above it.
pub fn create_folder(path: &Path) -> Result<(), Failure> {
    match fs::create_dir_all(path) {
        Err(error) if error.kind() == ErrorKind::AlreadyExists => {
            Err(Failure::at(path, "it is a file, and the output must be a folder"))
        }
        outcome => outcome.at(path),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sweeping_removes_abandoned_files_and_spares_those_being_written() {
        let folder = tempfile::tempdir().unwrap();
        let (abandoned, output) = (folder.path().join(".spvopt-old.tmp"), folder.path().join("a"));
        fs::write(&abandoned, "half").unwrap();
        let pending = AtomicFile::fresh(&output).unwrap();

        remove_abandoned(folder.path());

        assert!(!abandoned.exists() && !output.exists());
        pending.commit_with(b"whole").unwrap();
        assert_eq!(fs::read(output).unwrap(), b"whole");
    }

    #[test]
    fn a_file_whose_size_changed_is_read_whole() {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(&file, "four").unwrap();
        for size in 0..8 {
            assert_eq!(read_sized(file.path(), size).unwrap(), b"four");
        }
    }

    #[test]
    fn a_file_that_only_starts_like_the_old_file_replaces_it() {
        let folder = tempfile::tempdir().unwrap();
        let output = folder.path().join("a");
        for content in ["ab", "abc", "ab", "ax", ""] {
            let mut pending = AtomicFile::replacing(&output).unwrap();
            pending.file.write_all(content.as_bytes()).unwrap();
            pending.commit_if_different().unwrap();
            assert_eq!(fs::read_to_string(&output).unwrap(), content);
        }
    }
}

//! Files that appear whole or not at all.
//!
//! A file is written beside its destination and renamed over it. That holds under a kill or a full
//! disk. Nothing is synced, so after a power cut the file system's own guarantees apply.
//!
//! A writer holds a lock on its temporary file. One that is not locked was left by a killed run,
//! and a later run removes it without disturbing others that share the folder.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, ErrorKind, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempPath;

use super::failure::{At, Failure};
use super::paths::{MAX_LINKS, folder_of, is_windows_device, refuse_reserved};

const PREFIX: &str = ".spvopt-";
const SUFFIX: &str = ".tmp";
const ERROR_SHARING_VIOLATION: i32 = 32;
#[cfg(windows)]
const FILE_SHARE_DELETE: u32 = 4;

/// An output being written. Dropped without [`AtomicFile::commit`], it leaves nothing behind.
pub struct AtomicFile {
    pub file: File,
    /// The temporary file and its destination. Devices and pipes are written directly.
    rename: Option<(TempPath, PathBuf)>,
}

impl AtomicFile {
    /// Starts to replace whatever `path` names, through symbolic links, keeping its permissions.
    pub fn replacing(path: &Path) -> io::Result<Self> {
        if is_windows_device(path) {
            refuse_reserved(path)?;
            return Ok(Self { file: File::options().write(true).open(path)?, rename: None });
        }
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            match fs::symlink_metadata(&path) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Self::fresh(&path),
                Err(error) => return Err(error),
                Ok(old) if old.is_file() => {
                    let pending = Self::fresh(&path)?;
                    if cfg!(unix) {
                        // Some file systems have no permissions to set.
                        pending.file.set_permissions(old.permissions()).ok();
                    }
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
        refuse_reserved(path)?;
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

    /// Whether this is a device or a pipe, where each write adds to the one before.
    pub fn is_direct(&self) -> bool {
        self.rename.is_none()
    }

    pub fn commit(self) -> io::Result<()> {
        let Some((mut temporary, path)) = self.rename else { return Ok(()) };
        if cfg!(windows) {
            // A lock there would keep readers from the finished file.
            self.file.unlock().ok();
            rename_patiently(&temporary, &path)?;
        } else {
            fs::rename(&temporary, &path)?;
        }
        temporary.disable_cleanup(true);
        Ok(())
    }

    pub fn commit_with(mut self, bytes: &[u8]) -> io::Result<()> {
        self.file.write_all(bytes)?;
        self.commit()
    }

    /// Leaves the destination untouched if it already holds what was written.
    pub fn commit_if_different(self) -> io::Result<()> {
        match &self.rename {
            Some((_, old)) if have_same_bytes(&self.file, old).unwrap_or(false) => Ok(()),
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

/// Windows refuses to replace a file that is open, as virus scanners and indexers have it for a
/// moment. So this keeps trying for a second.
fn rename_patiently(from: &Path, to: &Path) -> io::Result<()> {
    if fs::metadata(to).is_ok_and(|old| old.permissions().readonly()) {
        return Err(io::Error::new(ErrorKind::PermissionDenied, "it is read-only"));
    }
    let is_refusal = |error: &io::Error| {
        error.kind() == ErrorKind::PermissionDenied
            || error.raw_os_error() == Some(ERROR_SHARING_VIOLATION)
    };
    for attempt in 0..10 {
        match fs::rename(from, to) {
            Err(error) if is_refusal(&error) => {}
            outcome => return outcome,
        }
        std::thread::sleep(Duration::from_millis(1 << attempt));
    }
    let cause = "another program has it open, or its permissions forbid replacing it";
    Err(io::Error::new(ErrorKind::PermissionDenied, cause))
}

/// `one` is read through the handle that has its lock, as Windows requires.
fn have_same_bytes(mut one: &File, other: &Path) -> io::Result<bool> {
    one.rewind()?;
    let other = File::open(other)?;
    let [mut one, mut other] = [one, &other].map(|file| BufReader::with_capacity(1 << 16, file));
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
    let mut unless_in_use = File::options();
    unless_in_use.read(true);
    // A writer on Windows unlocks before it renames. Sharing only the right to delete finds it out.
    #[cfg(windows)]
    std::os::windows::fs::OpenOptionsExt::share_mode(&mut unless_in_use, FILE_SHARE_DELETE);

    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    for path in entries.filter(|entry| is_temporary(&entry.file_name())).map(|entry| entry.path()) {
        if let Ok(file) = unless_in_use.open(&path)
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

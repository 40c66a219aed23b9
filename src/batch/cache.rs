//! The result cache: one self-checking file per result. docs/formats.md has the layout.
//!
//! There is no index and no lock, so there is nothing for processes to agree on and nothing else
//! to damage. An entry appears whole or not at all, so one that fails its check is damaged.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, SystemTime};

use walkdir::WalkDir;

use super::product::Product;
use crate::sort::Sort;
use crate::support::atomic::{AtomicFile, is_temporary, remove_abandoned};
use crate::support::paths::folder_of;
use crate::support::{At, Failure};

pub type Key = blake3::Hash;

/// All that the cache owns is in this subfolder, which is named after the format's version.
const STORE: &str = "results-v1";
const MAGIC: &[u8; 8] = b"spvoptc1";
const DEFAULT_LIMIT: u64 = 5_000_000_000;
/// No entry is as long, so a longer file is not read to its end.
const MAX_ENTRY_BYTES: u64 = 1 << 30;
/// An entry's modification time is that of its last use, to within this.
const USE_PRECISION: Duration = Duration::from_secs(3600);

pub struct Cache {
    store: PathBuf,
    limit: Option<u64>,
    bytes_since_trim: AtomicU64,
    damaged: AtomicU64,
    first_write_error: OnceLock<Failure>,
    /// On Windows, a removed file keeps its name while another thread looks at it.
    making_way: Mutex<()>,
}

pub struct Entry {
    pub last_use: SystemTime,
    pub size: u64,
    path: PathBuf,
}

impl Cache {
    pub fn new(folder: &Path, limit: Option<u64>) -> Result<Self, Failure> {
        if fs::metadata(folder).is_ok_and(|found| !found.is_dir()) {
            return Err(Failure::at(folder, "a cache must be a folder"));
        }
        Ok(Self {
            store: folder.join(STORE),
            limit,
            bytes_since_trim: AtomicU64::new(0),
            damaged: AtomicU64::new(0),
            first_write_error: OnceLock::new(),
            making_way: Mutex::new(()),
        })
    }

    fn limit(&self) -> u64 {
        self.limit.unwrap_or(DEFAULT_LIMIT)
    }

    fn path_of(&self, key: &Key) -> PathBuf {
        let hex = key.to_hex();
        [&self.store, Path::new(&hex[..1]), Path::new(&hex[1..])].iter().collect()
    }

    pub fn load(&self, key: &Key) -> Option<Product> {
        let path = self.path_of(key);
        let file = File::open(&path).ok()?;
        let product = read_and_touch(file, &path).ok().and_then(|entry| decode(key, entry));
        if product.is_none() {
            self.damaged.fetch_add(1, Relaxed);
        }
        product
    }

    /// A result that cannot be stored costs only time, so it is reported once, by `finish`.
    pub fn store(&self, key: &Key, product: &Product) {
        let (path, entry) = (self.path_of(key), encode(key, product));
        let write = || AtomicFile::fresh(&path)?.commit_with(&entry);
        let written = write().or_else(|_| self.make_way(&path).and_then(|()| write()));
        if let Err(cause) = written {
            self.first_write_error.get_or_init(|| Failure::at(&path, cause));
        } else if self.bytes_since_trim.fetch_add(entry.len() as u64, Relaxed) > self.limit() / 4 {
            self.trim();
        }
    }

    /// Makes an entry's folder, removing whatever damage has put in the way.
    fn make_way(&self, entry: &Path) -> io::Result<()> {
        let _alone = self.making_way.lock();
        for file in [&self.store, folder_of(entry)].into_iter().filter(|path| path.is_file()) {
            fs::remove_file(file).ok();
        }
        fs::remove_dir_all(entry).ok();
        fs::create_dir_all(folder_of(entry))
    }

    /// Enforces the size limit, and returns what the user should hear about.
    pub fn finish(&self) -> Vec<String> {
        if self.bytes_since_trim.load(Relaxed) > 0 || self.limit.is_some() {
            self.trim();
        }
        let damaged = Some(self.damaged.load(Relaxed)).filter(|&count| count > 0).map(|count| {
            format!("{}: damaged cache entries were recomputed: {count}", self.store.display())
        });
        let unwritten = self.first_write_error.get();
        let unwritten = unwritten.map(|failure| format!("not all results were cached: {failure}"));
        damaged.into_iter().chain(unwritten).collect()
    }

    /// Removes the least recently used entries that do not fit, and what killed runs left.
    fn trim(&self) {
        self.bytes_since_trim.store(0, Relaxed);
        for folder in fs::read_dir(&self.store).into_iter().flatten().flatten() {
            remove_abandoned(&folder.path());
        }
        let mut entries: Vec<_> = self.entries().collect();
        entries.stable_sort_by_key(|entry| entry.last_use);
        let mut total = 0;
        for entry in entries.iter().rev() {
            total += entry.size;
            if total > self.limit() {
                fs::remove_file(&entry.path).ok();
            }
        }
    }

    /// Entries that vanish meanwhile were removed by another process, and are left out.
    pub fn entries(&self) -> impl Iterator<Item = Entry> {
        WalkDir::new(&self.store).into_iter().filter_map(|found| {
            let found = found.ok().filter(|found| !is_temporary(found.file_name()))?;
            let file = found.metadata().ok().filter(|file| file.is_file())?;
            Some(Entry {
                last_use: file.modified().ok()?,
                size: file.len(),
                path: found.into_path(),
            })
        })
    }

    pub fn clear(&self) -> Result<(), Failure> {
        match fs::remove_dir_all(&self.store) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(()),
            removed => removed.at(&self.store),
        }
    }
}

fn read_and_touch(mut file: File, path: &Path) -> io::Result<Vec<u8>> {
    let metadata = file.metadata()?;
    if metadata.modified()?.elapsed().is_ok_and(|age| age > USE_PRECISION) {
        // Windows sets a time only through a handle that may write. A cache that is only readable
        // still serves.
        let touch = |file: &File| file.set_modified(SystemTime::now());
        touch(&file).or_else(|_| touch(&File::options().write(true).open(path)?)).ok();
    }
    let mut entry = vec![0; metadata.len().min(MAX_ENTRY_BYTES) as usize];
    file.read_exact(&mut entry)?;
    Ok(entry)
}

fn encode(key: &Key, product: &Product) -> Vec<u8> {
    let warnings = serde_json::to_vec(&product.warnings).expect("strings always serialize");
    let length = (product.bytes.len() as u32).to_le_bytes();
    let checked = [&product.bytes[..], &warnings, &length, key.as_bytes(), MAGIC];
    let mut checksum = crc32fast::Hasher::new();
    checked.iter().for_each(|part| checksum.update(part));
    [&checked[..], &[&checksum.finalize().to_le_bytes()]].concat().concat()
}

/// The module comes first in an entry, so that it is left in the buffer that it was read into.
fn decode(key: &Key, mut entry: Vec<u8>) -> Option<Product> {
    let (checked, checksum) = entry.split_last_chunk()?;
    if crc32fast::hash(checked) != u32::from_le_bytes(*checksum) {
        return None;
    }
    let (body, length) =
        checked.strip_suffix(MAGIC)?.strip_suffix(key.as_bytes())?.split_last_chunk()?;
    let length = u32::from_le_bytes(*length) as usize;
    let warnings = serde_json::from_slice(body.get(length..)?).ok()?;
    entry.truncate(length);
    Some(Product { bytes: entry, warnings })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn product() -> Product {
        Product { bytes: (0..200).collect(), warnings: vec!["two\nlines".into()] }
    }

    #[test]
    fn no_cut_flipped_or_misplaced_entry_is_served() {
        let key = blake3::hash(b"key");
        let entry = encode(&key, &product());
        assert_eq!(decode(&key, entry.clone()), Some(product()));
        assert_eq!(decode(&blake3::hash(b"other"), entry.clone()), None);
        for at in 0..entry.len() {
            assert_eq!(decode(&key, entry[..at].to_vec()), None);
            let mut flipped = entry.clone();
            flipped[at] ^= 1 << (at % 8);
            assert_eq!(decode(&key, flipped), None);
        }
    }

    #[test]
    fn the_least_recently_used_entry_goes_first() {
        let folder = tempfile::tempdir().unwrap();
        let keys = [b"a", b"b", b"c"].map(|name| blake3::hash(name));
        let large = Cache::new(folder.path(), None).unwrap();
        for (key, days) in keys.iter().zip([3, 2, 1]) {
            large.store(key, &product());
            let file = File::options().write(true).open(large.path_of(key)).unwrap();
            file.set_modified(SystemTime::now() - 24 * days * USE_PRECISION).unwrap();
        }

        let two_entries = 2 * encode(&keys[0], &product()).len() as u64;
        let tight = Cache::new(folder.path(), Some(two_entries)).unwrap();
        tight.load(&keys[0]).unwrap();
        tight.finish();

        assert_eq!(keys.map(|key| tight.load(&key).is_some()), [true, false, true]);
    }
}

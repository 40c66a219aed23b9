//! Finding the inputs of a run, and telling what each is.
//!
//! A file named `.spv` is taken at its word, which spares opening it twice. Any other is known by
//! its first bytes.

use std::error::Error;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf, absolute, is_separator};

use file_id::get_file_id;
use globset::{GlobBuilder, GlobSet};
use walkdir::{DirEntry, WalkDir};

use super::atomic::{is_temporary, read_sized};
use super::failure::{At, Failure};
use super::identity::real_path;
use super::io::{SizeLimit, assemble_for};
use super::paths::{has_suffix, refuse_reserved, strip_prefix};
use crate::TargetEnv;
use crate::binary::{bytes_from_words, has_magic};

/// How a Fossilize archive starts.
pub const ARCHIVE_MAGIC: &[u8] = b"\x81FOSSILIZEDB";

pub struct Input {
    pub path: PathBuf,
    /// Its place under the output folder, and its name in reports.
    pub name: PathBuf,
    pub size: u64,
    pub kind: Kind,
}

impl Input {
    /// The bytes of the module, assembled for `target` if it is text.
    pub fn read(&self, target: Option<TargetEnv>) -> Result<Vec<u8>, Box<dyn Error>> {
        let is_text = self.kind == Kind::Assembly;
        (if is_text { SizeLimit::TEXT } else { SizeLimit::MODULE }).check(self.size)?;
        let bytes = read_sized(&self.path, self.size)?;
        Ok(if is_text { bytes_from_words(&assemble_for(&bytes, target)?) } else { bytes })
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum Kind {
    /// A module, or a file that ought to be one.
    Module,
    Assembly,
    Archive,
    /// Something else that a folder holds, or a file that the globs leave out.
    Skipped,
    Unreadable(String),
}

/// Include and exclude globs. Each may match a path or just its last part.
#[derive(Default)]
pub struct Filter {
    include: GlobSet,
    exclude: GlobSet,
}

impl Filter {
    pub fn new(include: &[String], exclude: &[String]) -> Result<Self, Failure> {
        let parse = |glob: &String| {
            GlobBuilder::new(glob.trim_end_matches(is_separator))
                .case_insensitive(cfg!(windows))
                .build()
        };
        let compile = |globs: &[String]| {
            let globs = globs.iter().map(parse);
            globs.collect::<Result<Vec<_>, _>>().and_then(GlobSet::new).map_err(Failure::new)
        };
        Ok(Self { include: compile(include)?, exclude: compile(exclude)? })
    }

    /// A glob that matches a folder applies to all that is in it.
    pub fn admits(&self, path: &Path) -> bool {
        let matches = |globs: &GlobSet| {
            path.ancestors().filter(|path| !path.as_os_str().is_empty()).any(|path| {
                globs.is_match(path) || path.file_name().is_some_and(|name| globs.is_match(name))
            })
        };
        (self.include.is_empty() || matches(&self.include))
            && (self.exclude.is_empty() || !matches(&self.exclude))
    }
}

#[derive(Default)]
pub struct Search<'a> {
    pub filter: Filter,
    /// The folder that names are relative to, in place of each input's own.
    pub base: Option<&'a Path>,
    /// Folders that the run writes, and so must not find inside its inputs.
    pub written: Vec<&'a Path>,
}

impl Search<'_> {
    pub fn find(&self, roots: &[PathBuf]) -> Result<Vec<Input>, Failure> {
        let mut inputs = Vec::new();
        for root in roots {
            let based = self.base.map(|base| relative_to(base, root)).transpose()?;
            match fs::metadata(root) {
                Ok(folder) if folder.is_dir() => {
                    inputs.extend(self.walk(root, &based.unwrap_or_default()));
                }
                metadata => inputs.push(self.named_file(root, based, metadata)),
            }
        }
        Ok(inputs)
    }

    /// The name that a search of `roots` would give a folder, if it lies inside one of them.
    pub fn name_of(&self, folder: &Path, roots: &[PathBuf]) -> Option<PathBuf> {
        let folder = real_path(folder)?;
        roots.iter().filter(|root| root.is_dir()).find_map(|root| {
            let below = strip_prefix(&folder, &real_path(root)?)?;
            let based = self.base.and_then(|base| relative_to(base, root).ok());
            (!below.as_os_str().is_empty()).then(|| based.unwrap_or_default().join(below))
        })
    }

    fn named_file(
        &self,
        path: &Path,
        based: Option<PathBuf>,
        metadata: io::Result<fs::Metadata>,
    ) -> Input {
        let admitted = self.filter.admits(based.as_deref().unwrap_or(path));
        let mut name = based.unwrap_or_else(|| path.file_name().unwrap_or_default().into());
        let kind = match &metadata {
            _ if !admitted => Kind::Skipped,
            Err(cause) => Kind::Unreadable(cause.to_string()),
            Ok(file) if !file.is_file() => Kind::Unreadable("it is not a regular file".into()),
            Ok(_) => match kind_of(path) {
                Kind::Skipped if has_suffix(path, "spvasm") => {
                    name.set_extension("spv");
                    Kind::Assembly
                }
                Kind::Skipped => Kind::Module,
                kind => kind,
            },
        };
        Input { path: path.into(), name, size: metadata.map_or(0, |file| file.len()), kind }
    }

    fn walk(&self, root: &Path, prefix: &Path) -> impl Iterator<Item = Input> {
        let walk = WalkDir::new(root).follow_links(true).into_iter();
        walk.filter_entry(|entry| !self.is_ours(entry)).filter_map(move |entry| {
            let (path, found) = match entry {
                Ok(entry) if entry.file_type().is_dir() => return None,
                Ok(entry) => {
                    let size = entry.metadata().map(|file| file.is_file().then(|| file.len()));
                    (entry.into_path(), size)
                }
                Err(error) => (error.path().unwrap_or(root).to_owned(), Err(error)),
            };
            let name = prefix.join(path.strip_prefix(root).unwrap_or(&path));
            let (size, kind) = match found {
                _ if !self.filter.admits(&name) => (0, Kind::Skipped),
                Ok(Some(size)) => (size, kind_of(&path)),
                Ok(None) => (0, Kind::Skipped),
                Err(error) => (0, kind_of_unreachable(&path, error)),
            };
            Some(Input { path, name, size, kind })
        })
    }

    fn is_ours(&self, entry: &DirEntry) -> bool {
        if entry.depth() == 0 || !entry.file_type().is_dir() {
            return entry.depth() > 0 && is_temporary(entry.file_name());
        }
        // Identified anew each time, since another shard may have made the folder meanwhile.
        let mut written = self.written.iter().filter_map(|folder| get_file_id(folder).ok());
        written.any(|folder| get_file_id(entry.path()).is_ok_and(|found| found == folder))
    }
}

/// Whether a module, assembly or an archive is at this path.
pub fn is_shader_file(path: &Path) -> bool {
    path.is_file()
        && (has_suffix(path, "spvasm") || matches!(kind_of(path), Kind::Module | Kind::Archive))
}

fn kind_of(path: &Path) -> Kind {
    if let Err(cause) = refuse_reserved(path) {
        return Kind::Unreadable(cause.to_string());
    }
    if has_suffix(path, "spv") {
        return Kind::Module;
    }
    let mut start = Vec::new();
    match File::open(path).and_then(|file| file.take(16).read_to_end(&mut start)) {
        Err(cause) => Kind::Unreadable(cause.to_string()),
        Ok(_) if has_magic(&start) => Kind::Module,
        Ok(_) if start.starts_with(ARCHIVE_MAGIC) || has_suffix(path, "foz") => Kind::Archive,
        Ok(_) => Kind::Skipped,
    }
}

/// A link to an enclosing folder hides nothing, nor does a dangling one with an idle name.
fn kind_of_unreachable(path: &Path, error: walkdir::Error) -> Kind {
    let is_promising = has_suffix(path, "spv") || has_suffix(path, "foz");
    match error.into_io_error() {
        Some(cause) if is_promising || cause.kind() != io::ErrorKind::NotFound => {
            Kind::Unreadable(cause.to_string())
        }
        _ => Kind::Skipped,
    }
}

fn relative_to(base: &Path, path: &Path) -> Result<PathBuf, Failure> {
    match strip_prefix(&absolute(path).at(path)?, &absolute(base).at(base)?) {
        Some(name) if !name.components().any(|part| part == Component::ParentDir) => {
            Ok(name.into())
        }
        _ => Err(Failure::at(path, format_args!("it is not inside --base {}", base.display()))),
    }
}

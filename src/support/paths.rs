//! What the spelling of a path says.

use std::path::{Path, absolute};

/// The longest chain of symbolic links that is followed. Linux gives up after as many.
pub const MAX_LINKS: usize = 40;

/// Whether a file is named `*.suffix`, in any letter case.
pub fn has_suffix(path: &Path, suffix: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(suffix))
}

pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether the path is `-`, which stands for a standard stream.
pub fn is_stream(path: &Path) -> bool {
    path.as_os_str() == "-"
}

/// Whether two paths are equal without following a link or a `..`.
pub fn is_same_path(one: &Path, other: &Path) -> bool {
    matches!((absolute(one), absolute(other)), (Ok(one), Ok(other)) if one == other)
}

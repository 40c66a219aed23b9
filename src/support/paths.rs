//! What the spelling of a path says.

use std::io;
use std::path::{Component, MAIN_SEPARATOR, Path, Prefix, absolute};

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
    let (Ok(one), Ok(other)) = (absolute(one), absolute(other)) else { return false };
    strip_prefix(&one, &other).is_some_and(|rest| rest.as_os_str().is_empty())
}

/// As [`Path::strip_prefix`], but on Windows in any letter case.
pub fn strip_prefix<'a>(path: &'a Path, base: &Path) -> Option<&'a Path> {
    let lower = |part: Component| part.as_os_str().to_string_lossy().to_lowercase();
    let is_same = |a: Component, b: Component| a == b || (cfg!(windows) && lower(a) == lower(b));
    let mut rest = path.components();
    let is_below = base.components().all(|part| rest.next().is_some_and(|it| is_same(it, part)));
    is_below.then_some(rest.as_path())
}

/// A path as stored files give it, which is the same on every platform.
pub fn with_slashes(path: &Path) -> String {
    path.to_string_lossy().replace(MAIN_SEPARATOR, "/")
}

/// Whether Windows takes the path for a device or a pipe. Before Windows 11, that goes for a name
/// such as `aux.spv` too.
pub fn is_windows_device(path: &Path) -> bool {
    // `\\.\C:\a` is a file like any other.
    let names_device = |path: &Path| {
        let Some(Component::Prefix(prefix)) = path.components().next() else { return false };
        matches!(prefix.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
    };
    cfg!(windows) && absolute(path).is_ok_and(|path| names_device(&path))
}

/// Refuses what looks like the name of a file, and leads to a device.
pub fn refuse_reserved(path: &Path) -> io::Result<()> {
    if is_windows_device(path) && path.extension().is_some() && !path.starts_with(r"\\.\pipe") {
        return Err(io::Error::other("Windows reserves this name for a device"));
    }
    Ok(())
}

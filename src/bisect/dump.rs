//! `--dump-passes`: the module after each pass that changes it.

use std::fs;
use std::path::{Path, PathBuf};

use crate::passes::PassId;
use crate::support::atomic::create_folder;
use crate::support::{At, Failure, io, overwrite};
use crate::{Optimizer, binary};

const FIRST: &str = "input";

/// Writes `000-input.spv`, `001-PASS.spv` and so on, in place of an earlier dump. If a pass fails,
/// the dump ends before it, and the run that follows reports the fault.
pub fn dump_passes(
    optimizer: &Optimizer,
    input: &Path,
    words: &[u32],
    folder: &Path,
) -> Result<(), Failure> {
    let words = binary::native_order(words);
    optimizer.stopping_after(0).run(&words).at(io::input_name(input))?;
    create_folder(folder)?;
    let entries = fs::read_dir(folder).at(folder)?.flatten().map(|entry| entry.path());
    let stale: Vec<PathBuf> = entries.filter(|path| is_dump(path).is_some()).collect();
    overwrite::check([input], stale.iter().map(PathBuf::as_path))?;
    stale.iter().try_for_each(|path| fs::remove_file(path).at(path))?;

    let (mut number, mut written) = (0, Ok(()));
    let mut write = |name: &str, module: &[u32]| {
        if written.is_ok() {
            written = io::write_module(&folder.join(format!("{number:03}-{name}.spv")), module);
            number += 1;
        }
    };
    write(FIRST, &words);
    optimizer.watch_passes(&words, &mut write).ok();
    written
}

fn is_dump(path: &Path) -> Option<()> {
    let (number, name) = path.file_name()?.to_str()?.strip_suffix(".spv")?.split_once('-')?;
    let is_number = number.len() >= 3 && number.bytes().all(|digit| digit.is_ascii_digit());
    let is_ours = name == FIRST || PassId::ALL.iter().any(|pass| pass.name() == name);
    (is_number && is_ours).then_some(())
}

//! The check that every command makes before it writes: no input and no result will be lost.

use std::path::{Path, PathBuf};

use super::failure::Failure;
use super::identity::Identifier;
use super::paths::{is_same_path, is_stream};
use crate::sort::Sort;

#[derive(Debug, thiserror::Error)]
pub enum Clash {
    #[error("{}: the output {} would overwrite this input", input.display(), output.display())]
    Input { input: PathBuf, output: PathBuf },
    #[error("{}: the output {} would be written there too", .0.display(), .1.display())]
    Outputs(PathBuf, PathBuf),
}

impl From<Clash> for Failure {
    fn from(clash: Clash) -> Self {
        Self::new(clash)
    }
}

/// Refuses outputs that lead to an input, or to one another.
pub fn check<'a>(
    inputs: impl IntoIterator<Item = &'a Path>,
    outputs: impl IntoIterator<Item = &'a Path>,
) -> Result<(), Clash> {
    let mut identifier = Identifier::default();
    let mut identify = |path| Some((identifier.identify(path)?, path)).filter(|_| !is_stream(path));
    let mut outputs: Vec<_> = outputs.into_iter().filter_map(&mut identify).collect();
    outputs.stable_sort();
    if let Some(pair) = outputs.windows(2).find(|pair| pair[0].0.contains(&pair[1].0)) {
        return Err(Clash::Outputs(pair[0].1.into(), pair[1].1.into()));
    }

    outputs.retain(|(identity, _)| identity.exists());
    if !outputs.is_empty() {
        for (identity, input) in inputs.into_iter().filter_map(identify) {
            if let Ok(found) = outputs.binary_search_by(|(output, _)| output.cmp(&identity)) {
                return Err(Clash::Input { input: input.into(), output: outputs[found].1.into() });
            }
        }
    }
    Ok(())
}

/// For an output file that the user named. Naming the input asks for it to be replaced, but naming
/// a link that happens to lead there does not.
pub fn check_named(input: &Path, output: &Path) -> Result<(), Clash> {
    if output.is_symlink() && !is_same_path(input, output) {
        check([input], [output])?;
    }
    Ok(())
}

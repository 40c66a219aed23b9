//! An output folder that lies inside an input folder.
//!
//! It is not searched, so that a second run does not read the results of the first. But then an
//! original in it would look like an earlier result, and be replaced. So such a folder holds a list
//! of what was written there. docs/formats.md has its form.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::engine::{Engine, Engines};
use crate::support::atomic::write_if_different;
use crate::support::inputs::{Filter, Input, Search, is_shader_file};
use crate::support::io::read_text;
use crate::support::paths::with_slashes;
use crate::support::{At, Failure, Stamp};

const FILE_NAME: &str = ".spvopt-outputs.json";
const STAMP: Stamp = Stamp::new("spvopt-outputs", 1);

pub struct NestedOutput<'a> {
    folder: &'a Path,
    /// The name that the folder would have among the inputs.
    name: PathBuf,
    filter: &'a Filter,
    engine: &'a Engine,
}

/// The list that is to be saved before any output is written.
pub struct Claim {
    path: PathBuf,
    list: List,
}

#[derive(Serialize, Deserialize)]
struct List {
    #[serde(flatten)]
    stamp: Stamp,
    names: BTreeSet<String>,
}

impl<'a> NestedOutput<'a> {
    /// `None` if `folder` is inside none of the `roots`.
    pub fn find(
        folder: &'a Path,
        search: &'a Search,
        roots: &[PathBuf],
        engines: &'a Engines,
    ) -> Option<Self> {
        let name = search.name_of(folder, roots)?;
        Some(Self { folder, name, filter: &search.filter, engine: &engines.for_files })
    }

    /// Refuses to replace a shader that no run has written, unless the globs leave it out.
    pub fn claim(&self, inputs: &[&Input]) -> Result<Claim, Failure> {
        // Another shard saves the list before its outputs, so the list is read after they are seen.
        let mut at_risk = inputs.to_vec();
        at_risk.retain(|input| is_shader_file(&self.folder.join(&input.name)));
        at_risk.retain(|input| self.filter.admits(&self.name.join(&input.name)));
        let path = self.folder.join(FILE_NAME);
        let mut list = List::read(&path)?;
        at_risk.retain(|input| !list.names.contains(&with_slashes(&input.name)));

        if let Some(input) = at_risk.iter().find(|input| !self.has_result_of(input)) {
            let cause = format!(
                "an output would overwrite this input; choose another output folder, or give \
                 --exclude {:?} if it holds only earlier results",
                with_slashes(&self.name)
            );
            return Err(Failure::at(&self.folder.join(&input.name), cause));
        }
        list.names.extend(inputs.iter().map(|input| with_slashes(&input.name)));
        Ok(Claim { path, list })
    }

    /// Whether the output is right already, as in a folder of results that has no list.
    fn has_result_of(&self, input: &Input) -> bool {
        let output = fs::read(self.folder.join(&input.name));
        let (Ok(module), Ok(output)) = (input.read(None), output) else { return false };
        match self.engine.answer(&module, None, None).0 {
            Ok(product) => product.bytes == output,
            Err(_) => module == output,
        }
    }
}

impl Claim {
    pub fn save(&self) -> Result<(), Failure> {
        let json = serde_json::to_vec_pretty(&self.list).expect("strings always serialize");
        write_if_different(&self.path, &json).at(&self.path)
    }
}

impl List {
    fn read(path: &Path) -> Result<Self, Failure> {
        if !path.exists() {
            return Ok(Self { stamp: STAMP, names: BTreeSet::new() });
        }
        STAMP.parse(&read_text(path)?, "a list of spvopt's outputs").at(path)
    }
}

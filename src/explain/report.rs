//! An explanation as data. The JSON form is described in docs/formats.md and is versioned: a field
//! may be added, but changing or removing one needs a new version in [`STAMP`].

use serde::Serialize;

use super::figures::Figures;
use super::listing::Listing;
use super::remarks::{Remark, remarks};
use super::resources::{Resource, removed};
use crate::binary::native_order;
use crate::support::{BUILD, Stamp};
use crate::{Error, Optimized, Optimizer};

const STAMP: Stamp = Stamp::new("spvopt-explain", 1);

#[derive(Serialize)]
pub struct Report {
    #[serde(flatten)]
    stamp: Stamp,
    spvopt: &'static str,
    pub(super) input: String,
    pub(super) flags: Vec<String>,
    pub(super) warnings: Vec<String>,
    pub(super) before: Figures,
    pub(super) after: Figures,
    pub(super) removed: Vec<Resource>,
    pub(super) remarks: Vec<Remark>,
    /// Before and after.
    #[serde(skip)]
    pub(super) listings: [Listing; 2],
}

impl Report {
    /// `optimized` is what `optimizer`, made of `flags`, gave for the `words` of `input`.
    pub fn new(
        input: String,
        flags: Vec<String>,
        optimizer: &Optimizer,
        words: &[u32],
        optimized: &Optimized,
    ) -> Result<Self, Error> {
        let listings = [words, &optimized.words].map(|it| Listing::of(native_order(it).into()));
        let before = Figures::of(&listings[0], optimizer)?;
        let after = Figures::of(&listings[1], optimizer)?;
        Ok(Self {
            stamp: STAMP,
            spvopt: BUILD,
            input,
            flags,
            warnings: optimized.warnings.iter().map(ToString::to_string).collect(),
            removed: removed(&before.resources, &after.resources),
            remarks: remarks(&listings[1], optimizer)?,
            before,
            after,
            listings,
        })
    }
}

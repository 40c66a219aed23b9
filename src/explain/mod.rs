//! Describing a shader before and after it is optimized.
//!
//! Nothing is recorded while the optimizer runs. The [`figures`] are counted on its input and its
//! output, and the [`remarks`] come from asking the passes' own predicates about the output. The
//! [`report`] is the data; [`sections`] words it once, for both the text and the [`page`].

mod accesses;
mod figures;
mod listing;
mod mix;
mod page;
mod pressure;
mod remarks;
mod report;
mod resources;
mod sections;
mod source;
mod wording;

pub use report::Report;
pub use sections::text;

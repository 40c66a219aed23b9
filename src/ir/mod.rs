//! The intermediate representation.
//!
//! An instruction is an entity: the index of a row, which holds what walks read and the key to the
//! rest in a generational arena. Indices are never reused, so a reference to a deleted instruction
//! finds a dead key and reads as `OpNop`. Each function has its own arena, and the globals have one.
//!
//! All mutation goes through methods that count revisions. "Changed", and whether a cached analysis
//! still holds, are read off those counts.

mod arena;
mod decorations;
mod draft;
mod edit;
mod editor;
mod function;
mod globals;
mod inst;
mod intern;
mod module;
mod names;
mod operands;
mod order;
mod refs;
mod renaming;
mod renumber;
mod scan;
mod view;

pub use decorations::{Decoration, DecorationSets, Decorations, Membership, Traits};
pub use draft::{Brief, Draft, Head, Location, Origin};
pub use edit::Gap;
pub use editor::{Editor, FunctionView};
pub use function::{Cursor, Function, Merge};
pub use globals::{Globals, Section};
pub use inst::Inst;
pub use intern::Intern;
pub use module::Module;
pub use names::{NameTarget, Names};
pub use operands::Few;
pub use order::Edges;
pub use refs::{Block, Global, Local, Ref, Table, Type};
pub use renaming::{OperandTable, Renaming};
pub use renumber::NewId;
pub use view::View;

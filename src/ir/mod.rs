//! The intermediate representation.
//!
//! An instruction is an entity: the index of a row, which holds what walks read and the key to the
//! rest in a generational arena. No index is reused while a pass runs, so a reference to a deleted
//! instruction finds a dead key. Each function has its own arena, and the globals have one.
//!
//! A pass meets an instruction in three forms. It reads one as an [`Inst`], or only its [`Head`]
//! where that is enough, and describes a new one as a [`Draft`].
//!
//! All mutation goes through methods that count revisions. "Changed", and whether a cached analysis
//! still holds, are read off those counts.

mod aliases;
mod arena;
mod compaction;
mod decorations;
mod draft;
mod edit;
mod editor;
mod function;
mod globals;
mod home;
mod inst;
mod intern;
mod module;
mod names;
mod operands;
mod order;
pub mod packed;
mod print;
mod refs;
mod renaming;
mod renumber;
mod scan;
mod stamp;
mod view;

pub use aliases::Checks;
pub use decorations::{Decoration, DecorationSets, Decorations, Membership, Traits};
pub use draft::{Draft, Head, Location, Origin};
pub use edit::Gap;
pub use editor::{Editor, FunctionView, NewGlobals};
pub use function::{Cursor, Function, Merge};
pub use globals::{Globals, Section};
pub use inst::Inst;
pub use intern::Intern;
pub use module::Module;
pub use names::{NameTarget, Names};
pub use order::Edges;
pub use refs::{Block, Global, Local, Ref, Table, Type};
pub use renaming::{OperandTable, Renaming};
pub use renumber::NewId;
pub use scan::Resolved;
pub use stamp::Stamp;
pub use view::View;

/// Whether the shortcuts for common instructions are taken, in reading, copying, simplifying and
/// writing. Tests switch them off, and must get the same words.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum FastPaths {
    #[default]
    On,
    Off,
}

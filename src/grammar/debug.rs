//! Instruction numbers that the three debug information sets share.

pub const INFO_NONE: u32 = 0;
pub const COMPILATION_UNIT: u32 = 1;
pub const TYPE_FUNCTION: u32 = 8;
pub const TYPE_COMPOSITE: u32 = 10;
pub const GLOBAL_VARIABLE: u32 = 18;
pub const FUNCTION_DECLARATION: u32 = 19;
pub const FUNCTION: u32 = 20;
pub const LEXICAL_BLOCK: u32 = 21;
pub const LEXICAL_BLOCK_DISCRIMINATOR: u32 = 22;
pub const SCOPE: u32 = 23;
pub const NO_SCOPE: u32 = 24;
pub const INLINED_AT: u32 = 25;
pub const DECLARE: u32 = 28;
pub const VALUE: u32 = 29;
pub const MACRO_DEF: u32 = 32;
pub const MACRO_UNDEF: u32 = 33;
pub const IMPORTED_ENTITY: u32 = 34;
pub const SOURCE: u32 = 35;
pub const FUNCTION_DEFINITION: u32 = 101;
pub const SOURCE_CONTINUED: u32 = 102;
pub const LINE: u32 = 103;
pub const NO_LINE: u32 = 104;
pub const BUILD_IDENTIFIER: u32 = 105;
pub const STORAGE_PATH: u32 = 106;
pub const ENTRY_POINT: u32 = 107;

//! SPIR-V's universal limits, which the validator checks and no pass may exceed.

/// The words of one instruction.
pub const MAX_INSTRUCTION_WORDS: usize = 65_535;
/// The operands of an instruction that has a type and a result.
pub const MAX_OPERANDS: usize = MAX_INSTRUCTION_WORDS - 3;
/// The predecessors of a block that has a phi.
pub const MAX_PHI_ENTRIES: usize = MAX_OPERANDS / 2;
pub const MAX_ID_BOUND: u32 = 4_194_303;
/// The constructs around a block.
pub const MAX_NESTING: usize = 1023;
pub const MAX_GLOBAL_VARIABLES: usize = 65_535;
/// The variables of one function.
pub const MAX_LOCAL_VARIABLES: usize = 524_287;
pub const MAX_PARAMETERS: usize = 255;
/// The indexes of an access chain, an extract or an insert.
pub const MAX_INDEXES: usize = 255;
pub const MAX_SWITCH_CASES: usize = 16_383;
/// The members of a struct.
pub const MAX_MEMBERS: usize = 16_383;
pub const MAX_STRUCT_DEPTH: u8 = 255;

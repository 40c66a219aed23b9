//! A module's instructions, with an index of what the decoder looks up out of order.

use std::fmt;
use std::ops::Range;

use crate::binary::{Header, RawInst, ReadError, instructions};
use crate::grammar::spirv::{Decoration, ExecutionMode, ExecutionModel};
use crate::grammar::{ExtSet, Op, decode_string};
use crate::hash::{HashMap, HashSet};

/// A decorated id, and the member if it is a struct's.
type Target = (u32, Option<u32>);

/// A group with more decorations than this repeats itself.
const MAX_GROUP_SIZE: usize = 64;

pub struct EntryPoint<'w> {
    pub model: Option<ExecutionModel>,
    pub function: u32,
    pub name: String,
    pub interface: &'w [u32],
}

impl EntryPoint<'_> {
    pub fn is_kernel(&self) -> bool {
        self.model == Some(ExecutionModel::Kernel)
    }

    pub fn has_workgroup(&self) -> bool {
        use ExecutionModel::*;
        matches!(self.model, Some(Kernel | GLCompute | TaskEXT | TaskNV | MeshEXT | MeshNV))
    }
}

impl fmt::Display for EntryPoint<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "entry point `{}`", self.name.escape_debug())?;
        self.model.map_or(Ok(()), |model| write!(f, " ({model:?})"))
    }
}

#[derive(Default)]
pub struct Source<'w> {
    insts: Vec<RawInst<'w>>,
    /// How many instructions precede the first function.
    globals: usize,
    functions: HashMap<u32, Range<usize>>,
    /// The first parameter of each decoration, or zero.
    decorations: HashMap<(Target, u32), u32>,
    decoration_kinds: HashSet<u32>,
    modes: Vec<&'w [u32]>,
    pub entry_points: Vec<EntryPoint<'w>>,
    pub sets: HashMap<u32, ExtSet>,
    pub strings: HashMap<u32, &'w [u32]>,
}

impl<'w> Source<'w> {
    pub fn read(words: &'w [u32]) -> Result<Self, ReadError> {
        Header::read(words)?;
        let insts: Vec<_> = instructions(words).collect::<Result<_, _>>()?;
        let globals = insts.iter().position(|inst| inst.op == Op::Function).unwrap_or(insts.len());
        let mut source = Self { globals, ..Self::default() };
        let mut function_start = globals;
        for (index, inst) in insts.iter().enumerate() {
            match (inst.op, inst.inputs) {
                (Op::Function, _) => function_start = index,
                (Op::FunctionEnd, _) if index > function_start => {
                    source
                        .functions
                        .insert(insts[function_start].result, function_start + 1..index);
                    function_start = insts.len();
                }
                (Op::EntryPoint, &[model, function, ref rest @ ..]) => {
                    let name = decode_string(rest);
                    source.entry_points.push(EntryPoint {
                        model: ExecutionModel::from_u32(model),
                        function,
                        interface: rest.get(name.len() / 4 + 1..).unwrap_or_default(),
                        name: String::from_utf8_lossy(&name).into_owned(),
                    });
                }
                (Op::ExecutionMode | Op::ExecutionModeId, mode) => source.modes.push(mode),
                (Op::ExtInstImport, name) => {
                    source.sets.insert(inst.result, ExtSet::from_name(&decode_string(name)));
                }
                (Op::String, text) => drop(source.strings.insert(inst.result, text)),
                _ => {}
            }
        }
        source.index_decorations(&insts[..globals]);
        Ok(Self { insts, ..source })
    }

    fn index_decorations(&mut self, globals: &[RawInst]) {
        let groups = globals.iter().filter(|inst| inst.op == Op::DecorationGroup);
        let mut groups: HashMap<u32, Vec<&[u32]>> =
            groups.map(|inst| (inst.result, Vec::new())).collect();
        for inst in globals {
            match (inst.op, inst.inputs) {
                (Op::Decorate | Op::DecorateId, [id, decoration @ ..]) => {
                    match groups.get_mut(id) {
                        Some(group) if group.len() < MAX_GROUP_SIZE => group.push(decoration),
                        _ => self.decorate((*id, None), decoration),
                    }
                }
                (Op::MemberDecorate, [id, member, decoration @ ..]) => {
                    self.decorate((*id, Some(*member)), decoration);
                }
                (Op::GroupDecorate | Op::GroupMemberDecorate, [group, targets @ ..]) => {
                    let words_each = if inst.op == Op::GroupDecorate { 1 } else { 2 };
                    for target in targets.chunks(words_each) {
                        for decoration in groups.get(group).into_iter().flatten() {
                            self.decorate((target[0], target.get(1).copied()), decoration);
                        }
                    }
                }
                _ => {}
            }
        }
    }

    fn decorate(&mut self, target: Target, decoration: &[u32]) {
        if let [kind, parameters @ ..] = decoration {
            self.decoration_kinds.insert(*kind);
            self.decorations.insert((target, *kind), parameters.first().copied().unwrap_or(0));
        }
    }

    pub fn len(&self) -> usize {
        self.insts.len()
    }

    pub fn globals(&self) -> &[RawInst<'w>] {
        &self.insts[..self.globals]
    }

    /// The instructions between `OpFunction` and `OpFunctionEnd`.
    pub fn function(&self, id: u32) -> Option<&[RawInst<'w>]> {
        self.functions.get(&id).map(|range| &self.insts[range.clone()])
    }

    pub fn decoration(&self, id: u32, kind: Decoration) -> Option<u32> {
        self.decorations.get(&((id, None), kind as u32)).copied()
    }

    /// Whether anything in the module has the decoration.
    pub fn uses(&self, kind: Decoration) -> bool {
        self.decoration_kinds.contains(&(kind as u32))
    }

    pub fn member_decoration(&self, id: u32, member: usize, kind: Decoration) -> Option<u32> {
        self.decorations.get(&((id, Some(member as u32)), kind as u32)).copied()
    }

    /// The parameters of each declaration of a mode.
    pub fn modes(&self, function: u32, mode: ExecutionMode) -> impl Iterator<Item = &'w [u32]> {
        self.modes.iter().filter_map(move |words| words.strip_prefix(&[function, mode as u32]))
    }

    /// The `SpecId` and the default of each specialization constant.
    pub fn spec_constants(&self) -> impl Iterator<Item = (u32, u64)> {
        let is_open = |inst: &&RawInst| {
            matches!(inst.op, Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse)
        };
        let constants = self.globals().iter().filter(is_open);
        constants.filter_map(|inst| {
            let default = join(inst.inputs) | u64::from(inst.op == Op::SpecConstantTrue);
            Some((self.decoration(inst.result, Decoration::SpecId)?, default))
        })
    }

    pub fn imports(&self, set: ExtSet) -> bool {
        self.sets.values().any(|&imported| imported == set)
    }
}

/// A literal of one or two words, the low one first.
pub fn join(words: &[u32]) -> u64 {
    words.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

//! All that is not code as parts: capabilities, entry points, names, decorations, types, constants,
//! variables and debug information. This works on words, where each is one instruction.
//!
//! What is kept brings along the declarations that it names. Only a name, a decoration or an
//! interface does not, and goes with its target.

use super::search::Parts;
use crate::binary::HEADER_WORDS;
use crate::grammar::{Class, ExtSet, Op, decode_string};
use crate::hash::{HashMap, HashSet};
use crate::text::with_id_operands;

struct Line {
    op: Op,
    words: Vec<u32>,
    /// The places in `words` of its ids, but for its result.
    ids: Vec<usize>,
}

impl Line {
    /// The id that it only describes.
    fn target(&self) -> Option<u32> {
        use Op::*;
        let describes = matches!(self.op, Name | MemberName | TypeForwardPointer)
            || matches!(self.op, Decorate | DecorateId | DecorateString)
            || matches!(self.op, MemberDecorate | MemberDecorateString);
        describes.then(|| self.words[1])
    }
}

pub struct Declarations {
    header: Vec<u32>,
    lines: Vec<Line>,
    /// The line that defines each id.
    definitions: HashMap<u32, usize>,
    /// The lines that code needs.
    is_fixed: Vec<bool>,
    parts: Vec<usize>,
}

impl Declarations {
    pub fn of(module: &[u32]) -> Self {
        let (mut lines, mut definitions, mut code) = (Vec::new(), HashMap::default(), Vec::new());
        let (mut in_function, mut debug_sets) = (false, HashSet::default());
        for (inst, places) in with_id_operands(module) {
            let start = 1 + usize::from(inst.op.has_type()) + usize::from(inst.op.has_result());
            let operands = places.into_iter().map(|place| start + place);
            let ids = inst.op.has_type().then_some(1).into_iter().chain(operands).collect();
            if inst.op == Op::ExtInstImport
                && ExtSet::from_name(&decode_string(inst.inputs)).is_debug_info()
            {
                debug_sets.insert(inst.result);
            }
            let is_debug = inst.op.class() == Class::Line
                || (inst.op.class() == Class::ExtInst && debug_sets.contains(&inst.inputs[0]));
            in_function |= inst.op == Op::Function;
            code.extend((in_function && !is_debug).then_some(lines.len()));
            in_function &= inst.op != Op::FunctionEnd;
            definitions.insert(inst.result, lines.len());
            let words = module[inst.at..][..start + inst.inputs.len()].to_vec();
            lines.push(Line { op: inst.op, words, ids });
        }
        let header = module[..HEADER_WORDS].to_vec();
        let all = Self { header, lines, definitions, is_fixed: Vec::new(), parts: Vec::new() };
        let mut is_fixed = vec![false; all.lines.len()];
        all.keep(&mut is_fixed, code);
        let parts = (0..is_fixed.len()).filter(|&line| !is_fixed[line]).collect();
        Self { is_fixed, parts, ..all }
    }

    fn keep(&self, stays: &mut [bool], mut pending: Vec<usize>) {
        while let Some(index) = pending.pop() {
            let line = &self.lines[index];
            if !std::mem::replace(&mut stays[index], true) && line.op != Op::EntryPoint {
                pending.extend(
                    line.ids.iter().filter_map(|&at| self.definitions.get(&line.words[at])),
                );
            }
        }
    }

    fn is_defined(&self, stays: &[bool], id: u32) -> bool {
        self.definitions.get(&id).is_some_and(|&line| stays[line])
    }
}

impl Parts for Declarations {
    fn count(&self) -> usize {
        self.parts.len()
    }

    fn build(&self, is_kept: &[bool]) -> Option<Vec<u32>> {
        let kept =
            self.parts.iter().zip(is_kept).filter_map(|(&line, &is_kept)| is_kept.then_some(line));
        let (mut weak, strong): (Vec<_>, _) =
            kept.partition(|&it| self.lines[it].target().is_some());
        let mut stays = self.is_fixed.clone();
        self.keep(&mut stays, strong);
        weak.retain(|&it| self.lines[it].target().is_some_and(|id| self.is_defined(&stays, id)));
        self.keep(&mut stays, weak);

        let mut module = self.header.clone();
        for (line, _) in self.lines.iter().zip(&stays).filter(|&(_, &stays)| stays) {
            let is_unlisted = |at: usize| {
                line.op == Op::EntryPoint
                    && line.ids.binary_search(&at).is_ok()
                    && !self.is_defined(&stays, line.words[at])
            };
            let start = module.len();
            module.extend(
                (0..line.words.len()).filter(|&at| !is_unlisted(at)).map(|at| line.words[at]),
            );
            module[start] = ((module.len() - start) as u32) << 16 | module[start] & 0xffff;
        }
        Some(module)
    }
}

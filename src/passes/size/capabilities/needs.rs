//! Collects what a module's instructions, enumerants and decorations need.

use std::hash::Hash;

use super::prose::Prose;
use crate::grammar::spirv::{AddressingModel, Capability};
use crate::grammar::{Context, Entry, Enumeration, Kind, Op, interleave, walk_operands};
use crate::hash::HashSet;
use crate::ir::{Decorations, Inst, Module, Ref, View};

/// Needs for capabilities, or for extensions.
#[derive(Default)]
pub struct Requirements<T: 'static> {
    certain: HashSet<T>,
    /// Any one of each list will do.
    choices: HashSet<&'static [T]>,
}

impl<T: Copy + Eq + Hash> Requirements<T> {
    pub fn require(&mut self, feature: T) {
        self.certain.insert(feature);
    }

    pub fn require_any(&mut self, alternatives: &'static [T]) {
        match alternatives {
            [] => {}
            &[only] => self.require(only),
            _ => _ = self.choices.insert(alternatives),
        }
    }

    /// All that counts as used. A choice adds nothing if one alternative is declared and needed
    /// anyway. Otherwise there is no telling which one the device has, and all of them count.
    pub fn resolve(&self, is_declared: impl Fn(T) -> bool) -> HashSet<T> {
        let stays = |&it: &T| self.certain.contains(&it) && is_declared(it);
        let open = self.choices.iter().filter(|choice| !choice.iter().any(stays));
        open.copied().flatten().chain(&self.certain).copied().collect()
    }
}

#[derive(Default)]
pub struct Needs {
    pub capabilities: Requirements<u32>,
    pub extensions: Requirements<&'static str>,
    /// Extensions that are used for a part which SPIR-V did not take in with the rest.
    pub beyond_core: HashSet<&'static str>,
    pub imports: HashSet<Ref>,
    decorations: HashSet<Decorations>,
}

impl Needs {
    pub fn of(module: &Module) -> Self {
        let (globals, mut needs) = (&module.globals, Self::default());
        let prose = Prose::of(globals);
        for global in globals.all().filter(|&global| globals.op(global) != Op::Capability) {
            needs.add_instruction(globals.inst(global));
            prose.add_declaration(&mut needs, globals, global.into());
        }
        for f in (0..module.functions.len()).map(|index| module.view(index)) {
            f.debug_insts().for_each(|debug_inst| needs.add_instruction(f.inst(debug_inst)));
            for inst in f.locals() {
                needs.add_instruction(f.inst(inst));
                prose.add_code(&mut needs, &f, inst.into());
            }
        }
        for set in std::mem::take(&mut needs.decorations) {
            for decoration in globals.decoration_sets().get(set) {
                let operands = [&[0, decoration.kind], &decoration.parameters[..]].concat();
                needs.add_entry(decoration.op.entry());
                needs.add_enumerants(Op::Decorate, &operands);
                prose.add_decoration(&mut needs, decoration);
            }
        }
        needs
    }

    pub fn require(&mut self, capability: Capability) {
        self.capabilities.require(capability as u32);
    }

    fn add_instruction(&mut self, inst: Inst) {
        self.add_entry(inst.op.entry());
        self.decorations.extend(Some(inst.decorations).filter(|set| !set.is_empty()));
        if matches!(inst.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR) {
            self.imports.insert(inst.arg(0));
            if let Some(entry) = inst.literal(0).and_then(|number| inst.set.find(number)) {
                self.add_entry(entry);
            }
        } else if inst.op.inputs().iter().any(|input| matches!(input.kind, Kind::Enum(_))) {
            let mut operands = Vec::new();
            interleave(
                inst.op,
                inst.set,
                &vec![0; inst.args().len()],
                inst.literals(),
                &mut operands,
            );
            self.add_enumerants(inst.op, &operands);
        }
    }

    fn add_enumerants(&mut self, op: Op, operands: &[u32]) {
        // The reader has walked these operands already, so this walk cannot fail.
        let _ = walk_operands(op, operands, Context::None, |kind, words| {
            let (Kind::Enum(enumeration), &[value]) = (kind, words) else { return };
            if enumeration.is_mask() {
                let bits = enumeration.entries().iter().filter(|bit| bit.value & value != 0);
                bits.for_each(|bit| self.add_entry(bit));
            } else if let Some(entry) = enumeration.find(value) {
                self.add_enumerant(enumeration, entry);
            }
        });
    }

    fn add_enumerant(&mut self, enumeration: Enumeration, entry: &'static Entry) {
        match enumeration {
            // This model goes with its capability when no pointer needs either.
            Enumeration::AddressingModel
                if entry.value == AddressingModel::PhysicalStorageBuffer64 as u32 => {}
            // Which alternative enables these depends on the stage, so all of them count.
            Enumeration::BuiltIn | Enumeration::ExecutionModel => {
                entry.capabilities.iter().for_each(|&it| self.capabilities.require(it));
                self.extensions.require_any(entry.extensions);
            }
            _ => self.add_entry(entry),
        }
    }

    fn add_entry(&mut self, entry: &Entry) {
        self.capabilities.require_any(entry.capabilities);
        self.extensions.require_any(entry.extensions);
    }
}

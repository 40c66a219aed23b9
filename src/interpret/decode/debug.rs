//! The debug instructions that tie values to the variables of the source language.

use super::decoder::{Decoder, Described, malformed};
use super::types::MatrixLayout;
use crate::binary::RawInst;
use crate::grammar::{ExtSet, decode_string};
use crate::interpret::place::Component;
use crate::interpret::program::{Action, Slot, Stop};

/// The number of `Deref` among the operations of an expression.
const DEREF: u64 = 0;
const MAX_NAME_WORDS: usize = 256;

impl Decoder<'_> {
    pub(super) fn describe(&mut self, inst: &RawInst) -> Result<(), Stop> {
        let (true, [set, number, args @ ..]) =
            (self.extras.debug_values && !self.entry.is_kernel(), inst.inputs)
        else {
            return Ok(());
        };
        let Some(&set) = self.source.sets.get(set).filter(|set| set.is_debug_info()) else {
            return Ok(());
        };
        // The non-semantic set has constants where the older sets have literals.
        let integer = |word| match set {
            ExtSet::ShaderDebugInfo => self.constant(word),
            _ => Ok(word.into()),
        };
        let described = match (set.find(*number).map_or("", |entry| entry.name), args) {
            ("DebugLocalVariable", &[name, _, _, line, ..]) => {
                Described::Variable(self.variable(name, integer(line)?)?)
            }
            // An optimizer may make a local variable of it.
            ("DebugGlobalVariable", &[name, _, _, line, _, _, _, storage, ..]) => {
                let variable = self.variable(name, integer(line)?)?;
                self.show(variable, storage, true, &[]).ok();
                return Ok(());
            }
            ("DebugOperation", &[operation]) if integer(operation)? == DEREF => {
                Described::Dereference
            }
            ("DebugExpression", []) => Described::Identity,
            ("DebugExpression", [only])
                if self.debug.get(only) == Some(&Described::Dereference) =>
            {
                Described::Dereference
            }
            (
                name @ ("DebugDeclare" | "DebugValue"),
                [variable, value, expression, indices @ ..],
            ) => {
                let (variable, expression) = (self.debug.get(variable), self.debug.get(expression));
                let (Some(&Described::Variable(variable)), Some(&expression)) =
                    (variable, expression)
                else {
                    return Ok(());
                };
                let is_pointer = name == "DebugDeclare" || expression == Described::Dereference;
                // What cannot be followed, such as `DebugInfoNone` for a value, shows nothing.
                self.show(variable, *value, is_pointer, indices).ok();
                return Ok(());
            }
            _ => return Ok(()),
        };
        self.debug.insert(inst.result, described);
        Ok(())
    }

    fn variable(&mut self, name: u32, line: u64) -> Result<u32, Stop> {
        let words = self.source.strings.get(&name).ok_or_else(malformed)?;
        let name = decode_string(&words[..words.len().min(MAX_NAME_WORDS)]);
        Ok(self.names.variables.number((String::from_utf8_lossy(&name).into_owned(), line)))
    }

    fn show(&mut self, variable: u32, id: u32, is_pointer: bool, ids: &[u32]) -> Result<(), Stop> {
        let value = self.value(id)?;
        // Slang declares parameters that are not pointers.
        let pointer = self.pointer(&value).ok().filter(|_| is_pointer);
        if pointer.as_ref().is_some_and(|it| it.is_in_buffer) {
            return Ok(());
        }
        let is_pointer = pointer.is_some();
        let ty = pointer.map_or(value.ty, |pointer| pointer.pointee);
        let mut path = ids.iter().map(|&id| self.constant(id)).collect::<Result<Vec<_>, _>>()?;
        self.charge(ty.walk_cost() * (4 + path.len() as u64))?;
        let mut components = Vec::new();
        ty.walk((0, MatrixLayout::default()), &mut path, &mut |path, _, leaf| {
            let component = Component { variable, path: path.to_vec() };
            components.push((self.names.components.number(component), leaf));
        });
        self.emit(Slot::default(), Action::Show { components, value: value.slot, is_pointer });
        Ok(())
    }
}

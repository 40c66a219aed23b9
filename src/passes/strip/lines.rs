//! Cuts debug information down to what tells where an instruction is from: files, lines, functions,
//! scopes and inlined calls.

use smallvec::SmallVec;

use super::Stripper;
use crate::grammar::{ExtSet, Op, debug};
use crate::ir::{Draft, Global, Globals, Module, NameTarget, Ref, Section, View};
use crate::passes::{ModuleContext, Refusal};

pub fn keep_lines(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    let functions = module.function_indices();
    module.globals.retarget_names(|target| {
        matches!(target, NameTarget::Global(named) if functions[named].is_some()).then_some(target)
    });
    let mut stripper = Stripper::new(module);
    stripper.remove(|inst| inst.op == Op::SourceContinued);
    let globals = &mut stripper.module.globals;
    for source in globals.section(Section::Sources).collect::<Vec<_>>() {
        drop_core_text(globals, source);
    }

    let stand_ins = StandIns::find(globals);
    let is_kept = |&global: &Global| globals.inst(global).debug_kind().is_some_and(tells_a_place);
    for global in globals.all().filter(is_kept).collect::<Vec<_>>() {
        stripper.released.extend(globals.args(global));
        let args = stand_ins.trimmed_args(globals, global);
        // Without the types there are no cycles, so the writer can put every operand first.
        stripper.had_forward_references |= globals.op(global) == Op::ExtInstWithForwardRefsKHR;
        let (set, literals) = (globals.inst(global).set, globals.literals(global).to_vec());
        globals.rewrite(global, Draft::extended(set, globals.type_of(global), &args, &literals));
    }
    let unused = globals.all().filter(|&global| {
        matches!(globals.inst(global).debug_kind(), Some(debug::TYPE_FUNCTION | debug::INFO_NONE))
    });
    stripper.released.extend(unused.map(Ref::from));
    stripper.remove(|inst| inst.debug_kind().is_some_and(|kind| !tells_a_place(kind)));
    stripper.finish(cx.settings);
    Ok(())
}

fn tells_a_place(kind: u32) -> bool {
    use debug::*;
    matches!(
        kind,
        INFO_NONE
            | COMPILATION_UNIT
            | SOURCE
            | LINE
            | TYPE_FUNCTION
            | FUNCTION
            | FUNCTION_DECLARATION
            | FUNCTION_DEFINITION
            | LEXICAL_BLOCK
            | LEXICAL_BLOCK_DISCRIMINATOR
            | SCOPE
            | INLINED_AT
            | ENTRY_POINT
            | BUILD_IDENTIFIER
            | STORAGE_PATH
    )
}

/// An `OpSource` keeps its language, its version and its file.
fn drop_core_text(globals: &mut Globals, source: Global) {
    if let (Op::Source, &[language, version, ..]) = (globals.op(source), globals.literals(source)) {
        let file = globals.args(source).to_vec();
        globals.rewrite(source, Draft::untyped(Op::Source, &file).literals(&[language, version]));
    }
}

/// A function must have a type, and a method a parent. The first signature of its set, emptied,
/// stands for every other, and the first compilation unit for every class.
struct StandIns(SmallVec<[(ExtSet, u32, Global); 2]>);

impl StandIns {
    fn find(globals: &Globals) -> Self {
        let mut found = Self(SmallVec::new());
        for global in globals.section(Section::Declarations) {
            let inst = globals.inst(global);
            if let Some(kind @ (debug::TYPE_FUNCTION | debug::COMPILATION_UNIT)) = inst.debug_kind()
                && found.first(inst.set, kind).is_none()
            {
                found.0.push((inst.set, kind, global));
            }
        }
        found
    }

    fn first(&self, set: ExtSet, kind: u32) -> Option<Ref> {
        self.0.iter().find(|it| (it.0, it.1) == (set, kind)).map(|it| it.2.into())
    }

    fn trimmed_args(&self, globals: &Globals, global: Global) -> SmallVec<[Ref; 12]> {
        let inst = globals.inst(global);
        let stand_in = |arg: Ref| match globals.inst(arg).debug_kind()? {
            debug::TYPE_FUNCTION => self.first(inst.set, debug::TYPE_FUNCTION),
            debug::TYPE_COMPOSITE => self.first(inst.set, debug::COMPILATION_UNIT),
            _ => None,
        };
        let args = inst.args().iter().copied();
        match inst.debug_kind() {
            Some(debug::SOURCE) => args.take(2).collect(),
            Some(debug::TYPE_FUNCTION) => {
                let before_return_type = if inst.set == ExtSet::ShaderDebugInfo { 2 } else { 1 };
                args.take(before_return_type).chain([globals.type_of(global)]).collect()
            }
            _ => args.map(|arg| stand_in(arg).unwrap_or(arg)).collect(),
        }
    }
}

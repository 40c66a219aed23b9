//! Makes a failing program small, by trying one simplification after another and keeping each that
//! still fails. Every tree is a safe program, so any edit that keeps the types may be tried.

use super::ast::{DebugInfo, Expr, Function, Node, Program, Settings, Stmt, Style};
use super::types::Type;

pub fn shrink(mut program: Program, still_fails: impl Fn(&Program) -> bool) -> Program {
    loop {
        let mut has_shrunk = false;
        let mut index = 0;
        while let Some(candidate) = simplified(&program, index) {
            if still_fails(&candidate) {
                (program, has_shrunk) = (candidate, true);
            } else {
                index += 1;
            }
        }
        if !has_shrunk {
            return program;
        }
    }
}

/// The program after the edit with this index, if it has that many. Large edits come first.
fn simplified(program: &Program, index: usize) -> Option<Program> {
    let mut program = program.clone();
    let mut edits = Edits { to_skip: index };
    let Program { settings, functions, .. } = &mut program;
    let is_done = edits.settings(settings)
        || functions.iter_mut().rev().any(|function| edits.block(&mut function.body))
        || functions.iter_mut().rev().any(|function| edits.function(function));
    is_done.then_some(program)
}

/// Walks the possible edits in a fixed order. Each method tells whether it made the chosen one.
struct Edits {
    to_skip: usize,
}

impl Edits {
    fn is_chosen(&mut self) -> bool {
        self.to_skip = self.to_skip.wrapping_sub(1);
        self.to_skip == usize::MAX
    }

    fn set<T: PartialEq>(&mut self, place: &mut T, simpler: T) -> bool {
        let is_done = *place != simpler && self.is_chosen();
        if is_done {
            *place = simpler;
        }
        is_done
    }

    fn settings(&mut self, settings: &mut Settings) -> bool {
        self.set(&mut settings.debug_info, DebugInfo::None)
            || self.set(&mut settings.keeps_unused, false)
            || self.set(&mut settings.entry_points, 1)
            || self.set(&mut settings.invocations, 1)
            || self.set(&mut settings.has_relaxed, false)
            || self.set(&mut settings.has_uniform_marks, false)
            || self.set(&mut settings.has_spec_ops, false)
    }

    /// Drops a statement, or puts one of its blocks in its place.
    fn block(&mut self, block: &mut Vec<Stmt>) -> bool {
        for at in (0..block.len()).rev() {
            let inner = block[at].blocks.iter().filter(|inner| !inner.is_empty());
            let kept = [&Vec::new()].into_iter().chain(inner).find(|_| self.is_chosen()).cloned();
            if let Some(kept) = kept {
                block.splice(at..=at, kept);
                return true;
            }
        }
        block.iter_mut().flat_map(|stmt| &mut stmt.blocks).any(|inner| self.block(inner))
    }

    fn function(&mut self, Function { locals, body, result, .. }: &mut Function) -> bool {
        body.iter_mut().any(|stmt| self.statement(stmt))
            || result
                .iter_mut()
                .chain(locals.iter_mut().map(|it| &mut it.1))
                .any(|it| self.expr(it))
    }

    fn statement(&mut self, stmt: &mut Stmt) -> bool {
        stmt.exprs.iter_mut().any(|expr| self.expr(expr))
            || stmt.blocks.iter_mut().flatten().any(|inner| self.statement(inner))
            || self.set(&mut stmt.style, Style::default())
    }

    /// Replaces an expression by a constant, or by something of its type from inside it.
    fn expr(&mut self, expr: &mut Expr) -> bool {
        let mut simpler = Vec::new();
        let is_value = !matches!(expr.ty, Type::Void | Type::OpenArray(..));
        if is_value && !expr.is_constant(|leaf| leaf == 0) {
            simpler.push(Expr::number(&expr.ty, 0));
        }
        if is_value && !matches!(expr.node, Node::Constant(_)) {
            simpler.push(Expr::number(&expr.ty, 1));
        }
        let near = expr.args.iter().chain(expr.args.iter().flat_map(|arg| &arg.args));
        simpler.extend(near.filter(|inner| inner.ty == expr.ty).cloned());
        simpler.into_iter().any(|simpler| self.set(expr, simpler))
            || expr.args.iter_mut().any(|arg| self.expr(arg))
            || self.set(&mut expr.style, Style::default())
    }
}

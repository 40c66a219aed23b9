//! The call graph, and which entry points reach each function.

use std::collections::VecDeque;

use crate::validate::module::Module;
use crate::validate::scan::Function;
use crate::validate::ty::Id;

/// Functions are indexes into the outline's list.
pub struct CallGraph {
    callees: Vec<Vec<usize>>,
    /// All zero between searches.
    marks: Vec<u64>,
}

pub fn index_of(module: &Module, functions: &[Function], function: Id) -> usize {
    functions.partition_point(|earlier| earlier.inst.at < module.def(function).at as usize)
}

impl CallGraph {
    /// Every call must have been checked to name a function.
    pub fn new(module: &Module, functions: &[Function]) -> Self {
        let callees_of = |function: &Function| {
            function.calls.iter().map(|call| index_of(module, functions, call.inputs[0])).collect()
        };
        Self {
            callees: functions.iter().map(callees_of).collect(),
            marks: vec![0; functions.len()],
        }
    }

    /// The functions that the roots reach, each with the union of the marks of those roots.
    /// One search serves 64 entry points, which matters when thousands share their callees.
    pub fn reach(&mut self, roots: impl Iterator<Item = (usize, u64)>) -> Vec<(usize, u64)> {
        let mut reached = Vec::new();
        let mut work = VecDeque::new();
        let mut mark = |marks: &mut [u64], work: &mut VecDeque<_>, function: usize, added: u64| {
            if added & !marks[function] != 0 {
                if marks[function] == 0 {
                    reached.push(function);
                }
                marks[function] |= added;
                work.push_back((function, marks[function]));
            }
        };
        roots.for_each(|(root, added)| mark(&mut self.marks, &mut work, root, added));
        while let Some((caller, added)) = work.pop_front() {
            // Otherwise a later item carries more marks.
            if added == self.marks[caller] {
                for &callee in &self.callees[caller] {
                    mark(&mut self.marks, &mut work, callee, added);
                }
            }
        }
        reached
            .into_iter()
            .map(|function| (function, std::mem::take(&mut self.marks[function])))
            .collect()
    }

    /// For each function, whether it reaches a cycle of calls.
    pub fn recursive(&self) -> Vec<bool> {
        let mut callers = vec![Vec::new(); self.callees.len()];
        for (caller, callees) in self.callees.iter().enumerate() {
            callees.iter().for_each(|&callee| callers[callee].push(caller));
        }
        // Leaves are peeled off until only what leads into a cycle is left.
        let mut open_calls: Vec<_> = self.callees.iter().map(Vec::len).collect();
        let mut leaves: Vec<_> = (0..callers.len()).filter(|&f| open_calls[f] == 0).collect();
        while let Some(leaf) = leaves.pop() {
            for &caller in &callers[leaf] {
                open_calls[caller] -= 1;
                if open_calls[caller] == 0 {
                    leaves.push(caller);
                }
            }
        }
        open_calls.into_iter().map(|count| count > 0).collect()
    }
}

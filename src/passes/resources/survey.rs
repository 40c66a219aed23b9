//! Finds the accesses that go through the outer levels of variables that are to be reshaped.
//!
//! A value is shallow while its path has fewer indices than there are levels. The instruction that
//! takes the last step is a crossing: it is built anew, and all that is shallow then goes.

use super::Path;
use crate::grammar::Op;
use crate::hash::HashMap;
use crate::ir::{Editor, Global, Local, Module, Ref, View};

pub struct Survey {
    /// One for each function.
    functions: Vec<Accesses>,
    /// The variables of which something shallow is used as a whole, each with such a user.
    pub obstacles: Vec<(Global, Op)>,
}

#[derive(Default)]
struct Accesses {
    shallow: Vec<(Local, Global)>,
    crossings: Vec<(Local, Path)>,
}

impl Survey {
    pub fn of(module: &Module, levels: &HashMap<Global, usize>) -> Self {
        let is_shallow =
            |path: &Path| levels.get(&path.root).is_some_and(|&n| path.indices.len() < n);
        let mut survey = Self { functions: Vec::new(), obstacles: Vec::new() };
        for f in (0..module.functions.len()).map(|index| module.view(index)) {
            let mut accesses = Accesses::default();
            for inst in f.locals() {
                let shallow_root = |&arg: &Ref| Some(Path::of(&f, arg).filter(is_shallow)?.root);
                for root in f.args(inst).iter().filter_map(shallow_root) {
                    match Path::of(&f, inst.into()) {
                        Some(path) if is_shallow(&path) => accesses.shallow.push((inst, root)),
                        Some(path) => accesses.crossings.push((inst, path)),
                        None => survey.obstacles.push((root, f.op(inst))),
                    }
                }
            }
            survey.functions.push(accesses);
        }
        survey
    }

    /// Each crossing's path, with the index of its function.
    pub fn crossings(&self) -> impl Iterator<Item = (usize, &Path)> {
        let functions = self.functions.iter().enumerate();
        functions.flat_map(|(index, f)| f.crossings.iter().map(move |(_, path)| (index, path)))
    }

    /// Forgets the accesses to the variables that fail the test.
    pub fn retain(&mut self, keep: impl Fn(Global) -> bool) {
        for Accesses { shallow, crossings } in &mut self.functions {
            shallow.retain(|&(_, root)| keep(root));
            crossings.retain(|(_, path)| keep(path.root));
        }
    }

    /// Rebuilds each crossing along its path as `reroute` changes it.
    pub fn rewrite(self, module: &mut Module, reroute: impl Fn(&mut Editor, Local, &mut Path)) {
        for (index, Accesses { shallow, crossings }) in self.functions.into_iter().enumerate() {
            module.edit(index, |ed| {
                for (crossing, mut path) in crossings {
                    reroute(ed, crossing, &mut path);
                    let value = path.build(ed, crossing);
                    ed.replace(crossing, value);
                }
                shallow.into_iter().for_each(|(inst, _)| ed.remove(inst));
            });
        }
    }
}

//! What a stage's code does with its inputs and outputs.
//!
//! Pointers are followed through access chains. Any other use than a load or a store lets the
//! variable escape: all that the pointer covers counts as read, and as written with anything.

use super::{Interface, Port, Side};
use crate::grammar::Op;
use crate::ir::{FunctionView, Global, Local, Module, Ref, Table, View};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// The part itself, of one vertex.
    Exact,
    /// The array of all vertices around a root.
    AllVertices,
    /// Something inside the part.
    Within,
}

#[derive(Clone, Copy)]
pub struct Pointer {
    pub variable: usize,
    pub part: usize,
    pub reach: Reach,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// Makes the pointer from one to this part.
    Chain {
        base: usize,
    },
    Load,
    /// Takes the part out of a loaded value.
    Extract,
    Store,
}

#[derive(Clone, Copy)]
pub struct Access {
    pub kind: Kind,
    pub function: usize,
    pub inst: Local,
    pub pointer: Pointer,
}

#[derive(Clone, Default)]
pub struct Uses {
    pub accesses: Vec<Access>,
    pub escapes: bool,
}

pub struct Usage {
    /// For each variable.
    pub uses: Vec<Uses>,
    /// For each pin.
    pub is_read: Vec<bool>,
}

impl Usage {
    pub fn of(module: &Module, interface: &Interface) -> Self {
        let globals = &module.globals;
        let mut roots = globals.table(None);
        for (variable, it) in interface.variables.iter().enumerate() {
            let reach = if it.is_per_vertex { Reach::AllVertices } else { Reach::Exact };
            roots[it.global] = Some(Pointer { variable, part: it.root, reach });
        }
        let uses = vec![Uses::default(); interface.variables.len()];
        let usage = Self { uses, is_read: vec![false; interface.pins.len()] };
        let mut scan = Scan { interface, roots, usage };
        for user in globals.all().map(|global| globals.inst(global)) {
            if user.op != Op::EntryPoint && user.debug_kind().is_none() {
                for named in user.args().iter().filter_map(|arg| arg.global()) {
                    scan.roots[named].into_iter().for_each(|pointer| scan.escape(pointer));
                }
            }
        }
        (0..module.functions.len()).for_each(|index| scan.function(module.view(index), index));
        scan.usage
    }

    pub fn read_inputs(&self, interface: &Interface) -> impl Iterator<Item = Port> {
        let inputs = interface.pins_of(Side::Input);
        inputs.filter(|&(index, _)| self.is_read[index]).map(|(_, pin)| pin.port)
    }
}

struct Scan<'a> {
    interface: &'a Interface,
    roots: Table<Global, Option<Pointer>>,
    usage: Usage,
}

impl Scan<'_> {
    fn function(&mut self, f: FunctionView, function: usize) {
        if !f.has_body() {
            return;
        }
        // What each access chain points to, and where each load is from.
        let (mut chains, mut loads) = (f.local_table(None), f.local_table(None));
        let record = |usage: &mut Usage, kind, inst, pointer: Pointer| {
            usage.uses[pointer.variable].accesses.push(Access { kind, function, inst, pointer });
        };
        for inst in f.output_order().iter().flat_map(|&block| f.insts(block)) {
            let Some(base) = self.pointer(&chains, f.arg(inst, 0)) else { continue };
            if f.op(inst).is_access_chain() {
                let indices = f.args(inst)[1..].iter().map(|&index| f.index_value(index));
                let pointer = self.descend(base, indices);
                chains[inst] = Some(pointer);
                record(&mut self.usage, Kind::Chain { base: base.part }, inst, pointer);
            } else if f.op(inst) == Op::Load {
                loads[inst] = Some(base);
                record(&mut self.usage, Kind::Load, inst, base);
            }
        }
        for inst in f.locals() {
            let is_followed = chains[inst].is_some() || loads[inst].is_some();
            for (index, &arg) in f.args(inst).iter().enumerate() {
                match (self.pointer(&chains, arg), index, f.op(inst)) {
                    (Some(_), 0, _) if is_followed => {}
                    (Some(to), 0, Op::Store) => record(&mut self.usage, Kind::Store, inst, to),
                    (Some(pointer), ..) => self.escape(pointer),
                    (None, ..) => {}
                }
                let Some(loaded) = arg.local().and_then(|value| loads[value]) else { continue };
                let lanes_of = |operand| f.lanes(f.type_of(f.arg(inst, operand)));
                match (f.op(inst), lanes_of(0).zip(lanes_of(index))) {
                    (Op::CompositeExtract, _) => {
                        let part = self.descend(loaded, f.literals(inst).iter().copied().map(Some));
                        record(&mut self.usage, Kind::Extract, inst, part);
                        self.read(part);
                    }
                    (Op::VectorShuffle, Some((first_count, count))) => {
                        let first = if index == 0 { 0 } else { first_count };
                        let lanes = f.literals(inst).iter().filter_map(|it| it.checked_sub(first));
                        for lane in lanes.filter(|&lane| lane < count) {
                            self.read(self.descend(loaded, [Some(lane)]));
                        }
                    }
                    _ => self.read(loaded),
                }
            }
        }
    }

    fn pointer(&self, chains: &Table<Local, Option<Pointer>>, value: Ref) -> Option<Pointer> {
        value.local().map_or_else(|| self.roots[value.global()?], |chain| chains[chain])
    }

    /// An index is `None` if it is not constant.
    fn descend(&self, base: Pointer, indices: impl IntoIterator<Item = Option<u32>>) -> Pointer {
        indices.into_iter().fold(base, |at, index| {
            match (at.reach, index.and_then(|index| self.interface.child(at.part, index))) {
                (Reach::AllVertices, _) => Pointer { reach: Reach::Exact, ..at },
                (Reach::Exact, Some(part)) => Pointer { part, ..at },
                _ => Pointer { reach: Reach::Within, ..at },
            }
        })
    }

    fn read(&mut self, pointer: Pointer) {
        self.usage.is_read[self.interface.parts[pointer.part].pins.clone()].fill(true);
    }

    fn escape(&mut self, pointer: Pointer) {
        self.usage.uses[pointer.variable].escapes = true;
        self.read(pointer);
    }
}

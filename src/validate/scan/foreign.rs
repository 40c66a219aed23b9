//! ARM's graphs, and Intel's conditional and continued instructions. The IR cannot hold them, so
//! only full mode reads them.

use super::{Scan, value_role};
use crate::binary::RawInst;
use crate::grammar::spirv::StorageClass;
use crate::grammar::{Class, Context, Op, decode_string};
use crate::hash::HashSet;
use crate::validate::Invalid;
use crate::validate::error::{Check, Locate};
use crate::validate::module::{Module, Role};
use crate::validate::opcodes::Plan;
use crate::validate::ty::{INT, Id, Ty};

/// Stands for the block of the values in a graph, which are neither global nor in a function.
const IN_GRAPH: u32 = u32::MAX;

#[derive(Default)]
pub struct Graphs<'w> {
    entry_points: Vec<RawInst<'w>>,
    constants: HashSet<u32>,
    /// The types of the current graph's inputs and outputs.
    inputs: &'w [Id],
    outputs: &'w [Id],
    has_output: bool,
}

impl<'w> Scan<'_, 'w> {
    #[inline(never)]
    pub(super) fn foreign(&mut self, inst: &RawInst<'w>, plan: Plan) -> Check {
        use Op::*;
        self.module.check_operands(inst, Context::None, |_| Ok(()))?;
        // The first operand of a conditional declaration is its condition.
        let unconditional = |op| RawInst { op, inputs: &inst.inputs[1..], ..*inst };
        match inst.op {
            ConditionalCapabilityINTEL => self.preamble(&unconditional(Capability)),
            ConditionalExtensionINTEL => self.preamble(&unconditional(Extension)),
            ConditionalEntryPointINTEL => self.preamble(&unconditional(EntryPoint)),
            TypeStructContinuedINTEL
            | ConstantCompositeContinuedINTEL
            | SpecConstantCompositeContinuedINTEL => {
                // spirv-val refuses these too.
                Err(unsupported(inst.op))
            }
            ConditionalCopyObjectINTEL | CompositeConstructContinuedINTEL => {
                self.code(inst, Plan { class: Class::Code, ..plan })
            }
            _ => self.graph(inst),
        }
    }

    fn graph(&mut self, inst: &RawInst<'w>) -> Check {
        let ty = if inst.op.has_type() { *self.result_type(inst)? } else { Ty::NONE };
        let (module, graphs) = (&*self.module, &mut self.graphs);
        match inst.op {
            Op::GraphConstantARM => {
                self.layout.advance(Class::Constant)?;
                ensure!(module.type_op(&ty) == Op::TypeTensorARM, "the result must be a tensor");
                ensure!(graphs.constants.insert(inst.inputs[0]), "this number is already taken");
                self.define(inst, value_role(&ty), ty)
            }
            Op::GraphEntryPointARM => {
                graphs.entry_points.push(*inst);
                self.outline.has_graph_entry = true;
                self.layout.advance_graph(false, false)
            }
            Op::GraphARM => {
                self.layout.advance_graph(false, true)?;
                ensure!(module.type_op(&ty) == Op::TypeGraphARM, "the result must be a graph");
                (graphs.inputs, graphs.outputs) = ports(module, &ty);
                graphs.has_output = false;
                (self.block, self.entry_block) = (IN_GRAPH, IN_GRAPH);
                self.define(inst, Role::Untyped, ty)
            }
            Op::GraphInputARM => {
                self.layout.advance_graph(true, true)?;
                expect_port(module, graphs.inputs, inst.inputs, &ty)?;
                self.define(inst, Role::Value, ty)
            }
            Op::GraphSetOutputARM => {
                self.layout.advance_graph(true, true)?;
                graphs.has_output = true;
                module.expect_defined(inst.inputs[0])?;
                expect_port(module, graphs.outputs, &inst.inputs[1..], module.ty(inst.inputs[0]))
            }
            _ => {
                self.layout.advance_graph(true, false)?;
                ensure!(graphs.has_output, "a graph must set an output");
                (self.block, self.entry_block) = (0, 0);
                Ok(())
            }
        }
    }
}

/// The types of the inputs and of the outputs.
fn ports<'w>(module: &Module<'w>, graph_type: &Ty) -> (&'w [Id], &'w [Id]) {
    let operands = module.inputs(graph_type.id);
    operands[1..].split_at(operands[0] as usize)
}

/// `indexes` choose a port, and perhaps an element of it.
fn expect_port(module: &Module, ports: &[Id], indexes: &[Id], ty: &Ty) -> Check {
    indexes.iter().try_for_each(|&id| module.expect("the index", id, INT.bits(32).scalar()))?;
    let Some(index) = module.integer(indexes[0]) else { return Ok(()) };
    let Some(&port) = ports.get(index as usize) else { fail!("the graph has no port {index}") };
    let wanted = if indexes.len() > 1 { module.ty(port).inner } else { port };
    ensure!(ty.id == wanted, "this port of the graph has type %{wanted}");
    Ok(())
}

impl Graphs<'_> {
    pub fn finish(&self, module: &Module) -> Check {
        self.entry_points.iter().try_for_each(|inst| entry_point(module, inst).at(inst.at))
    }
}

fn entry_point(module: &Module, inst: &RawInst) -> Check {
    let graph = module.def(inst.inputs[0]);
    ensure!(graph.op == Op::GraphARM, "%{} is not a graph", inst.inputs[0]);
    let interface = &inst.inputs[1 + decode_string(&inst.inputs[1..]).len() / 4 + 1..];
    let (inputs, outputs) = ports(module, &graph.ty);
    let count = inputs.len() + outputs.len();
    ensure!(interface.len() == count, "the graph needs {count} variables");
    for (&id, &port) in interface.iter().zip(inputs.iter().chain(outputs)) {
        let def = module.def(id);
        ensure!(
            def.is_variable()
                && def.ty.points_into(StorageClass::UniformConstant)
                && def.ty.inner == port,
            "%{id} must be a UniformConstant variable of type %{port}"
        );
    }
    Ok(())
}

pub(super) fn unsupported(op: Op) -> Invalid {
    Invalid::unknown(format_args!("Op{} is not supported", op.name()))
}

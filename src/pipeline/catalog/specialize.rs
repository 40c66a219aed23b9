//! The passes for specialization constants, and for the interface between stages.

use super::Action::{Module as Whole, Required};
use super::{Argument, Pass};
use crate::grammar::spirv::ExecutionModel;
use crate::ir::Module;
use crate::passes::stages::{self, Live, Side};
use crate::passes::{ModuleContext, specialize};

const DEFAULTS: Argument = Argument {
    name: "\"ID:VALUE ...\"",
    is_required: true,
    check: |text| specialize::parse_defaults(text).map(drop),
};

const LIVE: Argument =
    Argument { name: "LIVE", is_required: true, check: |text| Live::parse(text).map(drop) };

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    Pass::new("set-spec-const-default-value", Required(specialize::set_defaults),
        "Change the defaults of specialization constants; ids that the module lacks are ignored")
        .taking(DEFAULTS).changing_meaning(),
    Pass::new("freeze-spec-const", Required(specialize::freeze_all),
        "Turn specialization constants into ordinary ones, with their defaults")
        .changing_meaning(),
    Pass::new("fold-spec-const-op-composite", Whole(specialize::fold_constants),
        "Fold the specialization operations and composites that their operands decide"),
    Pass::new("eliminate-unread-shared-stores", Whole(|module, _| specialize::remove_unread_stores(module)),
        "Remove the stores to Workgroup variables that nothing reads"),
    Pass::new("eliminate-dead-input-components", Whole(trim_vertex_inputs),
        "Drop the unused trailing elements and members of a vertex shader's inputs"),
    Pass::new("eliminate-dead-input-components-safe", Whole(trim_vertex_inputs),
        "As --eliminate-dead-input-components"),
    Pass::new("eliminate-dead-input-components-all", Whole(|module, _| stages::trim_aggregates(module, Side::Input, |_| true)),
        "As --eliminate-dead-input-components, in any stage; the stage before must then be trimmed too")
        .changing_meaning(),
    Pass::new("eliminate-dead-output-components", Whole(|module, _| stages::trim_aggregates(module, Side::Output, |_| true)),
        "Drop the unused trailing elements and members of outputs; the next stage must be trimmed too")
        .changing_meaning(),
    Pass::new("eliminate-dead-output-stores", Required(stages::eliminate_dead_output_stores),
        "Remove the stores to outputs that are not in LIVE, a list of locations and built-ins like 0,4;b3")
        .taking(LIVE).changing_meaning(),
];

fn trim_vertex_inputs(module: &mut Module, _: &ModuleContext) {
    stages::trim_aggregates(module, Side::Input, |model| model == ExecutionModel::Vertex);
}

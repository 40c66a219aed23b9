//! The passes that fit a module to a driver, an API or a pipeline layout.

use std::num::NonZeroU16;
use std::str::FromStr;

use super::Action::{Function, Module as Whole, Required};
use super::{Argument, Pass};
use crate::ir::{Editor, Module};
use crate::passes::packing::Packing;
use crate::passes::reconvergence::Reconvergence;
use crate::passes::resources::{self, SetSwitch};
use crate::passes::{Context, ModuleContext, Refusal, amd, control, dont_inline, legalize};

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    Pass::new("interface-variable-scalar-replacement",
        Required(|module, _| resources::scatter_interface_variables(module)),
        "Give each element and column of an input or output its own variable and location")
        .changing_meaning(),
    Pass::new("switch-descriptorset", Required(switch_set),
        "Move the resources of descriptor set FROM to set TO")
        .taking(parsed::<SetSwitch>("FROM:TO")).changing_meaning(),
    Pass::new("struct-packing", Required(|module, cx| argument::<Packing>(cx)?.apply(module)),
        "Lay out the struct NAME afresh by RULE, such as std140, std430, scalar or hlslCbuffer")
        .taking(parsed::<Packing>("NAME:RULE")).changing_meaning(),
    Pass::new("modify-maximal-reconvergence", Required(|module, cx| argument::<Reconvergence>(cx)?.apply(module)),
        "Add the execution mode MaximallyReconvergesKHR to every entry point, or remove it")
        .taking(parsed::<Reconvergence>("MODE")).changing_meaning(),
    Pass::new("replace-invalid-opcode", Whole(legalize::remove_invalid_opcodes),
        "Replace with zero the derivatives and implicit-LOD samples of stages that have none, with a warning")
        .changing_meaning(),
    Pass::new("fix-opextinst-opcodes", Whole(|module, _| legalize::mark_forward_references(module)),
        "Use OpExtInstWithForwardRefsKHR for just the debug information that names something later"),
    Pass::new("remove-dont-inline", Whole(|module, _| dont_inline::remove_dont_inline(module)),
        "Take DontInline off every function"),
    Pass::new("amd-ext-to-khr", Required(amd::replace_amd_extensions),
        "Replace AMD's ballot, GCN and trinary min/max instructions with core and KHR ones")
        // It asks other features of the device, and the interpreter cannot run the originals.
        .changing_meaning(),
    Pass::new("workaround-1209", Function(control::break_from_dead_ends),
        "Replace each OpUnreachable in a loop with a break, for drivers that mishandle it"),
    Pass::new("loop-unroll-partial", Function(unroll_partially),
        "Repeat the body of each loop marked Unroll N times in the loop")
        .taking(parsed::<NonZeroU16>("N")),
];

const fn parsed<T: FromStr<Err: ToString>>(name: &'static str) -> Argument {
    Argument {
        name,
        is_required: true,
        check: |text| text.parse::<T>().map(drop).map_err(|cause| cause.to_string()),
    }
}

fn argument<T: FromStr<Err = String>>(cx: &ModuleContext) -> Result<T, Refusal> {
    cx.argument.unwrap_or_default().parse().map_err(Refusal::Usage)
}

fn switch_set(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    argument::<SetSwitch>(cx).map(|switch| switch.apply(module))
}

fn unroll_partially(ed: &mut Editor, cx: &Context) {
    let factor = cx.argument.and_then(|text| text.parse().ok());
    control::unroll_partially(ed, cx, factor.expect("the flag has been checked"));
}

//! The passes for HLSL front ends, and those that reshape resources.

use super::Action::{Function, Module as Whole, Required};
use super::{Argument, Pass};
use crate::ir::{Editor, Module};
use crate::passes::resources::{self, Aggregates, scatter_descriptors};
use crate::passes::{Context, ModuleContext, Refusal, legalize};

const SLOTS: Argument = Argument {
    name: "\"SET:BINDING ...\"",
    is_required: true,
    check: |text| resources::parse_slots(text).map(drop),
};

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    Pass::new("inline-entry-points-opaque", Whole(legalize::inline_opaque_calls),
        "Inline the functions that take or return an image or a sampler"),
    Pass::new("fix-storage-class", Function(fix_types),
        "Give each derived pointer the storage class and the pointee of its base, and each image its variable's type"),
    Pass::new("fix-func-call-param", Function(legalize::copy_chain_arguments),
        "Pass a temporary in place of a pointer into a local variable"),
    Pass::new("interp-fixup", Function(legalize::fix_interpolants),
        "Let InterpolateAt* name the input that its operand was loaded from"),
    Pass::new("dedupe-interlock-invocation", Whole(legalize::place_interlocks),
        "Begin and end the invocation interlock exactly once"),
    Pass::new("legalize-multidim-array", Whole(|module, _| resources::flatten_resource_arrays(module)),
        "Give arrays of resources one dimension").changing_meaning(),
    Pass::new("replace-desc-array-access-using-var-index", Function(legalize::make_descriptor_indices_constant),
        "Replace each variable index into an array of descriptors by a branch with a constant one on each arm"),
    Pass::new("descriptor-scalar-replacement",
        Required(|module, cx| scatter_descriptors(module, cx.settings, Aggregates::Both)),
        "Give each part of an array or struct of resources its own variable and binding").changing_meaning(),
    Pass::new("descriptor-composite-scalar-replacement",
        Required(|module, cx| scatter_descriptors(module, cx.settings, Aggregates::Structs)),
        "As --descriptor-scalar-replacement, for structs and arrays of them").changing_meaning(),
    Pass::new("descriptor-array-scalar-replacement",
        Required(|module, cx| scatter_descriptors(module, cx.settings, Aggregates::Arrays)),
        "As --descriptor-scalar-replacement, for arrays").changing_meaning(),
    Pass::new("convert-to-sampled-image", Required(convert_to_sampled_images),
        "Turn the image and the sampler at each of these bindings into a combined image sampler")
        .taking(SLOTS).changing_meaning(),
    Pass::new("split-combined-image-sampler", Required(resources::split_combined_image_samplers),
        "Split each combined image sampler into an image and a sampler at the same binding").changing_meaning(),
    Pass::new("resolve-binding-conflicts", Required(|module, _| resources::resolve_binding_conflicts(module)),
        "Renumber bindings until no entry point uses two variables with the same one").changing_meaning(),
];

/// The first step of `--legalize-hlsl`. It has no flag, since it leaves work for `RESOLVE`.
pub static PREPARE: Pass = Pass::new("legalize-hlsl", Required(prepare), "");

/// The step of `--legalize-hlsl` that follows those of `-O`. It may leave phis that are not legal.
pub static RESOLVE: Pass = Pass::new("legalize-hlsl", Function(resolve), "");

/// The step of `--legalize-hlsl` that precedes the removal of dead globals.
pub static DROP_STATICS: Pass = Pass::new(
    "legalize-hlsl",
    Whole(|module, _| legalize::remove_unused_resource_statics(module)),
    "",
);

fn prepare(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    legalize::mark_forward_references(module);
    legalize::inline_illegal_calls(module, cx);
    cx.edit_each(module, legalize::load_texel_images);
    Ok(())
}

fn resolve(ed: &mut Editor, cx: &Context) {
    legalize::resolve_resources(ed, cx);
    legalize::mark_constant_offsets(ed, cx);
}

fn fix_types(ed: &mut Editor, cx: &Context) {
    legalize::fix_pointer_types(ed, cx);
    legalize::fix_image_types(ed, cx);
}

fn convert_to_sampled_images(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    let slots = resources::parse_slots(cx.argument.unwrap_or_default()).map_err(Refusal::Usage)?;
    resources::convert_to_sampled_images(module, &slots)
}

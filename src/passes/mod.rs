//! The transformations, and the catalog that drives the flags, the help and the docs.
//!
//! A pass returns no "changed" flag and lists no preserved analyses: the revisions tell both. It may
//! leave weak references to what it deleted, and images outside their users' blocks; `finish` puts
//! those right once, before the module is written.

pub mod amd;
pub mod array_copies;
pub mod ccp;
mod constants;
mod context;
pub mod control;
pub mod dead;
mod debug_info;
mod divergence;
pub mod dont_inline;
pub mod duplicates;
pub mod finish;
pub mod inline;
pub mod legalize;
pub mod load_size;
mod log;
pub mod memory_model;
pub mod motion;
mod offsets;
pub mod packing;
mod pass;
pub mod pointer_chains;
pub mod precision;
pub mod private_to_local;
pub mod ranges;
pub mod reassociate;
pub mod reconvergence;
pub mod resources;
mod rewrites;
pub mod robust;
mod running;
pub mod signatures;
pub mod simplify;
pub mod size;
pub mod specialize;
pub mod ssa;
pub mod stages;
pub mod strength;
pub mod strip;
pub mod vectorize;

pub use context::{Context, ModuleContext, Refusal, Settings};
use control::Unrolling;
pub use log::{Log, Notice, Tally};
use pass::catalog;
pub use pass::{Action, BoundAction, Pass, PassSet};
use resources::Aggregates;
pub use rewrites::{Counter, Rewrite, Rewrites, rule};
use simplify::Work;
use size::Gaps;
use stages::Side;

use crate::grammar::spirv::ExecutionModel;

/// The passes that give the others whole new stretches of code to look at.
pub const EXPANDERS: &[PassId] = &[
    PassId::Ssa,
    PassId::ArrayCopies,
    PassId::Unroll,
    PassId::UnrollThrifty,
    PassId::OneTripLoops,
];

catalog! {
    // What `-O` is made of.
    DeadFunctions: Pass::module("eliminate-dead-functions", &|module, _| dead::remove_dead_functions(module),
        "Remove the functions that no entry point or export reaches"),
    MergeReturn: Pass::function("merge-return", &control::merge_returns,
        "Give each function one return, at its end"),
    Inline: Pass::module("inline-entry-points-exhaustive", &inline::inline_all,
        "Inline every call that is not DontInline; a callee with an early return needs --merge-return first")
        .disabling(&[InlineInStages]),
    InlineInStages: Pass::module("inline-in-stages", &inline::inline_in_stages,
        "Merge returns and inline; where the code would multiply, fold branches before copying the calls under them"),
    PrivateToLocal: Pass::module("private-to-local", &|module, _| private_to_local::private_to_local(module),
        "Turn Private variables into variables of the entry points that use them"),
    ScalarReplacement: Pass::function("scalar-replacement", &ssa::promote_variables,
        "As --ssa-rewrite; whole copies are split into at most N parts, or any number if N is 0")
        .taking("N", |text| BoundAction::function(text.parse(), |ed, cx, &limit| ssa::promote_within(ed, cx, limit)))
        .disabling(&[Ssa]),
    Ssa: Pass::function("ssa-rewrite", &ssa::promote_variables,
        "Split local variables into their parts, and turn those into SSA values")
        .repeating_after(&[Simplify, ArrayCopies, DeadCode, CleanCfg]),
    ArrayCopies: Pass::function("copy-propagate-arrays", &array_copies::propagate_array_copies,
        "Read the original of a local copy, and share constant tables")
        .repeating_after(EXPANDERS).or_after_enough(&[ArrayCopies, LoadSize, DeadStores]),
    Simplify: Pass::function("simplify", &|ed, cx| simplify::simplify(ed, cx, Work::all()),
        "Fold, simplify, number values, forward loads and decide branches, in one walk")
        .disabling(&[Fold])
        .repeating_after(&[Ssa, Unroll, UnrollThrifty, UnrollShort, OneTripLoops, ArrayCopies, Checks, MatrixChains])
        .or_after_enough(&[IfConversion, DeadLanes, CommonCode, Licm, LoadSize, Vectorize, EqualSelections])
        .or_after_own_control_flow(),
    Fold: Pass::function("fold-and-decide", &|ed, cx| simplify::simplify(ed, cx, Work::RULES | Work::BRANCHES),
        "As --simplify, without the search for equal values"),
    Rules: Pass::function("simplify-instructions", &|ed, cx| simplify::simplify(ed, cx, Work::RULES),
        "Fold constants and apply the algebraic rules"),
    Redundancy: Pass::function("redundancy-elimination", &simplify::remove_redundancy,
        "Reuse values and loads that are already at hand"),
    LocalSingleBlock: Pass::function("eliminate-local-single-block", &simplify::remove_redundancy,
        "Forward stored values to loads; as --redundancy-elimination")
        .disabling(&[Redundancy]),
    DeadBranches: Pass::function("eliminate-dead-branches", &|ed, cx| simplify::simplify(ed, cx, Work::BRANCHES),
        "Fold branches on known conditions, and remove what they no longer reach"),
    Ccp: Pass::function("ccp", &ccp::propagate_constants,
        "Propagate constants through phis, branches and loops"),
    DeadStores: Pass::function("eliminate-dead-stores", &dead::remove_dead_stores,
        "Remove stores that are overwritten before anything can read them")
        .repeating_after(EXPANDERS).on_clean_code(),
    UnreadStores: Pass::module("eliminate-unread-shared-stores", &dead::remove_unread_stores,
        "Remove the stores to Workgroup and Private variables that nothing reads")
        .only_if(dead::has_internal_variables),
    OneTripLoops: Pass::function("eliminate-one-trip-loops", &control::remove_one_trip_loops,
        "Remove the loops whose body is known to run at most once")
        .repeating_after(EXPANDERS),
    MergeBlocks: Pass::function("merge-blocks", &control::merge_blocks,
        "Join each block to a successor that only it leads to"),
    CleanCfg: Pass::function("cfg-cleanup", &control::clean_cfg,
        "Remove unreachable blocks, and control flow that only forwards")
        .repeating_after(&[Simplify, DeadCode, Unroll, UnrollThrifty, UnrollShort, OneTripLoops, IfConversion, CommonCode]),
    CommonCode: Pass::function("hoist-common-code", &control::hoist_common_code,
        "Run once, outside a selection, what both of its arms do")
        .repeating_after(EXPANDERS).or_after_enough(&[IfConversion, Licm]).on_clean_code(),
    Vectorize: Pass::function("vectorize", &vectorize::vectorize,
        "Turn the same work on each lane into work on the whole vector")
        .repeating_after(EXPANDERS).or_after_enough(&[Vectorize]).on_clean_code(),
    EqualSelections: Pass::function("reuse-equal-selections", &control::reuse_equal_selections,
        "Reuse what an earlier selection on the same condition has computed")
        .repeating_after(EXPANDERS).or_after_enough(&[EqualSelections]).on_clean_code(),
    Checks: Pass::function("decide-checks", &ranges::decide_checks,
        "Remove the bounds checks and loop guards that can never fire")
        .repeating_after(EXPANDERS).on_clean_code(),
    MatrixChains: Pass::function("reorder-matrix-chains", &reassociate::reorder_matrix_chains,
        "Send a vector through each factor of a matrix product, in place of multiplying the matrices")
        .repeating_after(&[Simplify]).on_clean_code(),
    Regroup: Pass::function("regroup-products", &reassociate::regroup_products,
        "Multiply scalars and invariant factors together first, and take common factors out of sums"),
    IfConversion: Pass::function("if-conversion", &control::convert_ifs,
        "Turn small selections into selects")
        .on_clean_code(),
    Unroll: Pass::function("loop-unroll", &|ed, cx| control::unroll_loops(ed, cx, Unrolling::Always),
        "Unroll the loops marked Unroll whose trip count is known")
        .disabling(&[UnrollThrifty]),
    UnrollThrifty: Pass::function("loop-unroll-thrifty", &|ed, cx| control::unroll_loops(ed, cx, Unrolling::Thrifty),
        "As --loop-unroll, but not around a loop that stays, nor large loops with early exits")
        .disabling(&[UnrollShort]),
    // Copying a loop of more trips would take longer than all the rest of a specialized variant.
    UnrollShort: Pass::function("loop-unroll-short", &|ed, cx| control::unroll_loops(ed, cx, Unrolling::SHORT),
        "As --loop-unroll-thrifty, for loops of at most 256 trips"),
    DeadLanes: Pass::function("vector-dce", &dead::remove_dead_lanes,
        "Remove the work that goes only into unused vector lanes")
        .repeating_after(EXPANDERS).on_clean_code(),
    DeadCode: Pass::function("eliminate-dead-code", &dead::remove_dead_code,
        "Remove the code, branches and loops that no side effect needs")
        .repeating_after(&[Ssa, Simplify, Unroll, UnrollThrifty, UnrollShort, ArrayCopies, DeadStores,
            CommonCode, IfConversion, DeadLanes, Vectorize, LoadSize, OneTripLoops, EqualSelections, Checks,
            MatrixChains]),
    AllDead: Pass::module("eliminate-dead-code-aggressive",
        &|module, cx| [DeadCode, DeadFunctions, DeadGlobals].into_iter().for_each(|pass| cx.run(module, pass)),
        "Remove dead code, then dead functions and globals")
        .disabling(&[DeadCode, DeadFunctions, DeadGlobals]),
    DeadGlobals: Pass::module("eliminate-dead-variables", &|module, cx| dead::remove_dead_globals(module, cx.settings),
        "Remove unused variables, constants, types and debug information"),
    UnifyConstants: Pass::module("unify-const", &|module, _| duplicates::unify_constants(module),
        "Unify equal constants and plain types"),

    // For HLSL front ends, and for reshaping resources.
    StartLegalizing: Pass::required("legalize-hlsl", &legalize::prepare, "").without_flag(),
    // It may leave phis that are not legal, for the steps after it.
    ResolveResources: Pass::function("legalize-hlsl", &legalize::resolve, "").without_flag(),
    DropResourceStatics: Pass::module("legalize-hlsl",
        &|module, _| legalize::remove_unused_resource_statics(module), "").without_flag(),
    InlineOpaque: Pass::module("inline-entry-points-opaque", &legalize::inline_opaque_calls,
        "Inline the functions that take or return an image or a sampler"),
    FixStorageClass: Pass::function("fix-storage-class", &legalize::fix_types,
        "Give each derived pointer the storage class and the pointee of its base, and each image its variable's type"),
    FixCallArguments: Pass::function("fix-func-call-param", &legalize::copy_chain_arguments,
        "Pass a temporary in place of a pointer into a local variable"),
    FixInterpolants: Pass::function("interp-fixup", &legalize::fix_interpolants,
        "Let InterpolateAt* name the input that its operand was loaded from"),
    PlaceInterlocks: Pass::module("dedupe-interlock-invocation", &legalize::place_interlocks,
        "Begin and end the invocation interlock exactly once"),
    FlattenResourceArrays: Pass::module("legalize-multidim-array", &|module, _| resources::flatten_resource_arrays(module),
        "Give arrays of resources one dimension")
        .changing_meaning(),
    ConstantDescriptorIndices: Pass::function("replace-desc-array-access-using-var-index",
        &legalize::make_descriptor_indices_constant,
        "Replace each variable index into an array of descriptors by a branch with a constant one on each arm"),
    ScatterDescriptors: Pass::required("descriptor-scalar-replacement",
        &|module, cx| resources::scatter_descriptors(module, cx.settings, Aggregates::Both),
        "Give each part of an array or struct of resources its own variable and binding")
        .changing_meaning().disabling(&[ScatterDescriptorStructs, ScatterDescriptorArrays]),
    ScatterDescriptorStructs: Pass::required("descriptor-composite-scalar-replacement",
        &|module, cx| resources::scatter_descriptors(module, cx.settings, Aggregates::Structs),
        "As --descriptor-scalar-replacement, for structs and arrays of them")
        .changing_meaning(),
    ScatterDescriptorArrays: Pass::required("descriptor-array-scalar-replacement",
        &|module, cx| resources::scatter_descriptors(module, cx.settings, Aggregates::Arrays),
        "As --descriptor-scalar-replacement, for arrays")
        .changing_meaning(),
    CombineSamplers: Pass::needing_value("convert-to-sampled-image",
        "Turn the image and the sampler at each of these bindings into a combined image sampler")
        .taking("\"SET:BINDING ...\"", |text| BoundAction::required(resources::parse_slots(text),
            |module, slots| resources::convert_to_sampled_images(module, slots)))
        .changing_meaning(),
    SplitSamplers: Pass::required("split-combined-image-sampler", &resources::split_combined_image_samplers,
        "Split each combined image sampler into an image and a sampler at the same binding")
        .changing_meaning(),
    ResolveBindings: Pass::required("resolve-binding-conflicts", &|module, _| resources::resolve_binding_conflicts(module),
        "Renumber bindings until no entry point uses two variables with the same one")
        .changing_meaning(),

    // What `-Os` adds, and what tidies a module's form.
    InlineForSize: Pass::module("inline-for-size", &size::inline_for_size,
        "Inline the functions whose copies are smaller than they and their calls"),
    InlineToFold: Pass::module("inline-to-fold", &size::inline_to_fold,
        "Inline the functions that their callers' constants fold, if a trial makes the module smaller"),
    Signatures: Pass::module("simplify-signatures", &signatures::simplify_signatures,
        "Pass values instead of pointers, and drop constant and unused arguments and unused results")
        .only_if(|module| module.functions.len() > 1),
    MergeFunctions: Pass::module("merge-functions", &size::merge_functions,
        "Merge identical functions"),
    WrapKills: Pass::module("wrap-opkill", &|module, _| size::wrap_kills(module),
        "Move each OpKill that a continue construct can call into a function of its own"),
    DeadMembers: Pass::module("eliminate-dead-members", &|module, cx| size::remove_dead_members(module, cx, Gaps::Allowed),
        "Remove unused struct members; the others keep their offsets and names")
        .disabling(&[DeadTrailingMembers]),
    DeadTrailingMembers: Pass::module("eliminate-dead-members-without-gaps",
        &|module, cx| size::remove_dead_members(module, cx, Gaps::Avoided),
        "As --eliminate-dead-members, but a block loses only members at its end"),
    DeadConstants: Pass::module("eliminate-dead-const", &|module, cx| size::remove_dead_constants(module, cx.settings),
        "Remove unused constants")
        .disabling(&[DeadGlobals]),
    TrimInterfaces: Pass::module("remove-unused-interface-variables",
        &|module, cx| size::remove_unused_interface_variables(module, cx.settings),
        "Take unused variables off each entry point's list; other stages may then no longer match")
        .changing_meaning(),
    UnifyTypes: Pass::module("unify-types", &|module, cx| duplicates::unify_types(module, cx.settings),
        "Remove repeated declarations of all kinds, but never a struct that reflection shows"),
    Duplicates: Pass::module("remove-duplicates", &|module, cx| duplicates::remove_duplicates(module, cx.settings),
        "As --unify-types; also unify the structs that reflection shows, if their names are equal")
        .disabling(&[UnifyTypes]),
    FlattenDecorations: Pass::module("flatten-decorations", &|module, _| size::flatten_decorations(module),
        "Replace decoration groups with plain decorations"),
    TrimCapabilities: Pass::module("trim-capabilities", &|module, _| size::trim_capabilities(module),
        "Remove the capabilities, extensions and imports that are provably not needed"),
    CompactIds: Pass::module("compact-ids", &|module, _| module.forget_ids(),
        "Number the ids from 1, without gaps"),
    CanonicalIds: Pass::module("canonicalize-ids", &|module, _| size::canonicalize_ids(module),
        "Derive ids from content, so that similar modules compress better together"),

    // What clients of spirv-opt pick by name. Some share one of the stronger passes above.
    LocalAccessChains: Pass::function("convert-local-access-chains", &ssa::promote_variables,
        "Replace access chains into local variables with extracts and inserts; as --ssa-rewrite")
        .disabling(&[Ssa]),
    LocalSingleStore: Pass::function("eliminate-local-single-store", &ssa::promote_variables,
        "Replace the local variables that are stored once; as --ssa-rewrite")
        .disabling(&[Ssa]),
    LocalMultiStore: Pass::function("eliminate-local-multi-store", &ssa::promote_variables,
        "Replace the local variables that are stored many times; as --ssa-rewrite")
        .disabling(&[Ssa]),
    LocalRedundancy: Pass::function("local-redundancy-elimination", &simplify::remove_redundancy,
        "Reuse the values that a block has computed; as --redundancy-elimination")
        .disabling(&[Redundancy]),
    CombineChains: Pass::function("combine-access-chains", &pointer_chains::join_chains,
        "Join an access chain to the one that it is based on; includes --simplify-instructions")
        .disabling(&[Rules]),
    InsertExtract: Pass::function("eliminate-insert-extract", &|ed, cx| simplify::simplify(ed, cx, Work::RULES),
        "Take an extracted part from where it was inserted; as --simplify-instructions")
        .disabling(&[Rules]),
    // The rules see through the inserts into structs and arrays, and lanes do the same for vectors.
    DeadInserts: Pass::function("eliminate-dead-inserts",
        &|ed, cx| [Rules, DeadLanes, DeadCode].into_iter().for_each(|pass| cx.run(ed, pass)),
        "Remove inserts that nothing reads; as --simplify-instructions --vector-dce --eliminate-dead-code")
        .disabling(&[DeadLanes]),
    LoadSize: Pass::function("reduce-load-size", &|ed, cx| load_size::reduce_load_size(ed, cx, &Default::default()),
        "Load only the used parts of a struct or array, if they are less than SHARE of it (0.9)")
        .taking("SHARE", |text| BoundAction::function(text.parse(), load_size::reduce_load_size))
        .repeating_after(EXPANDERS).on_clean_code(),
    Licm: Pass::function("loop-invariant-code-motion", &motion::hoist_invariants,
        "Compute before a loop what is the same on every trip")
        .repeating_after(EXPANDERS).on_clean_code(),
    Sink: Pass::function("code-sink", &motion::sink_code,
        "Move arithmetic and read-only loads into the one branch that needs them"),
    Strength: Pass::function("strength-reduction", &strength::reduce_strength,
        "Turn multiplication and unsigned division by a power of two into shifts and masks"),
    RelaxFloats: Pass::required("relax-float-ops", &precision::relax_float_ops,
        "Decorate every 32-bit float operation with RelaxedPrecision")
        .changing_meaning(),
    RelaxedToHalf: Pass::required("convert-relaxed-to-half", &precision::convert_relaxed_to_half,
        "Do RelaxedPrecision arithmetic in 16-bit floats, and remove that decoration")
        .changing_meaning(),
    SpreadVolatile: Pass::required("spread-volatile-semantics", &memory_model::spread_volatile_semantics,
        "Make volatile the built-ins that can change in ray tracing, and HelperInvocation from SPIR-V 1.6"),
    UpgradeMemoryModel: Pass::required("upgrade-memory-model", &memory_model::upgrade_memory_model,
        "Change to the Vulkan memory model, which raises the SPIR-V version to at least 1.3"),
    RobustAccess: Pass::required("graphics-robust-access", &robust::clamp_accesses,
        "Clamp the indices of access chains and vectors, and the coordinates of texel pointers")
        .changing_meaning(),

    // What fits a module to a driver, an API or a pipeline layout.
    ScatterInterface: Pass::required("interface-variable-scalar-replacement",
        &|module, _| resources::scatter_interface_variables(module),
        "Give each element and column of an input or output its own variable and location")
        .changing_meaning(),
    SwitchSet: Pass::needing_value("switch-descriptorset",
        "Move the resources of descriptor set FROM to set TO")
        .taking("FROM:TO", |text| BoundAction::required(text.parse(), |module, it: &resources::SetSwitch| it.apply(module)))
        .changing_meaning(),
    PackStruct: Pass::needing_value("struct-packing",
        "Lay out the struct NAME afresh by RULE, such as std140, std430, scalar or hlslCbuffer")
        .taking("NAME:RULE", |text| BoundAction::required(text.parse(), |module, it: &packing::Packing| it.apply(module)))
        .changing_meaning(),
    Reconvergence: Pass::needing_value("modify-maximal-reconvergence",
        "Add the execution mode MaximallyReconvergesKHR to every entry point, or remove it")
        .taking("MODE", |text| BoundAction::required(text.parse(), |module, it: &reconvergence::Reconvergence| it.apply(module)))
        .changing_meaning(),
    InvalidOpcodes: Pass::module("replace-invalid-opcode", &legalize::remove_invalid_opcodes,
        "Replace with zero the derivatives and implicit-LOD samples of stages that have none, with a warning")
        .changing_meaning(),
    ForwardReferences: Pass::module("fix-opextinst-opcodes", &|module, _| legalize::mark_forward_references(module),
        "Use OpExtInstWithForwardRefsKHR for just the debug information that names something later"),
    RemoveDontInline: Pass::module("remove-dont-inline", &|module, _| dont_inline::remove_dont_inline(module),
        "Take DontInline off every function"),
    // It asks other features of the device, and the interpreter cannot run the originals.
    AmdToKhr: Pass::required("amd-ext-to-khr", &amd::replace_amd_extensions,
        "Replace AMD's ballot, GCN and trinary min/max instructions with core and KHR ones")
        .changing_meaning(),
    BreakFromDeadEnds: Pass::function("workaround-1209", &control::break_from_dead_ends,
        "Replace each OpUnreachable in a loop with a break, for drivers that mishandle it"),
    UnrollPartially: Pass::needing_value("loop-unroll-partial",
        "Repeat the body of each loop marked Unroll N times in the loop")
        .taking("N", |text| BoundAction::function(text.parse(), |ed, cx, &factor| control::unroll_partially(ed, cx, factor))),

    // What removes debug information and reflection.
    StripDebug: Pass::required("strip-debug", &strip::strip_debug,
        "Remove names, lines, sources and the debug information sets"),
    StripNonSemantic: Pass::required("strip-nonsemantic", &strip::strip_non_semantic,
        "Remove every NonSemantic set, DebugPrintf included, and the decorations for reflection"),
    StripReflect: Pass::required("strip-reflect", &strip::strip_non_semantic,
        "As --strip-nonsemantic")
        .disabling(&[StripNonSemantic]),
    KeepLines: Pass::required("keep-lines", &strip::keep_lines,
        "Remove variables, types and source text from debug information; keep files, lines and functions"),

    // For specialization constants, and for the interface between stages.
    SetDefaults: Pass::needing_value("set-spec-const-default-value",
        "Change the defaults of specialization constants; ids that the module lacks are ignored")
        .taking("\"ID:VALUE ...\"", |text| BoundAction::required(specialize::parse_defaults(text), specialize::set_defaults))
        .changing_meaning(),
    FreezeConstants: Pass::required("freeze-spec-const", &specialize::freeze_all,
        "Turn specialization constants into ordinary ones, with their defaults")
        .changing_meaning(),
    FoldSpecConstants: Pass::module("fold-spec-const-op-composite", &specialize::fold_constants,
        "Fold the specialization operations and composites that their operands decide"),
    TrimVertexInputs: Pass::module("eliminate-dead-input-components",
        &|module, _| stages::trim_aggregates(module, Side::Input, |model| model == ExecutionModel::Vertex),
        "Drop the unused trailing elements and members of a vertex shader's inputs"),
    TrimVertexInputsSafely: Pass::module("eliminate-dead-input-components-safe", &|module, cx| cx.run(module, TrimVertexInputs),
        "As --eliminate-dead-input-components")
        .disabling(&[TrimVertexInputs]),
    TrimInputs: Pass::module("eliminate-dead-input-components-all",
        &|module, _| stages::trim_aggregates(module, Side::Input, |_| true),
        "As --eliminate-dead-input-components, in any stage; the stage before must then be trimmed too")
        .changing_meaning(),
    TrimOutputs: Pass::module("eliminate-dead-output-components",
        &|module, _| stages::trim_aggregates(module, Side::Output, |_| true),
        "Drop the unused trailing elements and members of outputs; the next stage must be trimmed too")
        .changing_meaning(),
    DeadOutputStores: Pass::needing_value("eliminate-dead-output-stores",
        "Remove the stores to outputs that are not in LIVE, a list of locations and built-ins like 0,4;b3")
        .taking("LIVE", |text| BoundAction::required(stages::Live::parse(text), stages::eliminate_dead_output_stores))
        .changing_meaning(),
}

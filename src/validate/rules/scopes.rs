//! Scopes and memory semantics.

use crate::binary::RawInst;
use crate::grammar::spirv::{Capability, MemorySemantics as Bits, Scope};
use crate::grammar::{Op, Version};
use crate::validate::entry::{COMPUTE, Models, RAY_TRACING, StageRule};
use crate::validate::error::Check;
use crate::validate::module::Module;
use crate::validate::ty::{INT32, Id};

const IN_WORKGROUPS: Models = COMPUTE.union(Models::TessellationControl);

static WORKGROUP_EXECUTION: StageRule = StageRule {
    what: "the execution scope Workgroup",
    models: IN_WORKGROUPS,
    vuid: "StandaloneSpirv-None-04637",
};
static WORKGROUP_MEMORY: StageRule = StageRule {
    what: "the memory scope Workgroup",
    models: IN_WORKGROUPS,
    vuid: "StandaloneSpirv-None-07321",
};
static WORKGROUP_MEMORY_IN_GLSL: StageRule = StageRule {
    what: "the memory scope Workgroup with the GLSL450 memory model",
    models: Models::TessellationControl.complement(),
    vuid: "StandaloneSpirv-ExecutionModel-07320",
};
static SHADER_CALL: StageRule = StageRule {
    what: "the memory scope ShaderCallKHR",
    models: RAY_TRACING,
    vuid: "StandaloneSpirv-None-04640",
};

const ACQUIRING: Bits = Bits::ACQUIRE.union(Bits::ACQUIRE_RELEASE);
const RELEASING: Bits = Bits::RELEASE.union(Bits::ACQUIRE_RELEASE);
const ORDERS: Bits = ACQUIRING.union(RELEASING).union(Bits::SEQUENTIALLY_CONSISTENT);
/// The kinds of memory that Vulkan can order.
const MEMORIES: Bits = Bits::UNIFORM_MEMORY
    .union(Bits::WORKGROUP_MEMORY)
    .union(Bits::IMAGE_MEMORY)
    .union(Bits::OUTPUT_MEMORY);

/// The value of a scope or of memory semantics, where it is known.
fn control_word(module: &Module, what: &str, id: Id) -> Check<Option<u32>> {
    module.expect(what, id, INT32)?;
    let def = module.def(id);
    let may_specialize =
        module.has(Capability::CooperativeMatrixKHR) || module.has(Capability::CooperativeMatrixNV);
    let is_fixed =
        matches!(def.op, Op::Constant | Op::ConstantNull) || (may_specialize && def.is_constant());
    ensure!(is_fixed || !module.has(Capability::Shader), "{what} %{id} must be an OpConstant");
    Ok(module.integer(id).map(|value| value as u32))
}

/// The scope, if it is known and the rules of full mode apply to it.
pub fn scope(module: &Module, id: Id) -> Check<Option<Scope>> {
    let scope = control_word(module, "the scope", id)?.map(Scope::from_u32);
    ensure!(scope != Some(None), "%{id} is not a scope");
    Ok(scope.flatten().filter(|_| module.is_full()))
}

pub fn execution_scope(module: &Module, inst: &RawInst, id: Id) -> Check {
    if allowed_execution_scope(module, id)? == Some(Scope::Workgroup) {
        module.demand_stage(inst, &WORKGROUP_EXECUTION);
    }
    Ok(())
}

/// Checks what does not depend on the stage. Returns the scope if Vulkan's rules apply to it.
pub fn allowed_execution_scope(module: &Module, id: Id) -> Check<Option<Scope>> {
    let Some(scope) = scope(module, id)?.filter(|_| module.is_vulkan()) else { return Ok(None) };
    ensure!(
        matches!(scope, Scope::Workgroup | Scope::Subgroup),
        vuid: "StandaloneSpirv-None-04636",
        "in Vulkan, the execution scope must be Workgroup or Subgroup, not {scope:?}"
    );
    Ok(Some(scope))
}

pub fn memory_scope(module: &Module, inst: &RawInst, id: Id) -> Check<Option<Scope>> {
    use Capability::*;
    let Some(scope) = scope(module, id)? else { return Ok(None) };
    let has_model = module.has(VulkanMemoryModel);
    match scope {
        Scope::QueueFamily => {
            ensure!(has_model, "the scope QueueFamily needs the capability VulkanMemoryModel");
        }
        Scope::Device => ensure!(
            !has_model || module.has(VulkanMemoryModelDeviceScope),
            "the scope Device needs the capability VulkanMemoryModelDeviceScope"
        ),
        _ if !module.is_vulkan() => {}
        Scope::CrossDevice => {
            fail!(vuid: "StandaloneSpirv-None-04638", "Vulkan has no memory scope CrossDevice")
        }
        Scope::Subgroup => ensure!(
            module.options.target_env.is_some_and(|env| env.max_version() > Version::v1(0))
                || module.has(SubgroupBallotKHR)
                || module.has(SubgroupVoteKHR),
            vuid: "StandaloneSpirv-SubgroupVoteKHR-07951",
            "in Vulkan 1.0, the memory scope Subgroup needs a capability for subgroups"
        ),
        Scope::Workgroup => {
            module.demand_stage(inst, &WORKGROUP_MEMORY);
            if !has_model {
                module.demand_stage(inst, &WORKGROUP_MEMORY_IN_GLSL);
            }
        }
        Scope::ShaderCallKHR => module.demand_stage(inst, &SHADER_CALL),
        Scope::Invocation => {}
    }
    Ok(Some(scope))
}

/// Checks a memory scope and the semantics after it: one, or two for a compare-exchange.
pub fn ordering(module: &Module, inst: &RawInst, scope: Id, semantics: &[Id]) -> Check {
    let scope = memory_scope(module, inst, scope)?;
    let mut equal = None;
    for &id in semantics {
        let bits = control_word(module, "the memory semantics", id)?.map(Bits::from_bits_retain);
        let Some(bits) = bits else { continue };
        ensure!(
            (bits & ORDERS).bits().count_ones() <= 1,
            vuid: module.in_vulkan("StandaloneSpirv-MemorySemantics-10865"),
            "%{id} names more than one memory order"
        );
        if module.is_full() {
            check_capabilities(module, bits)?;
            let rules = rules(module, inst.op, scope, bits);
            let unequal = equal.replace(bits).map(|equal| unequal_rules(module, equal, bits));
            if let Some((_, vuid, rule)) =
                rules.iter().chain(unequal.iter().flatten()).find(|(is_broken, ..)| *is_broken)
            {
                let vuid = format!("StandaloneSpirv-{vuid}");
                fail!(vuid: module.in_vulkan(&vuid), "the memory semantics %{id} {rule}");
            }
        }
    }
    Ok(())
}

fn check_capabilities(module: &Module, bits: Bits) -> Check {
    let of_model = Bits::OUTPUT_MEMORY | Bits::MAKE_AVAILABLE | Bits::MAKE_VISIBLE | Bits::VOLATILE;
    for (needing, capability) in
        [(Bits::UNIFORM_MEMORY, Capability::Shader), (of_model, Capability::VulkanMemoryModel)]
    {
        let is_allowed = !bits.intersects(needing) || module.has(capability);
        ensure!(is_allowed, "these memory semantics need the capability {capability:?}");
    }
    Ok(())
}

/// Whether a rule is broken, its VUID, and what it says of the semantics.
type Rule = (bool, &'static str, &'static str);

/// The Vulkan memory model brings Vulkan's rules into any environment.
fn follows_vulkan(module: &Module) -> bool {
    module.is_vulkan() || module.has(Capability::VulkanMemoryModel)
}

#[rustfmt::skip]
fn rules(module: &Module, op: Op, scope: Option<Scope>, bits: Bits) -> [Rule; 12] {
    use Op::*;
    let (vulkan, any) = (follows_vulkan(module), |some| bits.intersects(some));
    let is_barrier = matches!(op, ControlBarrier | MemoryBarrier | ControlBarrierArriveINTEL
        | ControlBarrierWaitINTEL | MemoryNamedBarrier);
    [
        (matches!(op, AtomicStore | AtomicFlagClear) && any(ACQUIRING),
            "MemorySemantics-10867", "of a store cannot acquire"),
        (op == AtomicLoad && any(RELEASING),
            "MemorySemantics-10868", "of a load cannot release"),
        (vulkan && any(Bits::SEQUENTIALLY_CONSISTENT),
            "MemorySemantics-10866", "cannot be sequentially consistent"),
        (vulkan && op == MemoryBarrier && !any(ORDERS),
            "MemorySemantics-10869", "of a memory barrier cannot be relaxed"),
        (vulkan && any(ORDERS) && !any(MEMORIES),
            "MemorySemantics-10870", "have an order, and so must name a kind of memory"),
        (vulkan && any(MEMORIES) && !any(ORDERS),
            "MemorySemantics-10871", "name a kind of memory, and so must have an order"),
        (any(Bits::MAKE_AVAILABLE) && !any(RELEASING),
            "MemorySemantics-10872", "must release what they make available"),
        (any(Bits::MAKE_VISIBLE) && !any(ACQUIRING),
            "MemorySemantics-10873", "must acquire what they make visible"),
        (is_barrier && any(Bits::VOLATILE),
            "MemorySemantics-13551", "of a barrier cannot be volatile"),
        (vulkan && op == ControlBarrierArriveINTEL && any(ORDERS - Bits::RELEASE),
            "MemorySemantics-13556", "of an arrival can only release"),
        (vulkan && op == ControlBarrierWaitINTEL && any(ORDERS - Bits::ACQUIRE),
            "MemorySemantics-13557", "of a wait can only acquire"),
        (vulkan && scope == Some(Scope::Invocation) && any(ORDERS),
            "None-04641", "must be relaxed in the scope Invocation"),
    ]
}

/// The rules for what a compare-exchange does when the values differ.
#[rustfmt::skip]
fn unequal_rules(module: &Module, equal: Bits, unequal: Bits) -> [Rule; 5] {
    let (vulkan, added) = (follows_vulkan(module), unequal - equal);
    let is_stronger = added.contains(Bits::SEQUENTIALLY_CONSISTENT)
        || (unequal.contains(Bits::ACQUIRE) && !equal.intersects(ORDERS));
    [
        (unequal.intersects(RELEASING),
            "UnequalMemorySemantics-10875", "of a failed exchange cannot release"),
        (is_stronger,
            "UnequalMemorySemantics-10876", "cannot be stronger than those of the exchange"),
        (vulkan && added.intersects(MEMORIES),
            "UnequalMemorySemantics-10877", "cannot name more memory than those of the exchange"),
        (added.contains(Bits::MAKE_VISIBLE),
            "UnequalMemorySemantics-10878", "can make visible only if those of the exchange do"),
        ((equal ^ unequal).contains(Bits::VOLATILE),
            "UnequalMemorySemantics-10879", "must be as volatile as those of the exchange"),
    ]
}

//! Which invocations run, and the built-in inputs that tell each where it stands.

use super::subgroup::SUBGROUP_SIZE;
use crate::grammar::spirv::BuiltIn;
use crate::interpret::inputs::{Inputs, mix};
use crate::interpret::place::{Port, PortName};
use crate::interpret::program::Program;

/// How many invocations of a workgroup run if they cannot see each other.
const SAMPLED_INVOCATIONS: u32 = 4;

/// The original decides it for both modules.
pub struct Launch {
    pub(super) invocations: Vec<u32>,
    pub(super) is_lockstep: bool,
    workgroup_id: [u64; 3],
}

impl Launch {
    /// Every invocation of the first workgroup.
    pub fn whole(program: &Program) -> Self {
        let count = program.workgroup.map_or(1, |size| size.iter().product());
        let is_lockstep = program.uses_subgroups && count > 1;
        Self { invocations: (0..count).collect(), workgroup_id: [0; 3], is_lockstep }
    }

    pub fn seeded(program: &Program, inputs: &Inputs) -> Self {
        let (mut launch, noise) = (Self::whole(program), inputs.noise(0));
        // Most shaders leave at once if their index is past a small seeded size.
        if noise.is_multiple_of(3) {
            launch.workgroup_id = [1, 2, 3].map(|axis| mix(noise, axis) % 3);
        }
        let count = launch.invocations.len() as u32;
        if count > SAMPLED_INVOCATIONS && !program.uses_shared_memory && !program.uses_subgroups {
            let row = program.workgroup.map_or(1, |size| size[0]);
            let any = (noise >> 32) as u32;
            launch.invocations = [0, 1 + any % 3, row + any % 2, any].map(|it| it % count).to_vec();
            launch.invocations.sort_unstable();
            launch.invocations.dedup();
        }
        launch
    }

    pub fn is_alone(&self) -> bool {
        self.invocations.len() == 1
    }

    /// `None` for an input that is seeded.
    pub(super) fn built_in(&self, program: &Program, port: Port, invocation: u32) -> Option<u64> {
        let PortName::BuiltIn(built_in) = port.name else { return None };
        let size = program.workgroup.unwrap_or([1; 3]).map(u64::from);
        let (index, axis) = (u64::from(invocation), port.component as usize % 3);
        let local = index / size[..axis].iter().product::<u64>() % size[axis];
        let (workgroup, width) = (self.workgroup_id[axis], u64::from(SUBGROUP_SIZE));
        let own_bit = 1 << (index % width);
        let mask = |bits: u64| if port.component == 0 { bits } else { 0 };
        Some(match BuiltIn::from_u32(built_in)? {
            BuiltIn::LocalInvocationId => local,
            BuiltIn::LocalInvocationIndex => index,
            BuiltIn::InvocationId if program.workgroup.is_some() => index,
            BuiltIn::WorkgroupId => workgroup,
            BuiltIn::NumWorkgroups => workgroup + 1,
            BuiltIn::WorkgroupSize => size[axis],
            BuiltIn::GlobalInvocationId => workgroup * size[axis] + local,
            BuiltIn::SubgroupSize => width,
            BuiltIn::SubgroupId => index / width,
            BuiltIn::NumSubgroups => size.iter().product::<u64>().div_ceil(width),
            BuiltIn::SubgroupLocalInvocationId => index % width,
            BuiltIn::SubgroupEqMask => mask(own_bit),
            BuiltIn::SubgroupLtMask => mask(own_bit - 1),
            BuiltIn::SubgroupLeMask => mask(2 * own_bit - 1),
            BuiltIn::SubgroupGeMask => mask(!(own_bit - 1)),
            BuiltIn::SubgroupGtMask => mask(!(2 * own_bit - 1)),
            BuiltIn::HelperInvocation => 0,
            _ => return None,
        })
    }
}

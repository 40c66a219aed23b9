//! Which invocations run, and the built-in inputs that tell each where it stands.

use super::subgroup::SUBGROUP_SIZE;
use crate::eval::{Scalar, from_f64, to_f64};
use crate::grammar::spirv::BuiltIn;
use crate::interpret::inputs::{Inputs, mix};
use crate::interpret::place::{Port, PortName};
use crate::interpret::program::{Grouping, Pin, Program};
use crate::sort::Sort;

/// How many invocations of a workgroup run if they cannot see each other.
const SAMPLED_INVOCATIONS: u32 = 4;

/// How far the interpolated inputs of a quad lie apart, as a share of their range. Close
/// neighbours seldom branch differently, which keeps derivatives defined.
const QUAD_SPREADS: [f64; 5] = [1.0 / 16.0, 1.0, 1.0 / 32.0, 1.0 / 32.0, 0.5];

/// One launch serves both modules.
pub struct Launch {
    pub(super) invocations: Vec<u32>,
    pub(super) is_lockstep: bool,
    pub(super) checks_uniformity: bool,
    /// The distance between the two rows of a quad, if the invocations form quads.
    pub(super) quad_row: Option<u32>,
    /// An invocation that is a helper from the start.
    pub(super) helper: Option<u32>,
    workgroup_id: [u64; 3],
}

impl Launch {
    /// Every invocation of the first workgroup.
    pub fn whole(program: &Program) -> Self {
        Self::of(program, program.workgroup.map_or(1, |size| size.iter().product()))
    }

    fn of(program: &Program, count: u32) -> Self {
        let quad_row = match program.grouping {
            _ if count == 1 || !program.uses_derivatives => None,
            Grouping::Fragments => Some(2),
            Grouping::Workgroup { quad_row } => quad_row,
            _ => None,
        };
        Self {
            invocations: (0..count).collect(),
            is_lockstep: program.uses_subgroups && count > 1 || quad_row.is_some(),
            checks_uniformity: false,
            quad_row,
            helper: None,
            workgroup_id: [0; 3],
        }
    }

    /// `program` is the original's, and `other` what it is compared with.
    pub fn seeded(program: &Program, other: &Program, inputs: &Inputs) -> Self {
        let requires_uniformity = program.requires_uniformity || other.requires_uniformity;
        let sees_neighbours = program.uses_derivatives || program.uses_subgroups;
        let mut launch = match program.grouping {
            Grouping::Alone | Grouping::Workgroup { .. } => Self::sampled(program, inputs),
            // A lone invocation neither races nor diverges, so more of its outputs are defined.
            _ if inputs.seed % 4 == 3 => Self::of(program, 1),
            // Flat inputs differ only between quads.
            Grouping::Fragments if requires_uniformity => Self::of(program, 8),
            _ => Self::of(program, if requires_uniformity || sees_neighbours { 4 } else { 1 }),
        };
        if program.grouping == Grouping::Fragments && !launch.is_alone() && inputs.seed % 4 == 2 {
            launch.helper = Some(inputs.seed / 4 % 4);
        }
        Self { checks_uniformity: requires_uniformity && !launch.is_alone(), ..launch }
    }

    fn sampled(program: &Program, inputs: &Inputs) -> Self {
        let (mut launch, noise) = (Self::whole(program), inputs.noise(0));
        // Most shaders leave at once if their index is past a small seeded size.
        if noise.is_multiple_of(3) {
            launch.workgroup_id = [1, 2, 3].map(|axis| mix(noise, axis) % 3);
        }
        let count = launch.invocations.len() as u32;
        if count > SAMPLED_INVOCATIONS && !program.uses_shared_memory && !launch.is_lockstep {
            let row = program.workgroup.map_or(1, |size| size[0]);
            let any = (noise >> 32) as u32;
            launch.invocations = [0, 1 + any % 3, row + any % 2, any].map(|it| it % count).to_vec();
            launch.invocations.stable_sort();
            launch.invocations.dedup();
        }
        launch
    }

    pub fn is_alone(&self) -> bool {
        self.invocations.len() == 1
    }

    pub(super) fn seeded_input(
        &self,
        program: &Program,
        pin: &Pin,
        index: u32,
        inputs: &Inputs,
    ) -> u64 {
        let variant = |number| inputs.port(pin.port, pin.scalar, number);
        let built_in = match pin.port.name {
            PortName::BuiltIn(built_in) => BuiltIn::from_u32(built_in),
            PortName::Location { .. } => None,
        };
        let (quad, corner) = (index & !3, index % 4);
        match (program.grouping, built_in, pin.scalar) {
            (Grouping::Vertices, None | Some(BuiltIn::VertexIndex | BuiltIn::VertexId), _) => {
                variant(index)
            }
            (Grouping::Fragments, Some(BuiltIn::FragCoord), Scalar::Float { width })
                if pin.port.component < 2 =>
            {
                let offset = corner >> pin.port.component & 1;
                from_f64(to_f64(variant(quad), width) + f64::from(offset), width)
            }
            (Grouping::Fragments, _, Scalar::Float { width }) if !pin.is_flat && corner > 0 => {
                let [first, own] = [quad, index].map(|number| to_f64(variant(number), width));
                let spread = QUAD_SPREADS[inputs.seed as usize % QUAD_SPREADS.len()];
                from_f64(first + (own - first) * spread, width)
            }
            (Grouping::Fragments, None, _) | (Grouping::Fragments, _, Scalar::Float { .. }) => {
                variant(quad)
            }
            _ => variant(0),
        }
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
            BuiltIn::WorkgroupSize | BuiltIn::EnqueuedWorkgroupSize => size[axis],
            BuiltIn::GlobalSize => (workgroup + 1) * size[axis],
            BuiltIn::GlobalOffset => 0,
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
            BuiltIn::HelperInvocation => (self.helper == Some(invocation)).into(),
            _ => return None,
        })
    }
}

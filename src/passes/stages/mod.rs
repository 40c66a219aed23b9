//! What passes between the stages of a graphics pipeline.
//!
//! `interface` takes a stage's inputs and outputs apart into scalars, each with the port by which the
//! neighbouring stage knows it. `usage` finds what the code does with them. The rest edits one stage
//! by what is known of its neighbour. Whatever transform feedback captures is left alone.

mod constants;
mod interface;
mod outputs;
mod shrink;
mod usage;

use std::collections::BTreeSet;

pub use constants::{constant_outputs, substitute_inputs};
pub use interface::{Interface, Port, Side, Variable};
pub use outputs::{make_private, remove_dead_stores, remove_unused};
pub use shrink::{needed_parts, shrink};
pub use usage::Usage;

use super::Refusal;
use crate::grammar::spirv::{BuiltIn, ExecutionModel};
use crate::ir::{Module, View};

/// The built-in outputs that matter only if the next stage reads them, or is the rasterizer.
const OPTIONAL_BUILT_INS: [u32; 3] =
    [BuiltIn::PointSize as u32, BuiltIn::ClipDistance as u32, BuiltIn::CullDistance as u32];

/// The locations and built-ins that a stage needs of the one before.
#[derive(Default)]
pub struct Live {
    pub locations: BTreeSet<u32>,
    pub built_ins: BTreeSet<u32>,
}

impl Live {
    pub fn inputs_of(module: &Module) -> Result<Self, String> {
        let interface = Interface::of(module)?;
        let mut live = Self::default();
        for port in Usage::of(module, &interface).read_inputs(&interface) {
            match port {
                Port::Slot { location, .. } => live.locations.insert(location),
                Port::BuiltIn(built_in) => live.built_ins.insert(built_in),
            };
        }
        if interface.model == ExecutionModel::Fragment {
            live.built_ins.extend(OPTIONAL_BUILT_INS);
        }
        Ok(live)
    }

    /// Reads a list such as `0,1,4;b0,b3`, in which `b` marks a built-in.
    pub fn parse(text: &str) -> Result<Self, String> {
        let mut live = Self::default();
        for item in text.split([',', ';']).map(str::trim).filter(|item| !item.is_empty()) {
            let (set, number) = match item.strip_prefix(['b', 'B']) {
                Some(number) => (&mut live.built_ins, number),
                None => (&mut live.locations, item),
            };
            let wrong = |_| format!("`{item}` is neither a location nor a built-in such as b3");
            set.insert(number.parse().map_err(wrong)?);
        }
        Ok(live)
    }

    fn has(&self, port: Port) -> bool {
        match port {
            Port::Slot { location, .. } => self.locations.contains(&location),
            Port::BuiltIn(it) => self.built_ins.contains(&it) || !OPTIONAL_BUILT_INS.contains(&it),
        }
    }
}

pub fn eliminate_dead_output_stores(module: &mut Module, live: &Live) -> Result<(), Refusal> {
    let interface = Interface::of(module).map_err(Refusal::Unsupported)?;
    if interface.model == ExecutionModel::Fragment {
        return Err(Refusal::Unsupported("no stage follows a fragment shader".to_owned()));
    }
    let usage = Usage::of(module, &interface);
    remove_dead_stores(module, &interface, &usage, |port| live.has(port));
    Ok(())
}

/// Trims the arrays and structs on one side of a stage for which `applies` holds. Vectors stay, as
/// the neighbouring stage would have to change with them.
pub fn trim_aggregates(module: &mut Module, side: Side, applies: fn(ExecutionModel) -> bool) {
    let Some(interface) = Interface::of(module).ok().filter(|it| applies(it.model)) else { return };
    let usage = Usage::of(module, &interface);
    for (index, variable) in interface.variables_of(side) {
        if !module.globals.is_vector(interface.parts[variable.root].ty)
            && let Some(count) = needed_parts(module, &interface, &usage, index)
        {
            shrink(module, &interface, &usage, index, count);
        }
    }
}

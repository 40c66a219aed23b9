//! Robust access: clamps every index and texel coordinate into the bounds of what it selects from.
//!
//! The indices are all found before any is clamped, so that what cannot be made safe is refused and
//! a module that is safe already is left alone. An index is signed, as access chains read it. An
//! empty runtime array has no safe index, and is indexed at zero.

mod clamp;
mod sites;

use self::sites::Site;
use super::{ModuleContext, Refusal};
use crate::grammar::spirv::{self, AddressingModel, Capability};
use crate::grammar::{ExtSet, Op, encode_string};
use crate::ir::{Decoration, Decorations, Draft, Globals, Module, Section, Traits, View};

pub fn clamp_accesses(module: &mut Module, cx: &ModuleContext) -> Result<(), Refusal> {
    let features = cx.features(module);
    if !features.is_shader() || !is_logical(&module.globals) {
        let cause =
            "OpMemoryModel: only a shader with Logical addressing has bounds for all its pointers";
        return Err(Refusal::Unsupported(cause.to_owned()));
    }
    let sites = (0..module.functions.len()).map(|index| sites::find(&module.view(index)));
    let sites: Vec<Vec<Site>> = sites.collect::<Result<_, _>>()?;
    if sites.iter().all(Vec::is_empty) {
        return Ok(());
    }

    let globals = &mut module.globals;
    if sites.iter().flatten().any(Site::queries_image) {
        globals.declare_capability(Capability::ImageQuery);
    }
    let import = features.import(ExtSet::Glsl).unwrap_or_else(|| {
        let name: Vec<u32> = encode_string(b"GLSL.std.450").collect();
        globals.add(Draft::untyped(Op::ExtInstImport, &[]).literals(&name))
    });
    let non_uniform = non_uniform_mark(globals);
    for (index, sites) in sites.iter().enumerate() {
        module.edit(index, |ed| {
            for site in sites {
                clamp::Clamper { ed, import: import.into(), non_uniform, user: site.inst }
                    .clamp(site);
            }
        });
    }
    Ok(())
}

/// The set that holds `NonUniform` alone, if the module uses that decoration.
fn non_uniform_mark(globals: &mut Globals) -> Decorations {
    let is_used = globals.decoration_sets().all_traits().contains(Traits::NON_UNIFORM);
    let mark = Decoration::new(spirv::Decoration::NonUniform, &[]);
    globals.intern_decorations(is_used.then_some(mark))
}

fn is_logical(globals: &Globals) -> bool {
    let mut models = globals.section(Section::MemoryModel).map(|global| globals.inst(global));
    models.any(|model| {
        model.op == Op::MemoryModel && model.literal(0) == Some(AddressingModel::Logical as u32)
    })
}

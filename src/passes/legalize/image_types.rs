//! Gives each image value the type of the variable that it comes from.
//!
//! `[[vk::image_format]]` changes the type of a variable alone. DXC loads it as the type that the
//! source names, so that it fits the locals and parameters that it is copied through. Once those
//! copies are gone, the declared format can go to the uses.

use crate::grammar::Op;
use crate::grammar::spirv::StorageClass;
use crate::ir::{Draft, Editor, Intern, Local, Type, View};
use crate::passes::Context;

pub fn fix_image_types(ed: &mut Editor, _: &Context) {
    for block in ed.output_order().into_owned() {
        let mut cursor = ed.cursor(block);
        while let Some(inst) = cursor.next(ed) {
            let claimed = ed.type_of(inst);
            if ed.is_handle(claimed)
                && let Some(ty) = true_type(ed, inst).filter(|&ty| ed.op(ty) == ed.op(claimed))
            {
                ed.set_type(inst, ty);
            }
        }
    }
}

fn true_type(ed: &mut Editor, inst: Local) -> Option<Type> {
    let source = ed.type_of(ed.arg(inst, 0));
    match ed.op(inst) {
        Op::Load if ed.storage_class(source) == Some(StorageClass::UniformConstant) => {
            Some(ed.pointee(source))
        }
        Op::CopyObject => Some(source),
        Op::Image => Some(ed.arg(source, 0)),
        Op::SampledImage if format(ed, source) != format(ed, ed.arg(ed.type_of(inst), 0)) => {
            Some(ed.intern(Draft::untyped(Op::TypeSampledImage, &[source])))
        }
        _ => None,
    }
}

fn format(ed: &Editor, image: Type) -> Option<u32> {
    const FORMAT: usize = 5;
    ed.inst(image).literal(FORMAT)
}

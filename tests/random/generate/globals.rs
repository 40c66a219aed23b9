//! The global variables of a program: buffers, push constants, inputs and outputs.

use spvopt::rspirv::spirv::{BuiltIn, Decoration};

use super::Generator;
use crate::random::ast::{Expr, Home, Port, Stage};
use crate::random::types::{I32, Type, UINT, UVEC4, VEC4};

/// The variable that receives what a program observes.
pub const OUTPUT: usize = 0;
/// How many words of it do.
pub const WORDS: u32 = 4;

fn words() -> Type {
    Type::Array(UINT.into(), WORDS)
}

impl Generator {
    pub(super) fn declare_globals(&mut self) {
        // The verifier may lay any two buffers over each other, so all have one type.
        let least_width = if self.program.settings.minor_version >= 3 { 8 } else { 32 };
        let members = [0, 1].map(|_| self.block_member(least_width));
        let content = Type::Struct([words()].into_iter().chain(members).collect());
        if self.stage() == Stage::Compute {
            let decoration = self.pick(&[None, Some(Decoration::Restrict)]);
            self.declare(
                content.clone(),
                Home::Buffer { binding: 0, decoration, is_array: false },
                true,
            );
        } else {
            self.declare(UVEC4, Home::Output(Port::Location(0)), true);
        }
        self.visible.clear();

        self.declare_buffers(&content);
        if self.features.has_uniform_blocks {
            self.declare_uniform_blocks();
        }
        self.declare_ports();
        for _ in 0..self.rng.u32(..3) {
            let is_shared = self.stage() == Stage::Compute && self.one_in(3);
            let (ty, is_writable) = (self.any_type(), is_shared || !self.one_in(4));
            self.declare(ty, if is_shared { Home::Workgroup } else { Home::Private }, is_writable);
        }
    }

    /// The words that receive what a program observes.
    pub(super) fn output_words(&mut self) -> Expr {
        let whole = self.variable(OUTPUT);
        if whole.ty.is_lanes() { whole } else { whole.member(0) }
    }

    fn block_member(&mut self, least_width: u32) -> Type {
        self.type_where(|ty| !ty.has_leaf(|leaf| leaf.width() < least_width)).unwrap_or(UINT)
    }

    fn is_descriptor_array(&mut self) -> bool {
        self.features.has_descriptor_arrays && !self.one_in(3)
    }

    fn declare_buffers(&mut self, content: &Type) {
        use Decoration::{Aliased, Coherent, NonWritable, Restrict, Volatile};
        for binding in 1..=self.rng.u32(1..=2) {
            let marks = [NonWritable, NonWritable, Restrict, Coherent, Volatile, Aliased, Aliased];
            let decoration = marks.get(self.rng.usize(..11)).copied();
            let has_twin = decoration == Some(Aliased) || decoration.is_none() && self.one_in(3);
            let home = Home::Buffer { binding, decoration, is_array: self.is_descriptor_array() };
            let is_writable = decoration != Some(NonWritable) && self.stage() != Stage::Fragment;
            for _ in 0..=u32::from(has_twin) {
                self.declare(content.clone(), home, is_writable);
            }
        }
    }

    fn declare_uniform_blocks(&mut self) {
        // In a uniform buffer, the elements of an array are 16 bytes apart.
        let rows = Type::Array(UVEC4.into(), 2);
        let other =
            self.type_where(|ty| ty.is_lanes() && ty.scalar().width() >= 32).unwrap_or(UINT);
        let home = Home::UniformBuffer { binding: 3, is_array: self.is_descriptor_array() };
        self.declare(Type::Struct([rows.clone(), other].into()), home, false);
        let pushed = Type::Struct([words(), self.block_member(32)].into());
        self.declare(pushed, Home::PushConstant, false);
        let copied = self.pick(&[rows, words()]);
        self.types.extend([copied.member(0), copied]);
    }

    fn declare_ports(&mut self) {
        let (built_in, ty, last_output) = match self.stage() {
            Stage::Compute if self.program.settings.invocations == 1 => return,
            Stage::Compute => {
                let home = Home::Input(Port::BuiltIn(BuiltIn::LocalInvocationId));
                self.declare(Type::Lanes(UINT.scalar(), 3), home, false);
                return;
            }
            Stage::Vertex => {
                (BuiltIn::VertexIndex, Type::Lanes(I32, 1), Port::BuiltIn(BuiltIn::Position))
            }
            Stage::Fragment => (BuiltIn::FragCoord, VEC4, Port::Location(1)),
        };
        self.declare(ty, Home::Input(Port::BuiltIn(built_in)), false);
        let other =
            self.type_where(|ty| ty.is_lanes() && ty.scalar().width() == 32).unwrap_or(UINT);
        self.declare(other, Home::Input(Port::Location(1)), false);
        self.declare(VEC4, Home::Input(Port::Location(0)), false);
        self.declare(VEC4, Home::Output(last_output), true);
    }
}

//! The face of a cube map that a direction points at, and the place on it, as Vulkan selects them.
//!
//! The longest component picks the face. In a tie, z wins over y and y over x.

use super::Builder;
use crate::grammar::{Glsl, Op};
use crate::ir::{Intern, Ref, Type, View};

struct Direction {
    float: Type,
    components: [Ref; 3],
    lengths: [Ref; 3],
    is_negative: [Ref; 3],
    z_wins: Ref,
    y_beats_x: Ref,
}

impl Direction {
    fn of(b: &mut Builder, vector: Ref) -> Self {
        let float = b.ed.scalar_type(b.result_type());
        let zero = b.ed.scalar(float, 0);
        let components = [0, 1, 2].map(|lane| b.lane(vector, lane));
        let lengths @ [x, y, z] = components.map(|it| b.glsl(Glsl::FAbs, float, &[it]));
        let is_negative = components.map(|it| b.test(Op::FOrdLessThan, it, zero));
        let longer = b.glsl(Glsl::FMax, float, &[x, y]);
        let z_wins = b.test(Op::FOrdGreaterThanEqual, z, longer);
        let y_beats_x = b.test(Op::FOrdGreaterThanEqual, y, x);
        Self { float, components, lengths, is_negative, z_wins, y_beats_x }
    }

    fn constant(&self, b: &mut Builder, value: f32) -> Ref {
        b.ed.scalar(self.float, value.to_bits().into())
    }

    fn by_axis(&self, b: &mut Builder, [x, y, z]: [Ref; 3]) -> Ref {
        let other = b.select(self.y_beats_x, y, x);
        b.select(self.z_wins, z, other)
    }

    /// Each axis has a value for its positive face, and one for its negative face.
    fn by_face(&self, b: &mut Builder, faces: [[Ref; 2]; 3]) -> Ref {
        let axes = [0, 1, 2].map(|axis| match faces[axis] {
            [positive, negative] if positive == negative => positive,
            [positive, negative] => b.select(self.is_negative[axis], negative, positive),
        });
        self.by_axis(b, axes)
    }
}

pub fn face_index(b: &mut Builder, vector: Ref) -> Ref {
    let direction = Direction::of(b, vector);
    let faces = [[0.0, 1.0], [2.0, 3.0], [4.0, 5.0]];
    let faces = faces.map(|axis| axis.map(|face| direction.constant(b, face)));
    direction.by_face(b, faces)
}

pub fn face_coordinates(b: &mut Builder, vector: Ref) -> Ref {
    let direction = Direction::of(b, vector);
    let Direction { float, components: [x, _, z], .. } = direction;
    let [minus_x, minus_y, minus_z] =
        direction.components.map(|it| b.op(Op::FNegate, float, &[it]));
    let s = direction.by_face(b, [[minus_z, z], [x, x], [x, minus_x]]);
    let t = direction.by_face(b, [[minus_y; 2], [z, minus_z], [minus_y; 2]]);
    let (major, half) = (direction.by_axis(b, direction.lengths), direction.constant(b, 0.5));
    let coordinates = [s, t].map(|coordinate| {
        let signed = b.op(Op::FDiv, float, &[coordinate, major]);
        let halved = b.op(Op::FMul, float, &[signed, half]);
        b.op(Op::FAdd, float, &[halved, half])
    });
    b.op(Op::CompositeConstruct, b.result_type(), &coordinates)
}

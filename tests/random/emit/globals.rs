//! The part of a module before its functions: capabilities, decorations, types and constants.

use std::collections::BTreeSet;

use fxhash::FxHashMap;
use spvopt::rspirv::spirv::{Capability, Decoration, Dim, ImageFormat, Op, StorageClass};

use crate::random::types::{FLOAT, Handle, Scalar, Type, UINT};

pub fn push(words: &mut Vec<u32>, op: Op, operands: &[u32]) {
    words.push((operands.len() as u32 + 1) << 16 | op as u32);
    words.extend(operands);
}

pub fn string(text: &str) -> Vec<u32> {
    let padded = [text.as_bytes(), &[0; 4]].concat();
    padded.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The words of a number, from the bits that a constant of the tree holds.
pub fn literal(scalar: Scalar, bits: u64) -> Vec<u32> {
    let unused = 64 - scalar.width();
    let bits = match scalar {
        Scalar::Float(16) => half::f16::from_f64(f64::from_bits(bits)).to_bits().into(),
        Scalar::Float(32) => (f64::from_bits(bits) as f32).to_bits().into(),
        Scalar::Int { is_signed: true, .. } => ((bits << unused) as i64 >> unused) as u64,
        _ => bits,
    };
    [bits as u32, (bits >> 32) as u32][..scalar.width().div_ceil(32) as usize].to_vec()
}

#[derive(Default)]
pub struct Globals {
    pub last_id: u32,
    pub capabilities: BTreeSet<Capability>,
    pub extensions: BTreeSet<&'static str>,
    pub strings: Vec<u32>,
    pub names: Vec<u32>,
    pub decorations: Vec<u32>,
    pub declarations: Vec<u32>,
    types: FxHashMap<Type, u32>,
    interned: FxHashMap<(Op, Vec<u32>), u32>,
    spec_ids: u32,
}

impl Globals {
    pub fn fresh(&mut self) -> u32 {
        self.last_id += 1;
        self.last_id
    }

    pub fn decorate(&mut self, id: u32, decoration: Decoration, parameters: &[u32]) {
        push(&mut self.decorations, Op::Decorate, &[&[id, decoration as u32], parameters].concat());
    }

    fn decorate_member(
        &mut self,
        id: u32,
        member: u32,
        decoration: Decoration,
        parameters: &[u32],
    ) {
        let operands = [&[id, member, decoration as u32], parameters].concat();
        push(&mut self.decorations, Op::MemberDecorate, &operands);
    }

    pub fn declare(&mut self, op: Op, ty: Option<u32>, operands: &[u32]) -> u32 {
        let id = self.fresh();
        push(&mut self.declarations, op, &[ty.as_slice(), &[id], operands].concat());
        id
    }

    pub fn intern(&mut self, op: Op, ty: Option<u32>, operands: &[u32]) -> u32 {
        let key = (op, [ty.as_slice(), operands].concat());
        if let Some(&id) = self.interned.get(&key) {
            return id;
        }
        let id = self.declare(op, ty, operands);
        self.interned.insert(key, id);
        id
    }

    pub fn ty(&mut self, ty: &Type) -> u32 {
        if let Some(&id) = self.types.get(ty) {
            return id;
        }
        let id = self.declare_type(ty);
        self.types.insert(ty.clone(), id);
        id
    }

    fn declare_type(&mut self, ty: &Type) -> u32 {
        let mut members: Vec<_> = ty.members().map(|member| self.ty(&member)).collect();
        let shape = if let Type::LaidOut(plain) = ty { plain } else { ty };
        let (op, operands) = match *shape {
            Type::Lanes(scalar, 1) => self.scalar_type(scalar),
            Type::Lanes(_, lanes) => (Op::TypeVector, vec![members[0], lanes]),
            Type::Matrix { columns, .. } => (Op::TypeMatrix, vec![members[0], columns]),
            Type::Array(_, length) => (Op::TypeArray, vec![members[0], self.word(length)]),
            Type::OpenArray(_, least) => (Op::TypeArray, vec![members[0], self.open_length(least)]),
            Type::Struct(_) => (Op::TypeStruct, members),
            Type::Block { ends_in_runtime_array, .. } => {
                members.extend(ends_in_runtime_array.then(|| self.runtime_array()));
                (Op::TypeStruct, members)
            }
            Type::Handle(handle) => self.handle_type(handle),
            Type::Void | Type::LaidOut(_) => (Op::TypeVoid, Vec::new()),
        };
        let id = self.declare(op, None, &operands);
        if let Type::Block { decoration, .. } = *ty {
            self.decorate(id, decoration, &[]);
        }
        if matches!(ty, Type::LaidOut(_) | Type::Block { .. }) {
            let stride = ty.members().map(|member| member.stride()).max().unwrap_or_default();
            match op {
                Op::TypeArray => self.decorate(id, Decoration::ArrayStride, &[stride]),
                _ => self.lay_out_members(id, ty, operands.len() as u32, stride),
            }
        }
        id
    }

    fn lay_out_members(&mut self, id: u32, ty: &Type, count: u32, stride: u32) {
        for at in 0..count {
            self.decorate_member(id, at, Decoration::Offset, &[at * stride]);
            if let Some(Type::Matrix { columns, rows }) = ty.member(at).matrix() {
                let (order, lanes) =
                    [(Decoration::ColMajor, rows), (Decoration::RowMajor, columns)]
                        [at as usize % 2];
                self.decorate_member(id, at, order, &[]);
                self.decorate_member(
                    id,
                    at,
                    Decoration::MatrixStride,
                    &[4 * lanes.next_power_of_two()],
                );
            }
        }
    }

    fn runtime_array(&mut self) -> u32 {
        let element = self.ty(&UINT);
        let id = self.declare(Op::TypeRuntimeArray, None, &[element]);
        self.decorate(id, Decoration::ArrayStride, &[4]);
        id
    }

    fn handle_type(&mut self, handle: Handle) -> (Op, Vec<u32>) {
        let (texel, sampled, format) = match handle {
            Handle::Sampler => return (Op::TypeSampler, Vec::new()),
            Handle::SampledImage => {
                return (Op::TypeSampledImage, vec![self.ty(&Type::Handle(Handle::Texture))]);
            }
            Handle::Texture => (FLOAT, 1, ImageFormat::Unknown),
            Handle::StorageImage => (UINT, 2, ImageFormat::Rgba32ui),
        };
        (Op::TypeImage, vec![self.ty(&texel), Dim::Dim2D as u32, 0, 0, 0, sampled, format as u32])
    }

    fn scalar_type(&mut self, scalar: Scalar) -> (Op, Vec<u32>) {
        self.capabilities.insert(match scalar {
            Scalar::Int { width: 8, .. } => Capability::Int8,
            Scalar::Int { width: 16, .. } => Capability::Int16,
            Scalar::Int { width: 64, .. } => Capability::Int64,
            Scalar::Float(16) => Capability::Float16,
            Scalar::Float(64) => Capability::Float64,
            _ => Capability::Shader,
        });
        match scalar {
            Scalar::Bool => (Op::TypeBool, Vec::new()),
            Scalar::Int { width, is_signed } => (Op::TypeInt, vec![width, is_signed.into()]),
            Scalar::Float(width) => (Op::TypeFloat, vec![width]),
        }
    }

    /// `least + (constant & 1)`, which is long enough however it is specialized.
    fn open_length(&mut self, least: u32) -> u32 {
        let (uint, open) = (Some(self.ty(&UINT)), self.spec_constant(&UINT, 1));
        [(Op::BitwiseAnd, 1), (Op::IAdd, least)].into_iter().fold(open, |left, (op, right)| {
            let operands = [op as u32, left, self.word(right)];
            self.intern(Op::SpecConstantOp, uint, &operands)
        })
    }

    pub fn pointer_type(&mut self, class: StorageClass, pointee: &Type) -> u32 {
        let pointee = self.ty(pointee);
        self.intern(Op::TypePointer, None, &[class as u32, pointee])
    }

    pub fn word(&mut self, word: u32) -> u32 {
        self.constant(&UINT, &[word.into()])
    }

    /// `OpConstantNull` or `OpUndef`.
    pub fn blank(&mut self, op: Op, ty: &Type) -> u32 {
        let ty = self.ty(ty);
        self.intern(op, Some(ty), &[])
    }

    pub fn constant(&mut self, ty: &Type, mut leaves: &[u64]) -> u32 {
        let (op, operands) = match *ty {
            Type::OpenArray(..) => (Op::ConstantNull, Vec::new()),
            Type::Lanes(Scalar::Bool, 1) if leaves[0] == 0 => (Op::ConstantFalse, Vec::new()),
            Type::Lanes(Scalar::Bool, 1) => (Op::ConstantTrue, Vec::new()),
            Type::Lanes(scalar, 1) => (Op::Constant, literal(scalar, leaves[0])),
            _ => {
                let member = |member: Type| {
                    let own = leaves.split_off(..member.leaves().len()).expect("a leaf is missing");
                    self.constant(&member, own)
                };
                (Op::ConstantComposite, ty.members().map(member).collect())
            }
        };
        let ty = self.ty(ty);
        self.intern(op, Some(ty), &operands)
    }

    pub fn spec_constant(&mut self, ty: &Type, default: u64) -> u32 {
        let (op, operands) = match ty.scalar() {
            Scalar::Bool if default == 0 => (Op::SpecConstantFalse, Vec::new()),
            Scalar::Bool => (Op::SpecConstantTrue, Vec::new()),
            scalar => (Op::SpecConstant, literal(scalar, default)),
        };
        let ty = self.ty(ty);
        let next_id = self.last_id + 1;
        let id = self.intern(op, Some(ty), &operands);
        if id == next_id {
            self.decorate(id, Decoration::SpecId, &[self.spec_ids]);
            self.spec_ids += 1;
        }
        id
    }
}

//! "Built-In Variables" in the Vulkan specification: the stages, directions and type of each.
//!
//! A number is the end of a VUID. The built-ins that spirv-val leaves unchecked have no row, and
//! a row is as lenient as spirv-val where that differs from the specification.

use std::fmt;

use smallvec::{SmallVec, smallvec};

use crate::grammar::spirv::{BuiltIn, ExecutionMode, StorageClass};
use crate::validate::entry::models::{COMPUTE, MESH, Models, RAY_TRACING, TESSELLATION};
use crate::validate::module::Module;
use crate::validate::ty::{BOOL, FLOAT, Form, INT, INT32, Pattern, Ty};

pub struct Row {
    pub shape: Shape,
    pub shape_vuid: u16,
    pub stage_vuid: u16,
    /// The stages that have it, each with its storage classes and their VUID.
    pub uses: SmallVec<[(Models, Classes, u16); 3]>,
    /// The stages in which a variable may have one more level of array. If this is set, the type is
    /// checked only where the built-in is used.
    pub arrayed_in: Option<Models>,
    pub mesh: Option<Mesh>,
}

type Classes = &'static [StorageClass];

const IN: Classes = &[StorageClass::Input];
const OUT: Classes = &[StorageClass::Output];
const IN_OUT: Classes = &[StorageClass::Input, StorageClass::Output];

/// What a `MeshEXT` shader must do for an output with an element for each primitive.
#[derive(Clone, Copy)]
pub enum Mesh {
    /// Decorate it `PerPrimitiveEXT`. `length_vuid` is for a variable, and the next for a member.
    Attribute { decoration_vuid: u16, shape_vuid: u16, length_vuid: u16 },
    /// Declare this kind of primitive.
    Indices { mode: ExecutionMode, mode_vuid: u16, length_vuid: u16 },
}

#[derive(Clone, Copy)]
pub enum Shape {
    Plain(Pattern),
    Array(Pattern, Option<u64>),
    /// Four columns of three floats.
    Transform,
}

const F32: Pattern = FLOAT.bits(32);
const I32: Pattern = INT.bits(32);
const BOOLEAN: Shape = Shape::Plain(BOOL.scalar());

const fn floats(lanes: u8) -> Shape {
    Shape::Plain(F32.lanes(lanes))
}

const fn ints(lanes: u8) -> Shape {
    Shape::Plain(I32.lanes(lanes))
}

/// Most built-ins have three VUIDs in a row: for the stage, the storage class and the type.
fn row(models: Models, classes: Classes, shape: Shape, vuid: u16) -> Row {
    let uses = smallvec![(models, classes, vuid + 1)];
    Row { shape, shape_vuid: vuid + 2, stage_vuid: vuid, uses, arrayed_in: None, mesh: None }
}

/// An input of all stages, which has no VUID for the stage.
fn anywhere(shape: Shape, vuid: u16) -> Row {
    row(Models::all(), IN, shape, vuid - 1)
}

impl Row {
    /// Adds stages whose storage classes have the next VUID, ahead of that of the type.
    fn and(mut self, models: Models, classes: Classes) -> Self {
        self.uses.push((models, classes, self.shape_vuid));
        Self { shape_vuid: self.shape_vuid + 1, ..self }
    }

    fn stage_vuid(self, stage_vuid: u16) -> Self {
        Self { stage_vuid, ..self }
    }

    fn arrayed_in(self, models: Models) -> Self {
        Self { arrayed_in: Some(models), ..self }
    }

    fn per_primitive(self, decoration_vuid: u16, shape_vuid: u16, length_vuid: u16) -> Self {
        let arrayed_in = self.arrayed_in.or(Some(Models::empty()));
        let mesh = Some(Mesh::Attribute { decoration_vuid, shape_vuid, length_vuid });
        Self { mesh, arrayed_in, ..self }
    }
}

fn indices(mode: ExecutionMode, lanes: u8, vuid: u16) -> Row {
    let mesh = Some(Mesh::Indices { mode, mode_vuid: vuid + 1, length_vuid: vuid + 5 });
    let shape = Shape::Array(I32.lanes(lanes), None);
    Row { mesh, ..row(Models::MeshEXT, OUT, shape, vuid + 1).stage_vuid(vuid) }
}

#[rustfmt::skip]
pub fn find(built_in: BuiltIn) -> Option<Row> {
    use BuiltIn::*;
    let (vertex, geometry, fragment) = (Models::Vertex, Models::Geometry, Models::Fragment);
    let (control, evaluation) = (Models::TessellationControl, Models::TessellationEvaluation);
    let (middle, tile) = (TESSELLATION | geometry, fragment | Models::GLCompute);
    let hit = Models::AnyHitKHR | Models::ClosestHitKHR;
    let object = hit | Models::IntersectionKHR;
    let ray = object | Models::MissKHR;
    let array = |pattern: Pattern, length| Shape::Array(pattern.scalar(), length);
    let distance = |vuid| row(vertex | MESH, OUT, array(F32, None), vuid)
        .and(fragment, IN).and(middle, IN_OUT).arrayed_in(middle | MESH);
    let layer = |vuid| row(vertex | evaluation | geometry | MESH, OUT, ints(1), vuid + 1)
        .and(fragment, IN).stage_vuid(vuid).arrayed_in(Models::all());
    Some(match built_in {
        Position => row(vertex | MESH, OUT, floats(4), 4318)
            .and(middle, IN_OUT).arrayed_in(middle | MESH),
        PointSize => row(vertex, OUT, floats(1), 4314)
            .and(middle | MESH, IN_OUT).arrayed_in(middle | MESH),
        ClipDistance => distance(4187),
        CullDistance => distance(4196),
        Layer => layer(4272).per_primitive(7039, 10592, 10593),
        ViewportIndex => layer(4404).per_primitive(7060, 10601, 10602),
        PrimitiveId => row(TESSELLATION | fragment | object, IN, ints(1), 4333)
            .and(geometry, IN_OUT).and(MESH, IN_OUT).stage_vuid(4330)
            .arrayed_in(Models::all()).per_primitive(7040, 10595, 10596),
        PrimitiveShadingRateKHR => row(vertex | geometry | MESH, OUT, ints(1), 4484)
            .per_primitive(7059, 10598, 10599),
        ViewIndex => row(!Models::GLCompute, IN, ints(1), 4401),

        VertexIndex => row(vertex, IN, ints(1), 4398),
        InstanceIndex => row(vertex, IN, ints(1), 4263),
        BaseVertex => row(vertex, IN, ints(1), 4184),
        BaseInstance => row(vertex, IN, ints(1), 4181),
        DrawIndex => row(vertex | (COMPUTE - Models::GLCompute), IN, ints(1), 4207),

        InvocationId => row(control | geometry, IN, ints(1), 4257),
        PatchVertices => row(TESSELLATION, IN, ints(1), 4308),
        TessCoord => row(evaluation, IN, floats(3), 4387),
        TessLevelOuter => row(control, OUT, array(F32, Some(4)), 4390).and(evaluation, IN),
        TessLevelInner => row(control, OUT, array(F32, Some(2)), 4394).and(evaluation, IN),

        FragCoord => row(fragment, IN, floats(4), 4210),
        FragDepth => row(fragment, OUT, floats(1), 4213),
        FragInvocationCountEXT => row(fragment, IN, ints(1), 4217),
        FragSizeEXT => row(fragment, IN, ints(2), 4220),
        FragStencilRefEXT => row(fragment, OUT, Shape::Plain(INT.scalar()), 4223),
        FrontFacing => row(fragment, IN, BOOLEAN, 4229),
        FullyCoveredEXT => row(fragment, IN, BOOLEAN, 4232),
        HelperInvocation => row(fragment, IN, BOOLEAN, 4239),
        PointCoord => row(fragment, IN, floats(2), 4311),
        SampleId => row(fragment, IN, ints(1), 4354),
        SampleMask => row(fragment, IN_OUT, array(INT32, None), 4357),
        SamplePosition => row(fragment, IN, floats(2), 4360),
        ShadingRateKHR => row(fragment, IN, ints(1), 4490),
        BaryCoordKHR => row(fragment, IN, floats(3), 4154),
        BaryCoordNoPerspKHR => row(fragment, IN, floats(3), 4160),

        TileOffsetQCOM => row(tile, IN, ints(2), 10626),
        TileDimensionQCOM => row(tile, IN, ints(3), 10629),
        TileApronSizeQCOM => row(tile, IN, ints(2), 10632),

        GlobalInvocationId => row(COMPUTE, IN, ints(3), 4236),
        LocalInvocationId => row(COMPUTE, IN, ints(3), 4281),
        LocalInvocationIndex => row(COMPUTE, IN, ints(1), 4284),
        NumSubgroups => row(COMPUTE, IN, ints(1), 4293),
        NumWorkgroups => row(COMPUTE, IN, ints(3), 4296),
        SubgroupId => row(COMPUTE, IN, ints(1), 4367),
        WorkgroupId => row(COMPUTE, IN, ints(3), 4422),
        WorkgroupSize => row(COMPUTE, IN, ints(3), 4425),

        CullPrimitiveEXT => row(Models::MeshEXT, OUT, BOOLEAN, 7034)
            .per_primitive(7038, 7036, 10589),
        PrimitivePointIndicesEXT => indices(ExecutionMode::OutputPoints, 1, 7041),
        PrimitiveLineIndicesEXT => indices(ExecutionMode::OutputLinesEXT, 2, 7047),
        PrimitiveTriangleIndicesEXT => indices(ExecutionMode::OutputTrianglesEXT, 3, 7053),

        LaunchIdKHR => row(RAY_TRACING, IN, ints(3), 4266),
        LaunchSizeKHR => row(RAY_TRACING, IN, ints(3), 4269),
        CullMaskKHR => row(ray, IN, ints(1), 6735),
        IncomingRayFlagsKHR => row(ray, IN, ints(1), 4248),
        RayTmaxKHR => row(ray, IN, floats(1), 4348),
        RayTminKHR => row(ray, IN, floats(1), 4351),
        WorldRayDirectionKHR => row(ray, IN, floats(3), 4428),
        WorldRayOriginKHR => row(ray, IN, floats(3), 4431),
        InstanceCustomIndexKHR => row(object, IN, ints(1), 4251),
        InstanceId => row(object, IN, ints(1), 4254),
        ObjectRayDirectionKHR => row(object, IN, floats(3), 4299),
        ObjectRayOriginKHR => row(object, IN, floats(3), 4302),
        ObjectToWorldKHR => row(object, IN, Shape::Transform, 4305),
        RayGeometryIndexKHR => row(object, IN, ints(1), 4345),
        WorldToObjectKHR => row(object, IN, Shape::Transform, 4434),
        HitKindKHR => row(hit, IN, ints(1), 4242),
        HitTNV => row(hit, IN, floats(1), 4245),
        HitTriangleVertexPositionsKHR => row(hit, IN, Shape::Array(F32.lanes(3), Some(3)), 8747),

        DeviceIndex => anywhere(ints(1), 4205),
        SubgroupEqMask => anywhere(ints(4), 4370),
        SubgroupGeMask => anywhere(ints(4), 4372),
        SubgroupGtMask => anywhere(ints(4), 4374),
        SubgroupLeMask => anywhere(ints(4), 4376),
        SubgroupLtMask => anywhere(ints(4), 4378),
        SubgroupLocalInvocationId => anywhere(ints(1), 4380),
        SubgroupSize => anywhere(ints(1), 4382),
        SMCountNV => anywhere(ints(1), 4363),
        SMIDNV => anywhere(ints(1), 4365),
        WarpsPerSMNV => anywhere(ints(1), 4418),
        WarpIDNV => anywhere(ints(1), 4420),
        CoreCountARM => anywhere(ints(1), 7595),
        CoreMaxIDARM => anywhere(ints(1), 7597),
        CoreIDARM => anywhere(ints(1), 7599),
        WarpMaxIDARM => anywhere(ints(1), 7601),
        WarpIDARM => anywhere(ints(1), 7603),
        _ => return None,
    })
}

impl Shape {
    pub fn fits(self, module: &Module, ty: &Ty) -> bool {
        let inner = module.ty(ty.inner);
        match self {
            Self::Plain(pattern) => ty.is(pattern),
            Self::Array(pattern, length) => {
                ty.form == Form::Array
                    && inner.is(pattern)
                    && (length.is_none() || length == module.part_count(ty))
            }
            Self::Transform => ty.form == Form::Matrix && ty.lanes == 4 && inner.is(F32.lanes(3)),
        }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Plain(pattern) => write!(f, "{pattern}"),
            Self::Array(pattern, None) => write!(f, "an array, each element {pattern}"),
            Self::Array(pattern, Some(length)) => write!(f, "an array of {length}, each {pattern}"),
            Self::Transform => write!(f, "a matrix of 4 columns, each {}", F32.lanes(3)),
        }
    }
}

//! The generated tables against rspirv's grammar.

use rspirv::dr;
use rspirv::grammar::{INSTRUCTION_TABLE, OperandKind, OperandQuantifier};

use super::*;

/// How many ids and how many other words the shortest operand of a kind has.
fn their_shape(kind: OperandKind) -> (u32, u32) {
    match format!("{kind:?}").as_str() {
        "PairIdRefIdRef" => (2, 0),
        name if name.starts_with("Pair") => (1, 1),
        name if name.starts_with("Id") => (1, 0),
        _ => (0, 1),
    }
}

fn our_shape(kind: Kind) -> (u32, u32) {
    match kind {
        Kind::IdAndId => (2, 0),
        Kind::Case | Kind::IdAndInteger => (1, 1),
        Kind::ResultType | Kind::Result | Kind::Id => (1, 0),
        _ => (0, 1),
    }
}

/// The registry has changed these since rspirv's release.
const CORRECTED: [Op; 5] = [
    Op::CooperativeMatrixConvertNV,
    Op::HitObjectRecordFromQueryEXT,
    Op::ReadPipeBlockingALTERA,
    Op::WritePipeBlockingALTERA,
    Op::CompositeConstructContinuedINTEL,
];

#[test]
fn every_opcode_of_rspirv_has_the_same_name_and_operands_here() {
    for theirs in INSTRUCTION_TABLE.iter() {
        let op = Op::from_code(theirs.opcode as u32).unwrap();
        let ours = op.entry();
        assert_eq!((format!("{op:?}").as_str(), op.code()), (theirs.opname, theirs.opcode as u32));
        assert!(ours.name == theirs.opname || ours.aliases.contains(&theirs.opname), "{op:?}");
        if CORRECTED.contains(&op) {
            continue;
        }
        assert!(theirs.capabilities.iter().map(|&it| it as u32).eq(ours.capabilities.to_vec()));
        assert_eq!(ours.operands.len(), theirs.operands.len(), "{op:?}");
        for (ours, theirs) in ours.operands.iter().zip(theirs.operands) {
            assert_eq!(our_shape(ours.kind), their_shape(theirs.kind), "{op:?}");
            assert_eq!(ours.count == Count::One, theirs.quantifier == OperandQuantifier::One);
            assert_eq!(
                ours.count == Count::Any,
                theirs.quantifier == OperandQuantifier::ZeroOrMore
            );
            if let Kind::Enum(enumeration) = ours.kind {
                assert_eq!(format!("{enumeration:?}"), format!("{:?}", theirs.kind));
            }
        }
    }
}

#[test]
fn every_decoration_of_rspirv_has_the_same_parameters_here() {
    for decoration in (0..=u16::MAX.into()).filter_map(spirv::Decoration::from_u32) {
        let ours = Enumeration::Decoration.find(decoration as u32).unwrap().operands.iter();
        let theirs = dr::Operand::Decoration(decoration).additional_operands().into_iter();
        let agree = ours.map(|it| our_shape(it.kind)).eq(theirs.map(|it| their_shape(it.kind)));
        assert!(agree, "{decoration:?}");
    }
}

#[test]
fn the_parameters_of_a_mask_follow_in_the_order_of_its_bits() {
    let aligned_and_available = [1, 2, 0xa, 16, 3];
    let mut kinds = Vec::new();
    walk_operands(Op::Store, &aligned_and_available, Context::None, |kind, _| kinds.push(kind))
        .unwrap();
    assert_eq!(kinds[2..], [Kind::Enum(Enumeration::MemoryAccess), Kind::Integer, Kind::Id]);
}

/// The registry names opcodes by family, so a name shows when an opcode is in the wrong row.
#[test]
fn each_row_agrees_with_the_name_of_its_opcode() {
    for op in
        Op::ALL.into_iter().filter(|op| ![Class::Foreign, Class::Unplaced].contains(&op.class()))
    {
        let name = op.name();
        let is_sample = name.starts_with("Image") && name.ends_with("plicitLod");
        let indexes = name.contains("AccessChain") || name.contains("TexelPointer");
        let is_variable = op.has_result()
            && op.has_type()
            && op
                .inputs()
                .first()
                .is_some_and(|it| it.kind == Kind::Enum(Enumeration::StorageClass));
        let expectations = [
            (op.class() == Class::Type, name.starts_with("Type")),
            (op.class() == Class::Constant, name.starts_with("Constant")),
            (op.class() == Class::SpecConstant, name.starts_with("SpecConstant")),
            (op.is_variable(), is_variable),
            (op.has(Flags::COOPERATIVE_MATRIX), name.starts_with("TypeCooperativeMatrix")),
            (op.has(Flags::COOPERATIVE), name.starts_with("Cooperative")),
            (op.has(Flags::ATOMIC), name.starts_with("Atomic")),
            (op.has(Flags::RAY_QUERY), name.starts_with("RayQuery")),
            (op.has(Flags::INDEXES), indexes),
            (op.has(Flags::IMPLICIT_LOD), name.ends_with("ImplicitLod") || op == Op::ImageQueryLod),
            (op.has(Flags::EXPLICIT_LOD), name.ends_with("ExplicitLod")),
            (op.has(Flags::PROJECTIVE), is_sample && name.contains("Proj")),
            (op.has(Flags::DREF), name.contains("Dref")),
        ];
        let wrong = expectations.iter().position(|(row, name)| row != name);
        assert_eq!(wrong, None, "{op:?}");
    }
}

#[test]
fn shapes_split_inputs_as_the_grammar_does() {
    let words: Vec<u32> = (1..=24).collect();
    for (op, length) in Op::ALL.into_iter().flat_map(|op| (0..24).map(move |length| (op, length))) {
        let inputs = &words[..length];
        let (mut ids, mut literals) = (Vec::new(), Vec::new());
        let walked = walk_operands(op, inputs, Context::None, |kind, words| {
            if kind == Kind::Id { &mut ids } else { &mut literals }.extend(words)
        });
        let by_grammar = walked.is_ok().then_some((&ids[..], &literals[..]));
        let by_shape = op.split_plain(inputs);
        if by_shape.is_some() || op.takes_literals_last() {
            assert_eq!(by_shape, by_grammar, "{op:?} with {length} inputs");
        }
        let results = op.entry().operands.len() - op.inputs().len();
        let fast =
            FastPath::of(op.code()).and_then(|path| path.split((1 + results + length) as u32));
        if let Some(counts) = fast.filter(|_| op != Op::ExtInst) {
            assert!(by_grammar.is_some() && counts.0 <= 4 && counts.1 <= 4, "{op:?}");
            assert_eq!(counts, (ids.len() as u32, literals.len() as u32), "{op:?}");
        }
    }
}

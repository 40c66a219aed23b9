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

#[test]
fn every_opcode_of_rspirv_has_the_same_name_and_operands_here() {
    for theirs in INSTRUCTION_TABLE.iter() {
        let op = Op::from_code(theirs.opcode as u32).unwrap();
        let ours = op.entry();
        assert_eq!((format!("{op:?}").as_str(), op.code()), (theirs.opname, theirs.opcode as u32));
        assert!(ours.name == theirs.opname || ours.aliases.contains(&theirs.opname), "{op:?}");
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

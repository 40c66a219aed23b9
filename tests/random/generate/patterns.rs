//! The lane-wise expressions that programs are made of: plain operations, and bait for rewrite
//! rules beside near misses. To make the programs reach a new rule, add its left side here.
//!
//! A letter stands for the same expression wherever it occurs in a pattern: `x y z` for any number,
//! `p q` for any Boolean, `c d` for constants, `k j` for small ones, `t` for a power of two and `m`
//! for one less. Integer operands get either signedness.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use spvopt::rspirv::grammar::{GLSL_STD_450_INSTRUCTION_TABLE, INSTRUCTION_TABLE};
use spvopt::rspirv::spirv::{GlslStd450Op, Op};

use super::Generator;
use crate::random::ast::{Expr, Node};
use crate::random::types::{Scalar, Type};

const INTEGER: &str = "
    IAdd x y; IAdd x y; IAdd x c; ISub x y; ISub c x; IMul x y; IMul x c; SNegate x; Not x
    UDiv x y; SDiv x y; UMod x y; SRem x y; SMod x y; BitwiseAnd x y; BitwiseOr x y; BitwiseXor x y
    ShiftLeftLogical x y; ShiftRightLogical x y; ShiftRightArithmetic x y
    SAbs x; SSign x; UMin x y; UMax x y; SMin x y; SMax x y; UClamp x c d; SClamp x y z
    IAdd x 0; IAdd 0 x; ISub x 0; ISub 0 x; ISub x x; IAdd x x; IMul x 1; IMul 0 x; IMul x -1
    IMul x t; UDiv x t; SDiv x t; UMod x t; SRem x t; SMod x t; UDiv x 1; SDiv x c; UMod x 1
    IAdd (ISub x y) y; ISub (IAdd x y) y; ISub (IAdd x y) x; ISub x (IAdd x y); ISub x (ISub x y)
    IAdd (IAdd x c) d; ISub (IAdd x c) d; IAdd (ISub c x) d; ISub c (ISub x d); ISub c (ISub d x)
    IAdd (IAdd x c) (IAdd y d); IMul (IMul x c) d; IMul (IAdd x c) d; IAdd (IMul x y) (IMul x z)
    ISub (IMul x c) (IMul x d); IAdd (IMul x c) x; ISub (IAdd x y) (IAdd y x)
    BitwiseXor (ISub x y) (ISub y x); SNegate (SNegate x); SNegate (ISub x y); IAdd x (SNegate y)
    ISub x (SNegate y); IMul (SNegate x) c; SDiv (SNegate x) c; SNegate (SDiv x c)
    UDiv (UDiv x c) d; UDiv (IMul x t) t; IMul (UDiv x t) t; UMod (UMod x k) j
    ISub x (IMul (UDiv x c) c); ISub x (IMul (SDiv x c) c); SDiv (BitwiseAnd x m) t
    BitwiseAnd x 0; BitwiseAnd x -1; BitwiseOr x 0; BitwiseOr x -1; BitwiseXor x 0; BitwiseXor x -1
    BitwiseAnd x x; BitwiseOr x x; BitwiseXor x x; BitwiseAnd x (Not x); Not (Not x)
    BitwiseAnd (BitwiseAnd x c) d; BitwiseOr (BitwiseOr x c) d; BitwiseXor (BitwiseXor x c) d
    BitwiseAnd (BitwiseOr x c) d; BitwiseOr (BitwiseAnd x c) (BitwiseAnd x d)
    BitwiseXor (BitwiseXor x y) y; BitwiseAnd x (BitwiseOr x y); BitwiseAnd (IAdd x c) m
    ShiftLeftLogical x 0; ShiftRightArithmetic -1 x; ShiftLeftLogical (ShiftLeftLogical x k) j
    ShiftRightLogical (ShiftRightLogical x k) j; ShiftRightArithmetic (ShiftRightArithmetic x k) j
    ShiftRightLogical (ShiftLeftLogical x k) k; ShiftRightArithmetic (ShiftLeftLogical x k) k
    ShiftLeftLogical (ShiftRightLogical x k) j; BitwiseAnd (ShiftRightLogical x k) m
    BitwiseAnd (ShiftRightArithmetic x k) m; BitwiseAnd (ShiftLeftLogical x k) m
    ShiftRightLogical (BitwiseAnd x m) k; BitwiseOr (ShiftLeftLogical x k) (BitwiseAnd y m)
    UMin (BitwiseAnd x m) c; UMod (BitwiseAnd x m) t; UMin x x; SMax (SMin x c) d; UMin (UMax x c) d
    SMin (SMin x c) d; UMax x 0; SAbs (SAbs x); SAbs (SNegate x); Select p x x; Select p 1 0
    Select (LogicalNot p) x y; Select p (Select p x y) z; Select p x (Select q x y)
    Select (IEqual x y) x y; Select (ULessThan x y) x y; Select (SLessThan x 0) (SNegate x) x
    IAdd (Select p c d) k; Select p (IAdd x y) (IAdd x z); Select (INotEqual x 0) x c";

/// Vulkan has these for 32 bits only.
const WORD: &str = "
    BitCount x; BitReverse x; BitReverse (BitReverse x); FindILsb x; FindUMsb x; FindSMsb x
    BitFieldUExtract x k j; BitFieldSExtract x k j; BitFieldUExtract x y z; BitFieldInsert x y k j";

const INTEGER_TEST: &str = "
    ULessThan x y; SLessThan x y; UGreaterThan x y; SGreaterThan x y; ULessThanEqual x y
    SLessThanEqual x y; UGreaterThanEqual x y; SGreaterThanEqual x y; IEqual x y; INotEqual x y
    IEqual (BitwiseAnd x 1) 0; INotEqual (BitwiseAnd x t) 0; ULessThan (BitwiseAnd x 7) 4
    IEqual (UMod x 3) 1; SLessThan x c; UGreaterThan c x; ULessThan x k; IEqual x k
    IEqual x x; SLessThanEqual x x; ULessThan x 0; UGreaterThanEqual x 0; ULessThanEqual x -1
    ULessThan (BitwiseAnd x m) t; ULessThan (BitwiseAnd x m) m; SLessThan (BitwiseAnd x c) 0
    ULessThan (UMod x k) j; SGreaterThanEqual (SRem x t) 0; UGreaterThan (ShiftRightLogical x k) c
    SGreaterThanEqual (SAbs x) 0; IEqual (BitwiseOr x c) d; IEqual (IAdd x c) d; IEqual (ISub x y) 0
    ULessThan (IAdd x c) d; SLessThan (IAdd x k) x; SLessThan (ISub x y) 0; IEqual (IMul x t) 0
    INotEqual (Select p 1 0) 0; IEqual (Select p c d) c; ULessThan (Select p k j) t
    LogicalNot (SLessThan x y); LogicalNot (UGreaterThanEqual x y); LogicalNot (IEqual x y)
    LogicalAnd (ULessThan x c) (ULessThan x d); LogicalAnd (SGreaterThan x c) (SLessThan x d)
    LogicalOr (SLessThan x y) (IEqual x y); LogicalOr (ULessThan x y) (SGreaterThanEqual x y)
    LogicalEqual (ULessThan x y) (UGreaterThan y x); LogicalAnd (IEqual x k) (INotEqual x j)";

const FLOAT: &str = "
    FAdd x y; FAdd x c; FSub x y; FMul x y; FMul x c; FDiv x y; FDiv x t; FMod x t; FRem x t
    FNegate x; FAbs x; FSign x; Floor x; Ceil x; Trunc x; RoundEven x; Fract x; Sqrt x; Step x y
    FMin x y; FMax x y; NMin x y; NMax x c; FClamp x c d; Fma x y z; FMix x y z
    FAdd x 0; FAdd 0 x; FSub x 0; FSub 0 x; FSub x x; FAdd x x; FMul x 1; FMul x 0; FMul -1 x
    FDiv x 1; FDiv x -1; FAdd (FSub x y) y; FSub (FAdd x y) x; FAdd (FAdd x c) d; FSub c (FSub x d)
    FSub (FSub c x) d; FAdd (FSub c x) d; FMul (FMul x c) d; FDiv (FMul x c) t; FMul (FDiv x t) c
    FDiv (FDiv x t) 2; FAdd (FMul x y) (FMul x z); FSub (FMul x y) (FMul z x); FAdd (FMul x y) z
    FMul (FMul (FMul x c) y) d; FMul (FDiv (FMul c x) t) y; FAdd (FMul (FMul x y) c) (FMul (FMul z y) d)
    FSub (FAdd z (FMul (FMul x y) c)) (FMul y (FMul z d))
    FNegate (FNegate x); FNegate (FSub x y); FNegate (FMul x c); FNegate (FAdd x c)
    FAdd x (FNegate y); FSub (FNegate x) c; FMul (FNegate x) (FNegate y); FMul (FNegate x) c
    FSub (FMul x y) (FMul y x); FAbs (FNegate x); FAbs (FAbs x); Floor (Floor x); Fract (Floor x)
    FMin x x; FMin (FMax x 0) 1; FMax (FMin x c) d; FClamp (FClamp x 0 1) c d; FMax (FAbs x) 0
    FMix x y 0; FMix x y 1; FMix x x y; FMix 0 x y; Fma x 1 y; Fma x 0 y; Fma x y 0
    Select (FOrdLessThan x y) x y; FMul x (Select p 1 0); Select p (FNegate x) (FNegate y)";

/// GLSL.std.450 has these for no more than 32 bits.
const SHORT_FLOAT: &str = "Sin x; Cos x; Cos (FNegate x); Atan x; Tanh x";

const FLOAT_TEST: &str = "
    FOrdLessThan x y; FOrdGreaterThan x c; FOrdLessThanEqual x y; FOrdGreaterThanEqual c x
    FOrdEqual x y; FOrdNotEqual x y; FUnordLessThan x y; FUnordGreaterThanEqual x y; FUnordEqual x c
    FUnordNotEqual x y; IsNan x; IsInf x; FOrdEqual x x; FUnordNotEqual x x; FOrdLessThan x x
    LogicalNot (FOrdLessThan x y); LogicalNot (FUnordEqual x y); FOrdLessThan (FAbs x) 0
    FOrdLessThan (FNegate x) c; FOrdGreaterThan (FSub x y) 0; FOrdLessThanEqual (FClamp x c d) c
    FOrdEqual (Select p 1 0) 0; LogicalOr (FOrdLessThan x y) (FOrdGreaterThanEqual x y)";

const LOGIC: &str = "
    LogicalAnd p q; LogicalOr p q; LogicalNot p; LogicalEqual p q; LogicalNotEqual p q
    LogicalAnd p 1; LogicalAnd 0 p; LogicalOr p 0; LogicalOr 1 p; LogicalEqual p 0
    LogicalNotEqual p 1; LogicalAnd p p; LogicalOr p (LogicalNot p); LogicalNot (LogicalNot p)
    LogicalAnd p (LogicalOr p q); LogicalAnd (LogicalNot p) (LogicalNot q)
    Select p 1 0; Select p 0 1; Select p q 0; Select p 1 q; Select p q 1; Select p 0 q; Select p p q";

enum Pattern {
    Letter(char),
    Number(i64),
    Apply { node: Node, is_test: bool, args: Vec<Pattern> },
}

/// Reads one pattern. The grammar knows how many operands follow, so brackets are only for people.
fn parse<'t>(tokens: &mut impl Iterator<Item = &'t str>) -> Pattern {
    let token = tokens.next().expect("a pattern lacks an operand");
    let core = INSTRUCTION_TABLE.iter().find(|inst| inst.opname == token);
    let glsl = GLSL_STD_450_INSTRUCTION_TABLE.iter().find(|inst| inst.opname == token);
    let (node, arity) = match (core, glsl.and_then(|it| GlslStd450Op::from_u32(it.opcode.into()))) {
        (Some(core), _) => (Node::Op(core.opcode, Vec::new()), core.operands.len() - 2),
        (_, Some(op)) => (Node::Glsl(op), glsl.map_or(0, |inst| inst.operands.len())),
        _ => {
            return token
                .parse()
                .map_or_else(|_| Pattern::Letter(token.parse().expect(token)), Pattern::Number);
        }
    };
    let is_test = ["Equal", "Than", "Is"].iter().any(|part| token.contains(part))
        || token.starts_with("Logical");
    Pattern::Apply { node, is_test, args: (0..arity).map(|_| parse(tokens)).collect() }
}

fn parse_all(text: &str) -> Vec<Pattern> {
    let patterns = text.trim().split([';', '\n']);
    patterns
        .map(|it| parse(&mut it.split([' ', '(', ')']).filter(|token| !token.is_empty())))
        .collect()
}

static PATTERNS: LazyLock<[Vec<Pattern>; 7]> = LazyLock::new(|| {
    [INTEGER, WORD, INTEGER_TEST, FLOAT, SHORT_FLOAT, FLOAT_TEST, LOGIC].map(parse_all)
});

struct Bindings {
    /// The type of `x`.
    number: Type,
    depth: u32,
    letters: BTreeMap<char, Expr>,
}

impl Generator {
    pub(super) fn pattern(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let [integer, word, integer_test, float, short_float, float_test, logic] = &*PATTERNS;
        let &Type::Lanes(result, lanes) = ty else { return None };
        let is_test = result == Scalar::Bool && !self.one_in(4);
        let scalar = if is_test {
            self.type_where(|it| it.scalar() != Scalar::Bool)?.scalar()
        } else {
            result
        };
        let patterns = match scalar {
            Scalar::Bool => logic,
            Scalar::Int { .. } if is_test => integer_test,
            Scalar::Int { width: 32, .. } if lanes == 1 && self.one_in(12) => word,
            Scalar::Int { .. } => integer,
            Scalar::Float(_) if is_test => float_test,
            Scalar::Float(..=32) if self.one_in(20) => short_float,
            Scalar::Float(_) => float,
        };
        let pattern = self.rng.choice(patterns)?;
        let mut bindings = Bindings { number: ty.with(scalar), depth, letters: BTreeMap::new() };
        Some(Expr { ty: ty.clone(), ..self.instantiate(pattern, &mut bindings) })
    }

    fn instantiate(&mut self, pattern: &Pattern, bindings: &mut Bindings) -> Expr {
        let mut ty = bindings.number.clone();
        if ty.scalar().is_int() && self.one_in(8) {
            ty = ty.with(ty.scalar().as_int(self.rng.bool()));
        }
        match pattern {
            Pattern::Number(number) => Expr { style: self.style(), ..Expr::number(&ty, *number) },
            Pattern::Letter(letter) => {
                if let Some(bound) = bindings.letters.get(letter) {
                    return self.again(bound);
                }
                let expr = self.letter(*letter, &ty, bindings.depth);
                bindings.letters.insert(*letter, expr.clone());
                expr
            }
            Pattern::Apply { node, is_test, args } => {
                let mut args: Vec<_> =
                    args.iter().map(|it| self.instantiate(it, bindings)).collect();
                if is_commutative(node) && self.one_in(3) {
                    args.reverse();
                }
                self.node(&if *is_test { ty.with(Scalar::Bool) } else { ty }, node.clone(), args)
            }
        }
    }

    fn letter(&mut self, letter: char, ty: &Type, depth: u32) -> Expr {
        let width = ty.scalar().width();
        let most = if ty.scalar().is_float() { 3 } else { self.pick(&[4, width]) };
        let power = self.rng.u32(..most);
        match letter {
            'x' | 'y' | 'z' => {
                let is_narrow = self.program.settings.has_relaxed && self.rng.bool();
                let narrow = is_narrow.then(|| self.narrowed(ty, 0)).flatten();
                narrow.unwrap_or_else(|| self.expr(ty, depth))
            }
            'p' | 'q' => self.expr(&ty.with(Scalar::Bool), depth),
            'c' | 'd' => self.constant(ty),
            'k' | 'j' => Expr::number(ty, power.into()),
            't' => Expr::number(ty, 1 << power),
            'm' => Expr::number(ty, (1i64 << power).wrapping_sub(1)),
            _ => panic!("no pattern may use the letter {letter}"),
        }
    }
}

fn is_commutative(node: &Node) -> bool {
    use Op::{
        BitwiseAnd, BitwiseOr, BitwiseXor, FAdd, FMul, IAdd, IEqual, IMul, LogicalAnd, LogicalOr,
    };
    let ops =
        [IAdd, IMul, FAdd, FMul, BitwiseAnd, BitwiseOr, BitwiseXor, IEqual, LogicalAnd, LogicalOr];
    matches!(node, Node::Op(op, _) if ops.contains(op))
}

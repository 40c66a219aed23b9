//! Runs a function of one block on symbolic inputs.

use std::collections::HashMap;

use rspirv::binary::{self, Consumer, ParseAction};
use rspirv::dr::{Instruction, ModuleHeader, Operand};
use rspirv::spirv::{Decoration, FPFastMathMode, GlslStd450Op, Op, StorageClass, Word};

use super::float::{self, Format};
use super::term::{Kind, Outcome, Scalar, Term, Value, all, any, bits, field, ite, not, resize};
use super::{Floats, Script, integer, packing};

/// The last function of a module. Its inputs are known by their `OpName`.
pub struct Function(Vec<Instruction>);

/// rspirv's own loader refuses `OpExecutionModeId`.
impl Consumer for Function {
    fn initialize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn finalize(&mut self) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_header(&mut self, _: ModuleHeader) -> ParseAction {
        ParseAction::Continue
    }

    fn consume_instruction(&mut self, inst: Instruction) -> ParseAction {
        self.0.push(inst);
        ParseAction::Continue
    }
}

pub struct Behaviour {
    pub result: Vec<Scalar>,
    /// When anything at all may happen.
    pub undefined: Term,
}

impl Function {
    pub fn read(words: &[u32]) -> Self {
        let mut function = Self(Vec::new());
        binary::parse_words(words, &mut function).unwrap();
        function
    }

    /// The freedoms of the instruction whose value is returned.
    pub fn freedoms_of_result(&self) -> FPFastMathMode {
        self.freedoms(self.returned())
    }

    pub fn as_original(&self, script: &mut Script, floats: Floats) -> Behaviour {
        self.run(script, floats, true)
    }

    pub fn as_replacement(&self, script: &mut Script, floats: Floats) -> Behaviour {
        self.run(script, floats, false)
    }

    fn run(&self, script: &mut Script, floats: Floats, is_original: bool) -> Behaviour {
        let (values, undefined) = Default::default();
        let mut run = Run { function: self, script, floats, is_original, values, undefined };
        for inst in self.body().iter().filter(|inst| inst.result_id.is_some()) {
            if inst.class.opcode != Op::Undef {
                let value = run.instruction(inst);
                run.values.insert(inst.result_id.unwrap(), value);
            }
        }
        Behaviour { result: run.value(self.returned()).lanes(), undefined: any(run.undefined) }
    }

    fn body(&self) -> &[Instruction] {
        let label = self.0.iter().rposition(|inst| inst.class.opcode == Op::Label).unwrap();
        &self.0[label + 1..self.0.len() - 1]
    }

    fn returned(&self) -> Word {
        self.body().last().unwrap().operands[0].unwrap_id_ref()
    }

    fn definition(&self, id: Word) -> &Instruction {
        self.0.iter().find(|inst| inst.result_id == Some(id)).unwrap()
    }

    fn name(&self, id: Word) -> &str {
        let name = self.0.iter().find(|inst| inst.class.opcode == Op::Name && ids(inst) == [id]);
        name.expect("an input has a name").operands[1].unwrap_literal_string()
    }

    fn decoration(&self, id: Word, decoration: Decoration) -> Option<&[Operand]> {
        let start = [Operand::IdRef(id), Operand::Decoration(decoration)];
        self.0.iter().find_map(|inst| inst.operands.strip_prefix(&start))
    }

    /// An instance's `FPFastMathDefault` assumes nothing, so only decorations count.
    fn freedoms(&self, id: Word) -> FPFastMathMode {
        let mask = self.decoration(id, Decoration::FPFastMathMode);
        mask.map_or(FPFastMathMode::NONE, |mask| mask[0].unwrap_fp_fast_math_mode())
    }

    /// A value of a type, whose scalars are made in order from their kinds and paths.
    fn build(&self, ty: Word, path: &[u64], make: &mut dyn FnMut(Kind, &[u64]) -> Scalar) -> Value {
        let declaration = self.definition(ty);
        let (ids, numbers) = (ids(declaration), literals(declaration));
        let mut scalar = |kind| Value::Scalar(make(kind, path));
        let parts = match declaration.class.opcode {
            Op::TypeBool => return scalar(Kind::Bool),
            Op::TypeInt => return scalar(Kind::Int { width: numbers[0], signed: numbers[1] != 0 }),
            Op::TypeFloat => return scalar(Kind::Float(numbers[0])),
            Op::TypePointer | Op::TypeImage | Op::TypeSampler => return scalar(Kind::Handle),
            Op::TypeVector | Op::TypeMatrix => vec![ids[0]; numbers[0] as usize],
            Op::TypeArray => vec![ids[0]; literals(self.definition(ids[1]))[0] as usize],
            Op::TypeStruct => ids,
            // The image, and a sampler, which is a handle too.
            Op::TypeSampledImage => vec![ids[0]; 2],
            op => panic!("{op:?} has no encoding"),
        };
        let parts =
            (0..).zip(parts).map(|(at, part)| self.build(part, &[path, &[at]].concat(), make));
        Value::Composite(parts.collect())
    }

    fn kinds(&self, ty: Word) -> Vec<Kind> {
        let blank = &mut |kind, _: &[u64]| Scalar { kind, term: Term::new(), poison: Term::new() };
        self.build(ty, &[], blank).lanes().iter().map(|lane| lane.kind).collect()
    }
}

fn ids(inst: &Instruction) -> Vec<Word> {
    inst.operands.iter().filter_map(Operand::id_ref_any).collect()
}

fn literals(inst: &Instruction) -> Vec<u32> {
    let literal = |operand: &Operand| match *operand {
        Operand::LiteralBit32(word) => Some(word),
        _ => None,
    };
    inst.operands.iter().filter_map(literal).collect()
}

struct Run<'a> {
    function: &'a Function,
    script: &'a mut Script,
    floats: Floats,
    is_original: bool,
    values: HashMap<Word, Value>,
    undefined: Vec<Term>,
}

impl Run<'_> {
    fn sort(&self, kind: Kind) -> String {
        match kind {
            Kind::Bool => "Bool".to_owned(),
            Kind::Float(_) if self.floats != Floats::Exact => "Real".to_owned(),
            _ => format!("(_ BitVec {})", kind.width()),
        }
    }

    fn constant(&self, kind: Kind, value: u64) -> Scalar {
        let term = match (kind, self.floats) {
            (Kind::Bool, _) => (value != 0).to_string(),
            (Kind::Float(width), Floats::Real { nudge }) => {
                let steps = 1i64 << Format(width).fraction_bits();
                let exact = Format(width).test("fp.to_real", &[&bits(value, width)]);
                format!("(* {exact} (/ {}.0 {steps}.0))", steps + i64::from(nudge))
            }
            _ => bits(value, kind.width()),
        };
        Scalar { kind, term, poison: any([]) }
    }

    /// Any bits, afresh at each use, but not poison.
    fn arbitrary(&mut self, kind: Kind) -> Scalar {
        let name = format!("undef{}", self.script.choices.len() + self.script.variables.len());
        let sort = self.sort(kind);
        let term = if self.is_original {
            self.script.choices.push((name.clone(), sort));
            name
        } else {
            self.script.variable(&name, sort)
        };
        Scalar { kind, term, poison: any([]) }
    }

    /// A parameter may be poison, lane by lane. A variable's address is not.
    fn input(&mut self, inst: &Instruction, kind: Kind, path: &[u64]) -> Scalar {
        let name = format!("{}{path:?}", self.function.name(inst.result_id.unwrap()));
        let term = self.script.variable(&name, self.sort(kind));
        let poison = (inst.class.opcode == Op::FunctionParameter)
            .then(|| self.script.variable(&format!("{name} is poison"), "Bool".to_owned()));
        Scalar { kind, term, poison: any(poison) }
    }

    fn value(&mut self, id: Word) -> Value {
        if let Some(value) = self.values.get(&id) {
            return value.clone();
        }
        let (function, inst) = (self.function, self.function.definition(id));
        if inst.class.opcode == Op::ConstantComposite {
            return Value::Composite(ids(inst).into_iter().map(|part| self.value(part)).collect());
        }
        function.build(inst.result_type.unwrap(), &[], &mut |kind, path| match (
            inst.class.opcode,
            &inst.operands[..],
        ) {
            (Op::FunctionParameter | Op::Variable, _) => self.input(inst, kind, path),
            (Op::Undef, _) => self.arbitrary(kind),
            (Op::ConstantNull | Op::ConstantFalse, _) => self.constant(kind, 0),
            (Op::ConstantTrue, _) => self.constant(kind, 1),
            (Op::Constant, &[Operand::LiteralBit32(word)]) => self.constant(kind, word.into()),
            (Op::Constant, &[Operand::LiteralBit64(words)]) => self.constant(kind, words),
            (op, _) => panic!("{op:?} has no encoding"),
        })
    }

    fn instruction(&mut self, inst: &Instruction) -> Value {
        let (op, operands) = match inst.operands[..] {
            [_, Operand::LiteralExtInstInteger(number), ..] => {
                (format!("{:?}", GlslStd450Op::from_u32(number).unwrap()), ids(inst).split_off(1))
            }
            _ => (inst.class.opname.to_owned(), ids(inst)),
        };
        let mut args: Vec<Value> = operands.into_iter().map(|id| self.value(id)).collect();
        let ty = inst.result_type.unwrap();
        let lanes = match &op[..] {
            "CopyObject" | "CopyLogical" => args[0].lanes(),
            "CompositeConstruct" | "SampledImage" => args.iter().flat_map(Value::lanes).collect(),
            "Image" => args[0].parts()[0].lanes(),
            "CompositeExtract" => args[0].part_mut(&literals(inst)).lanes(),
            "CompositeInsert" => {
                *args[1].part_mut(&literals(inst)) = args[0].clone();
                args[1].lanes()
            }
            "VectorShuffle" => {
                let both = [args[0].lanes(), args[1].lanes()].concat();
                let lane = |index: u32| match index {
                    u32::MAX => self.arbitrary(both[0].kind),
                    _ => both[index as usize].clone(),
                };
                literals(inst).into_iter().map(lane).collect()
            }
            "Transpose" => rows(&args[0]).concat(),
            "VectorExtractDynamic" | "VectorInsertDynamic" => dynamic_lane(&args),
            "Select" => {
                let [condition, yes, no] = [0, 1, 2].map(|index| args[index].lanes());
                let lanes = condition.iter().cycle().zip(yes.iter().zip(&no));
                lanes.map(|(condition, (yes, no))| select(condition, yes, no)).collect()
            }
            "Bitcast" | "PackDouble2x32" | "UnpackDouble2x32" => {
                packing::bitcast(&self.function.kinds(ty), &args[0].lanes())
            }
            "AccessChain" | "InBoundsAccessChain" => vec![access_chain(&op, &args)],
            "Load" => self.load(inst, args[0].scalar()),
            _ => self.arithmetic(&op, inst, &args),
        };
        let mut lanes = lanes.into_iter();
        self.function.build(ty, &[], &mut |kind, _| {
            let Scalar { term, poison, .. } = lanes.next().unwrap();
            Scalar { kind, term: self.script.share(term), poison: self.script.share(poison) }
        })
    }

    /// Memory is an uninterpreted function of the path. A buffer holds no poison.
    fn load(&mut self, inst: &Instruction, pointer: &Scalar) -> Vec<Scalar> {
        self.undefined.push(pointer.poison.clone());
        let pointer_type = self.function.definition(ids(inst)[0]).result_type.unwrap();
        let class = self.function.definition(pointer_type).operands[0].unwrap_storage_class();
        let value = self.function.build(inst.result_type.unwrap(), &[], &mut |kind, path| {
            let step = |whole, &index| format!("(part {whole} {})", bits(index, 64));
            let place = path.iter().fold(pointer.term.clone(), step);
            let poison =
                (class != StorageClass::StorageBuffer).then(|| format!("(holds_poison {place})"));
            Scalar {
                kind,
                term: field(&format!("(content {place})"), 0, kind.width()),
                poison: any(poison),
            }
        });
        value.lanes()
    }

    fn arithmetic(&mut self, op: &str, inst: &Instruction, args: &[Value]) -> Vec<Scalar> {
        let (id, kinds) = (inst.result_id.unwrap(), self.function.kinds(inst.result_type.unwrap()));
        let lanes: Vec<Vec<Scalar>> = args.iter().map(Value::lanes).collect();
        let everything = lanes.concat();
        if let Some(outcomes) = across_lanes(op, &kinds, &lanes) {
            let outcomes = kinds.iter().zip(outcomes);
            return outcomes
                .map(|(&kind, it)| self.settle(op, id, kind, it, &everything))
                .collect();
        }
        // The result pairs each row of the left with each column of the right.
        let columns = |matrix: &Value| matrix.parts().iter().map(Value::lanes).collect::<Vec<_>>();
        let singly = |vector: &[Scalar]| vector.chunks(1).map(<[_]>::to_vec).collect();
        let (left, right) = match op {
            "Dot" => (vec![lanes[0].clone()], vec![lanes[1].clone()]),
            "MatrixTimesVector" => (rows(&args[0]), vec![lanes[1].clone()]),
            "VectorTimesMatrix" => (vec![lanes[0].clone()], columns(&args[1])),
            "MatrixTimesMatrix" => (rows(&args[0]), columns(&args[1])),
            "OuterProduct" => (singly(&lanes[0]), singly(&lanes[1])),
            _ => {
                let op = if op.ends_with("TimesScalar") { "FMul" } else { op };
                let operands = |at: usize| -> Vec<Scalar> {
                    lanes.iter().map(|arg| arg[at % arg.len()].clone()).collect()
                };
                return (0..)
                    .zip(kinds)
                    .map(|(at, kind)| self.lane(op, id, kind, &operands(at)))
                    .collect();
            }
        };
        let pairs = right.iter().flat_map(|column| left.iter().map(move |row| (row, column)));
        pairs.map(|(row, column)| self.dot(id, row, column)).collect()
    }

    /// The products are added from first to last.
    fn dot(&mut self, id: Word, xs: &[Scalar], ys: &[Scalar]) -> Scalar {
        let product =
            |(x, y): (&Scalar, &Scalar)| self.lane("FMul", id, x.kind, &[x.clone(), y.clone()]);
        let products: Vec<Scalar> = xs.iter().zip(ys).map(product).collect();
        products
            .into_iter()
            .reduce(|sum, next| self.lane("FAdd", id, sum.kind, &[sum, next]))
            .unwrap()
    }

    fn lane(&mut self, op: &str, id: Word, kind: Kind, args: &[Scalar]) -> Scalar {
        let outcome = integer::lane(op, kind, args).or_else(|| match self.floats {
            Floats::Exact => float::lane(op, kind, args),
            Floats::Real { .. } => float::real_lane(op, args, self.function.freedoms(id)),
        });
        self.settle(op, id, kind, outcome.unwrap_or_else(|| panic!("{op} has no encoding")), args)
    }

    /// Adds the poison of the operands, and what the decorations of instruction `id` give up.
    fn settle(
        &mut self,
        op: &str,
        id: Word,
        kind: Kind,
        outcome: Outcome,
        args: &[Scalar],
    ) -> Scalar {
        let has = |decoration| self.function.decoration(id, decoration).is_some();
        let result = Scalar { kind, term: self.script.share(outcome.term), poison: outcome.poison };
        let mut poison: Vec<Term> =
            args.iter().chain([&result]).map(|it| it.poison.clone()).collect();
        if self.floats == Floats::Exact {
            let freedoms = self.function.freedoms(id);
            poison.extend(
                args.iter().chain([&result]).map(|it| float::breaks_assumptions(it, freedoms)),
            );
        }
        if has(Decoration::RelaxedPrecision) {
            poison.push(integer::exceeds_relaxed_range(op, &result, args));
        }
        if has(Decoration::NoSignedWrap) {
            poison.push(integer::wraps_signed(op, args));
        }
        self.undefined.push(outcome.undefined);
        Scalar { poison: self.script.share(any(poison)), ..result }
    }
}

/// The result of an opcode that looks at all lanes of its operands at once.
fn across_lanes(op: &str, result: &[Kind], args: &[Vec<Scalar>]) -> Option<Vec<Outcome>> {
    let (first, count) = (&args[0], result.len() as u32);
    let terms = first.iter().map(|lane| lane.term.clone());
    Some(match op {
        "Any" => vec![any(terms).into()],
        "All" => vec![all(terms).into()],
        "ImageQueryLevels" => vec![field(&format!("(content {})", first[0].term), 0, 32).into()],
        "ModfStruct" | "FrexpStruct" => float::pair(op, result[1], &first[0])?.into(),
        "SDot" | "UDot" | "SUDot" | "SDotAccSat" | "UDotAccSat" | "SUDotAccSat" => {
            vec![packing::integer_dot(op, result[0], args)]
        }
        _ if op.starts_with("Pack") => vec![packing::pack(op, first)],
        _ if op.starts_with("Unpack") => {
            (0..count).map(|index| packing::unpack(op, &first[0].term, index, count)).collect()
        }
        _ => integer::pair(op, &args.concat())?.into(),
    })
}

fn rows(matrix: &Value) -> Vec<Vec<Scalar>> {
    let row = |at: usize| {
        matrix.parts().iter().map(|column| column.parts()[at].scalar().clone()).collect()
    };
    (0..matrix.parts()[0].parts().len()).map(row).collect()
}

/// The poison of the arm that is not chosen does not pass.
fn select(condition: &Scalar, yes: &Scalar, no: &Scalar) -> Scalar {
    let poison = any([condition.poison.clone(), ite(&condition.term, &yes.poison, &no.poison)]);
    Scalar { kind: yes.kind, term: ite(&condition.term, &yes.term, &no.term), poison }
}

/// A dynamic extract, or with three operands an insert. An index past the end gives poison.
fn dynamic_lane(args: &[Value]) -> Vec<Scalar> {
    let (lanes, index) = (args[0].lanes(), args[args.len() - 1].scalar());
    let number = |value: u64| bits(value, index.kind.width());
    let is_past_end = format!("(bvuge {} {})", index.term, number(lanes.len() as u64));
    let is_at = |at| Scalar {
        kind: Kind::Bool,
        term: format!("(= {} {})", index.term, number(at)),
        poison: any([index.poison.clone(), is_past_end.clone()]),
    };
    let numbered = (0..).zip(&lanes);
    match args {
        [_, part, _] => numbered.map(|(at, old)| select(&is_at(at), part.scalar(), old)).collect(),
        _ => vec![
            numbered.fold(lanes[0].clone(), |rest, (at, lane)| select(&is_at(at), lane, &rest)),
        ],
    }
}

/// A pointer is its path, whose indexes are signed. Which of them are in bounds is not known.
fn access_chain(op: &str, args: &[Value]) -> Scalar {
    args[1..].iter().map(Value::scalar).fold(args[0].scalar().clone(), |base, index| {
        let step = format!("{} {}", base.term, resize(&index.term, index.kind.width(), 64, true));
        let is_outside = (op == "InBoundsAccessChain").then(|| not(&format!("(in_bounds {step})")));
        let poison = any([base.poison, index.poison.clone(), any(is_outside)]);
        Scalar { kind: Kind::Handle, term: format!("(part {step})"), poison }
    })
}

//! Makes a program from a seed.
//!
//! Each program draws a few types and its own weights for the kinds of statement and expression,
//! many of them zero. A program that does few things does them often enough for them to meet.

mod expressions;
mod patterns;
mod statements;

use fastrand::Rng;
use spvopt::rspirv::spirv::{Decoration, FunctionControl, Op};

use super::ast::{DebugInfo, Expr, Function, Home, Node, Program, Settings, Style, Variable};
use super::types::{BOOL, F32, I32, Scalar, Type, U32, UINT};

/// The variable that receives what a program observes.
const OUTPUT: usize = 0;
/// Each buffer starts with an array of this many words.
const WORDS: u32 = 4;

pub fn generate(seed: u64) -> Program {
    let mut generator = Generator::new(Rng::with_seed(seed));
    generator.choose_types();
    generator.declare_globals();
    for _ in 0..generator.pick(&[0, 0, 1, 1, 2, 3]) {
        generator.add_callee();
    }
    generator.add_entry_point();
    generator.program
}

struct Generator {
    rng: Rng,
    program: Program,
    /// The types that this program uses, each with all its parts. Repeats make one more likely.
    types: Vec<Type>,
    statement_kinds: Vec<statements::Kind>,
    expression_kinds: Vec<expressions::Kind>,
    /// How many more nodes the current function should get.
    budget: isize,
    /// The variables that the current function can name.
    visible: Vec<usize>,
    locals: Vec<(usize, Expr)>,
    result_type: Type,
    /// What the current function has computed, to be computed again.
    seen: Vec<Expr>,
}

/// Repeats each item by its weight, except that all but the first may be dropped or favoured.
fn swarm<T: Copy>(rng: &mut Rng, weighted: &[(T, usize)]) -> Vec<T> {
    let mut factor = |at| if at == 0 { 1 } else { [0, 1, 1, 3][rng.usize(..4)] };
    let repeats =
        weighted.iter().enumerate().map(|(at, &(it, weight))| vec![it; weight * factor(at)]);
    repeats.flatten().collect()
}

impl Generator {
    fn new(mut rng: Rng) -> Self {
        let debug_infos = [DebugInfo::Core, DebugInfo::NonSemantic];
        let settings = Settings {
            minor_version: [0, 3, 3, 4, 5, 6][rng.usize(..6)],
            debug_info: debug_infos.get(rng.usize(..8)).copied().unwrap_or(DebugInfo::None),
            has_wild_floats: rng.u32(..8) == 0,
            is_parallel: rng.u32(..8) == 0,
            keeps_unused: rng.u32(..4) == 0,
            has_spec_ops: rng.bool(),
        };
        Self {
            program: Program { settings, variables: Vec::new(), functions: Vec::new() },
            types: Vec::new(),
            statement_kinds: swarm(&mut rng, statements::KINDS),
            expression_kinds: swarm(&mut rng, expressions::KINDS),
            budget: 0,
            visible: Vec::new(),
            locals: Vec::new(),
            result_type: Type::Void,
            seen: Vec::new(),
            rng,
        }
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn style(&mut self) -> Style {
        Style(self.rng.u32(..))
    }

    fn node(&mut self, ty: &Type, node: Node, args: Vec<Expr>) -> Expr {
        self.budget -= 1;
        Expr { style: self.style(), ..Expr::new(ty, node, args) }
    }

    fn type_where(&mut self, test: impl Fn(&Type) -> bool) -> Option<Type> {
        let fitting: Vec<_> = self.types.iter().filter(|ty| test(ty)).collect();
        self.rng.choice(fitting).cloned()
    }

    fn any_type(&mut self) -> Type {
        self.types[self.rng.usize(..self.types.len())].clone()
    }

    fn choose_types(&mut self) {
        let mut scalars = vec![U32, Scalar::Bool];
        if self.program.settings.has_wild_floats || !self.one_in(3) {
            let width = self.pick(&[16, 32, 32, 32, 64]);
            scalars.extend([Scalar::Float(width); 2]);
        }
        for _ in 0..self.rng.u32(1..3) {
            let odd = Scalar::Int { width: self.pick(&[8, 16, 64]), is_signed: self.rng.bool() };
            scalars.push(self.pick(&[U32, I32, I32, odd]));
        }
        self.types = scalars.iter().map(|&scalar| Type::Lanes(scalar, 1)).collect();
        for _ in 0..self.rng.u32(..4) {
            let vector = Type::Lanes(self.pick(&scalars), self.rng.u32(2..=4));
            self.types.extend([vector.clone(), vector]);
        }
        if scalars.contains(&F32) && self.one_in(3) {
            self.expression_kinds.extend([Self::linear_algebra as expressions::Kind; 8]);
            let (columns, rows) = (self.rng.u32(2..=3), self.rng.u32(2..=4));
            let vectors = [columns, rows].map(|lanes| Type::Lanes(F32, lanes));
            self.types.extend(vectors.into_iter().chain([Type::Matrix { columns, rows }]));
        }
        for _ in 0..self.rng.u32(..4) {
            let count = self.rng.u32(1..=4);
            let aggregate = if self.rng.bool() {
                Type::Array(self.any_type().into(), count)
            } else {
                Type::Struct((0..count).map(|_| self.any_type()).collect())
            };
            if aggregate.leaves().len() <= 12 {
                self.types.extend([aggregate.clone(), aggregate]);
            }
        }
    }

    fn declare(&mut self, ty: Type, home: Home, is_writable: bool) -> usize {
        self.program.variables.push(Variable { ty, home, is_writable });
        self.visible.push(self.program.variables.len() - 1);
        self.program.variables.len() - 1
    }

    fn declare_globals(&mut self) {
        use Decoration::{Aliased, Coherent, NonWritable, Restrict, Volatile};
        // The verifier may lay any two buffers over each other, so all have one type.
        let members = [0, 1].map(|_| self.type_where(Type::fits_buffer).unwrap_or(UINT));
        let ty =
            Type::Struct([Type::Array(UINT.into(), WORDS)].into_iter().chain(members).collect());
        let buffer = |binding, decoration| Home::Buffer { binding, decoration };
        let decoration = self.pick(&[None, Some(Restrict)]);
        self.declare(ty.clone(), buffer(0, decoration), true);
        self.visible.clear();

        for binding in 1..=self.rng.u32(1..=2) {
            let marks = [NonWritable, NonWritable, Restrict, Coherent, Volatile, Aliased, Aliased];
            let decoration = marks.get(self.rng.usize(..11)).copied();
            let has_twin = decoration == Some(Aliased) || decoration.is_none() && self.one_in(3);
            for _ in 0..=u32::from(has_twin) {
                self.declare(
                    ty.clone(),
                    buffer(binding, decoration),
                    decoration != Some(NonWritable),
                );
            }
        }
        for _ in 0..self.rng.u32(..3) {
            let (ty, home) =
                (self.any_type(), self.pick(&[Home::Private, Home::Private, Home::Workgroup]));
            let is_writable = home == Home::Workgroup || !self.one_in(4);
            self.declare(ty, home, is_writable);
        }
    }

    fn variable(&mut self, variable: usize) -> Expr {
        let ty = self.program.variables[variable].ty.clone();
        self.node(&ty, Node::Variable(variable), Vec::new())
    }

    fn local_home(&mut self) -> Home {
        self.pick(&[Home::Register, Home::Function, Home::Function])
    }

    fn declare_locals(&mut self, count: u32) {
        for _ in 0..count {
            // Variables that share a type can be copied and rotated.
            let ty = match self.locals.last().filter(|(_, it)| self.types.contains(&it.ty)) {
                Some((_, last)) if self.rng.u32(..3) == 0 => last.ty.clone(),
                _ => self.any_type(),
            };
            let (first, home) = if self.one_in(24) {
                let open = Type::OpenArray(ty.into(), 2);
                (Expr::number(&open, 0), Home::Function)
            } else if ty.scalar().is_int() && self.rng.bool() {
                // Inputs are mostly small. This spreads them over all bits, the sign included.
                let args = vec![self.leaf(&ty), Expr::number(&ty, 0x5851_f42d_9e37_79b1)];
                (self.op(Op::IMul, &ty, args), self.local_home())
            } else {
                (self.leaf(&ty), self.local_home())
            };
            let is_writable = !self.one_in(6);
            let variable = self.declare(first.ty.clone(), home, is_writable);
            self.locals.push((variable, first));
        }
    }

    fn add_callee(&mut self) {
        if let Some(last) = self.program.functions.last().filter(|_| self.rng.u32(..4) == 0) {
            return self.program.functions.push(last.clone());
        }
        let globals = self.visible.len();
        self.budget = self.rng.isize(6..30);
        self.result_type = if self.one_in(4) { Type::Void } else { self.any_type() };
        let mut parameters = Vec::new();
        for _ in 0..self.rng.u32(..4) {
            let (ty, home) = (self.any_type(), self.pick(&[Home::Register, Home::Function]));
            parameters.push(self.declare(ty, home, true));
        }
        let count = self.rng.u32(..3);
        self.declare_locals(count);
        let body = self.function_body();
        let result = self.result();
        let (none, keep) = (FunctionControl::NONE, FunctionControl::DONT_INLINE);
        let control = self.pick(&[none, none, FunctionControl::INLINE, keep]);
        let locals = std::mem::take(&mut self.locals);
        self.program.functions.push(Function { control, parameters, locals, body, result });
        self.visible.truncate(globals);
        self.seen.clear();
    }

    fn add_entry_point(&mut self) {
        self.result_type = Type::Void;
        for global in self.visible.clone() {
            let Variable { ty, home, .. } = self.program.variables[global].clone();
            if matches!(home, Home::Private | Home::Workgroup) {
                let first = self.constant(&ty);
                self.locals.push((global, first));
            }
        }
        let count = self.rng.u32(2..6);
        self.declare_locals(count);
        self.budget = self.rng.isize(25..90);
        let mut body = self.function_body();
        for (variable, _) in self.locals.clone() {
            let is_global =
                !matches!(self.program.variables[variable].home, Home::Register | Home::Function);
            if (is_global || body.iter().any(|stmt| stmt.assigns(variable))) && !self.one_in(5) {
                let value = self.variable(variable);
                body.push(self.observe(value));
            }
        }
        let (control, locals) = (FunctionControl::NONE, std::mem::take(&mut self.locals));
        self.program.functions.push(Function {
            control,
            parameters: Vec::new(),
            locals,
            body,
            result: None,
        });
    }

    fn result(&mut self) -> Option<Expr> {
        let ty = self.result_type.clone();
        (ty != Type::Void).then(|| self.expr(&ty, 1))
    }

    /// Mostly one bit of a hash, since many other conditions always go the same way.
    fn condition(&mut self) -> Expr {
        if self.one_in(3) {
            return self.expr(&BOOL, 2);
        }
        let steps = [(Op::IMul, self.rng.i64(..) | 1), (Op::ULessThan, 1 << 31)];
        let input = self.place(&UINT, |it| matches!(it.home, Home::Buffer { .. }) || it.ty == UINT);
        let input = input.expect("every buffer holds words");
        steps.into_iter().zip([UINT, BOOL]).fold(input, |value, ((op, number), ty)| {
            self.op(op, &ty, vec![value, Expr::number(&UINT, number)])
        })
    }
}

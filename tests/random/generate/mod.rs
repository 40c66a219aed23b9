//! Makes a program from a seed.
//!
//! Each program draws a few types and features, and its own weights for the kinds of statement and
//! expression, many of them zero. A program that does few things does them often enough for them to
//! meet.

mod expressions;
mod features;
mod globals;
mod invocations;
mod patterns;
mod resources;
mod statements;

use fastrand::Rng;
use spvopt::rspirv::spirv::{FunctionControl, Op};

use self::features::Features;
use self::globals::OUTPUT;
use super::ast::{Expr, Function, Home, Node, Program, Stage, Stmt, Style, Variable};
use super::types::{BOOL, F32, I32, Scalar, Type, U32, UINT};

pub fn generate(seed: u64) -> Program {
    let mut generator = Generator::new(Rng::with_seed(seed));
    generator.choose_types();
    generator.declare_globals();
    for _ in 0..generator.pick(&[0, 0, 0, 1, 1, 2, 3]) {
        generator.add_callee();
        generator.callees += 1;
    }
    for _ in 0..generator.program.settings.entry_points {
        generator.add_entry_point();
    }
    generator.program
}

struct Generator {
    rng: Rng,
    program: Program,
    features: Features,
    /// How many of the functions can be called.
    callees: usize,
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
    /// The constant arrays that the program indexes.
    tables: Vec<Expr>,
}

impl Generator {
    fn new(mut rng: Rng) -> Self {
        let settings = features::draw_settings(&mut rng);
        let features = Features::draw(&mut rng, &settings);
        Self {
            program: Program { settings, variables: Vec::new(), functions: Vec::new() },
            features,
            callees: 0,
            types: Vec::new(),
            statement_kinds: features.statement_kinds(&mut rng, &settings),
            expression_kinds: features.expression_kinds(&mut rng, &settings),
            budget: 0,
            visible: Vec::new(),
            locals: Vec::new(),
            result_type: Type::Void,
            seen: Vec::new(),
            tables: Vec::new(),
            rng,
        }
    }

    fn stage(&self) -> Stage {
        self.program.settings.stage
    }

    fn one_in(&mut self, odds: u32) -> bool {
        self.rng.u32(..odds) == 0
    }

    fn pick<T: Clone>(&mut self, items: &[T]) -> T {
        items[self.rng.usize(..items.len())].clone()
    }

    fn style(&mut self) -> Style {
        Style(self.rng.u64(..))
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
            let width = if self.program.settings.has_relaxed {
                32
            } else {
                self.pick(&[16, 32, 32, 32, 64])
            };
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
        // What the program does not write may be too large, and so may the counter of a loop.
        let is_relaxed = is_writable
            && !home.is_shared()
            && self.program.variables.len() > OUTPUT
            && self.relaxes(&ty);
        let is_volatile = self.one_in(16);
        self.program.variables.push(Variable { ty, home, is_writable, is_relaxed, is_volatile });
        self.visible.push(self.program.variables.len() - 1);
        self.program.variables.len() - 1
    }

    fn relaxes(&mut self, ty: &Type) -> bool {
        self.program.settings.has_relaxed && ty.can_relax() && self.rng.bool()
    }

    fn variable(&mut self, variable: usize) -> Expr {
        let Variable { ty, home, .. } = self.program.variables[variable].clone();
        let index = home.is_descriptor_array().then(|| self.descriptor_index());
        self.node(&ty, Node::Variable(variable), index.into_iter().collect())
    }

    fn local_home(&mut self) -> Home {
        self.pick(&[Home::Register, Home::Function, Home::Function])
    }

    /// Inputs are mostly small. This spreads an integer over all bits, the sign included.
    fn spread(&mut self, value: Expr) -> Expr {
        let factor = Expr::number(&value.ty, 0x5851_f42d_9e37_79b1);
        self.op(Op::IMul, &factor.ty.clone(), vec![value, factor])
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
                let leaf = self.leaf(&ty);
                (self.spread(leaf), self.local_home())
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
        self.budget = self.rng.isize(6..24);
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
        self.end_function(control, parameters, body, result);
        self.visible.truncate(globals);
    }

    fn end_function(
        &mut self,
        control: FunctionControl,
        parameters: Vec<usize>,
        body: Vec<Stmt>,
        result: Option<Expr>,
    ) {
        let has_relaxed_result = self.relaxes(&self.result_type.clone());
        let locals = std::mem::take(&mut self.locals);
        self.program.functions.push(Function {
            control,
            parameters,
            locals,
            body,
            result,
            has_relaxed_result,
        });
        self.seen.clear();
    }

    fn add_entry_point(&mut self) {
        let globals = self.visible.clone();
        self.result_type = Type::Void;
        for &global in [OUTPUT].iter().chain(&globals) {
            let Variable { ty, home, .. } = self.program.variables[global].clone();
            if !home.is_external() {
                let first = self.constant(&ty);
                self.locals.push((global, first));
            }
        }
        let count = self.rng.u32(1..5);
        self.declare_locals(count);
        self.budget = self.rng.isize(20..70);
        // An entry point that may return before it writes anything would give nothing to compare.
        let mut body = vec![self.observe(Expr::number(&UINT, 1))];
        body.extend(self.function_body());
        for variable in self.locals.iter().map(|it| it.0).collect::<Vec<_>>() {
            let is_written = match self.program.variables[variable].home {
                Home::Output(_) => continue,
                Home::Register | Home::Function => body.iter().any(|stmt| stmt.assigns(variable)),
                _ => true,
            };
            if is_written && !self.one_in(5) {
                let value = self.variable(variable);
                body.push(self.observe(value));
            }
        }
        self.end_function(FunctionControl::NONE, Vec::new(), body, None);
        self.visible = globals;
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
        let input = self.varying().filter(|_| self.rng.bool());
        let input = input.or_else(|| self.place(&UINT, |it| it.home.is_block() || it.ty == UINT));
        let input = input.expect("every buffer holds words");
        steps.into_iter().zip([UINT, BOOL]).fold(input, |value, ((op, number), ty)| {
            self.op(op, &ty, vec![value, Expr::number(&UINT, number)])
        })
    }
}

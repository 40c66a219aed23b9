//! Symbolic values, and the SMT-LIB that all opcodes use.

/// An expression of SMT-LIB.
pub type Term = String;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Bool,
    Int {
        width: u32,
        signed: bool,
    },
    /// The bits of an IEEE float of this width, or a real number in a proof over the reals.
    Float(u32),
    /// A pointer, image or sampler: 64 bits that only uninterpreted functions look at.
    Handle,
}

impl Kind {
    pub fn width(self) -> u32 {
        match self {
            Self::Bool => 1,
            Self::Int { width, .. } | Self::Float(width) => width,
            Self::Handle => 64,
        }
    }
}

#[derive(Clone)]
pub struct Scalar {
    pub kind: Kind,
    pub term: Term,
    pub poison: Term,
}

#[derive(Clone)]
pub enum Value {
    Scalar(Scalar),
    Composite(Vec<Value>),
}

impl Value {
    pub fn scalar(&self) -> &Scalar {
        let Self::Scalar(scalar) = self else { panic!("expected a scalar") };
        scalar
    }

    pub fn parts(&self) -> &[Value] {
        let Self::Composite(parts) = self else { panic!("expected a composite") };
        parts
    }

    pub fn part_mut(&mut self, path: &[u32]) -> &mut Value {
        path.iter().fold(self, |whole, &index| match whole {
            Self::Composite(parts) => &mut parts[index as usize],
            Self::Scalar(_) => panic!("expected a composite"),
        })
    }

    /// All scalars in order, so a matrix comes column by column.
    pub fn lanes(&self) -> Vec<Scalar> {
        match self {
            Self::Scalar(scalar) => vec![scalar.clone()],
            Self::Composite(parts) => parts.iter().flat_map(Self::lanes).collect(),
        }
    }
}

/// What an opcode makes of operands that are not poison.
pub struct Outcome {
    pub term: Term,
    pub poison: Term,
    pub undefined: Term,
}

impl From<Term> for Outcome {
    fn from(term: Term) -> Self {
        Self { term, poison: any([]), undefined: any([]) }
    }
}

impl Outcome {
    pub fn poison_if(self, condition: Term) -> Self {
        Self { poison: any([self.poison, condition]), ..self }
    }

    pub fn undefined_if(self, condition: Term) -> Self {
        Self { undefined: any([self.undefined, condition]), ..self }
    }
}

fn join(operator: &str, neutral: &str, terms: impl IntoIterator<Item = Term>) -> Term {
    let terms: Vec<Term> = terms.into_iter().filter(|term| term != neutral).collect();
    match &terms[..] {
        [] => neutral.to_owned(),
        [only] => only.clone(),
        _ => format!("({operator} {})", terms.join(" ")),
    }
}

pub fn any(conditions: impl IntoIterator<Item = Term>) -> Term {
    join("or", "false", conditions)
}

pub fn all(conditions: impl IntoIterator<Item = Term>) -> Term {
    join("and", "true", conditions)
}

pub fn not(condition: &str) -> Term {
    format!("(not {condition})")
}

pub fn ite(condition: &str, yes: &str, no: &str) -> Term {
    format!("(ite {condition} {yes} {no})")
}

/// The first part takes the lowest bits.
pub fn concat(parts: impl DoubleEndedIterator<Item = Term>) -> Term {
    join("concat", "", parts.rev())
}

/// The low `width` bits of `value`.
pub fn bits(value: u64, width: u32) -> Term {
    format!("(_ bv{} {width})", value & u64::MAX >> 64u32.saturating_sub(width))
}

pub fn field(x: &str, offset: u32, width: u32) -> Term {
    format!("((_ extract {} {offset}) {x})", offset + width - 1)
}

pub fn resize(x: &str, from: u32, to: u32, signed: bool) -> Term {
    match to.checked_sub(from) {
        Some(more) => format!("((_ {}_extend {more}) {x})", if signed { "sign" } else { "zero" }),
        None => field(x, 0, to),
    }
}

/// The operands' terms, with empty ones after the last.
pub fn terms<const N: usize>(args: &[Scalar]) -> [&str; N] {
    std::array::from_fn(|index| args.get(index).map_or("", |arg| &arg.term))
}

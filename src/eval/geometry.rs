//! Float instructions that combine the lanes of vectors and matrices.

use smallvec::SmallVec;

use super::Unevaluated::Unmodelled;
use super::float::Precision;
use super::{Evaluated, Glsl, MAX_LANES, Shape, Value, from_f64, require, undefined_if};
use crate::grammar::Op;

/// Column-major, like [`Value`].
struct Matrix {
    rows: usize,
    columns: usize,
    elements: [f64; MAX_LANES],
}

impl Matrix {
    fn new(rows: usize, columns: usize, element: impl Fn(usize, usize) -> f64) -> Self {
        let mut elements = [0.0; MAX_LANES];
        for (index, slot) in elements.iter_mut().take(rows * columns).enumerate() {
            *slot = element(index % rows, index / rows);
        }
        Self { rows, columns, elements }
    }

    fn of(value: &Value) -> Self {
        let (rows, columns) = (value.shape.rows.into(), value.shape.columns.into());
        Self::new(rows, columns, |row, column| value.lane(column * rows + row).float())
    }

    fn scalar(x: f64) -> Self {
        Self::new(1, 1, |_, _| x)
    }

    fn at(&self, row: usize, column: usize) -> f64 {
        self.elements[column * self.rows + row]
    }

    fn map(&self, element: impl Fn(usize, f64) -> f64) -> Self {
        Self::new(self.rows, 1, |row, _| element(row, self.elements[row]))
    }

    fn transposed(&self) -> Self {
        Self::new(self.columns, self.rows, |row, column| self.at(column, row))
    }

    fn times(&self, other: &Self, precision: Precision) -> Evaluated<Self> {
        require(self.columns == other.rows && self.rows * other.columns <= MAX_LANES)?;
        Ok(Self::new(self.rows, other.columns, |row, column| {
            precision.dot((0..self.columns).map(|k| (self.at(row, k), other.at(k, column))))
        }))
    }

    fn dot(&self, other: &Self, precision: Precision) -> f64 {
        precision.dot((0..self.rows).map(|row| (self.elements[row], other.elements[row])))
    }

    fn length(&self, precision: Precision) -> f64 {
        precision.round(self.dot(self, precision).sqrt())
    }

    fn cofactor(&self, row: usize, column: usize, precision: Precision) -> f64 {
        let skip = |index: usize, gap: usize| index + usize::from(index >= gap);
        let size = self.rows - 1;
        let minor = Self::new(size, size, |r, c| self.at(skip(r, row), skip(c, column)));
        let sign = if (row + column).is_multiple_of(2) { 1.0 } else { -1.0 };
        sign * minor.determinant(precision)
    }

    fn determinant(&self, precision: Precision) -> f64 {
        if self.rows <= 1 {
            return if self.rows == 0 { 1.0 } else { self.elements[0] };
        }
        precision.dot((0..self.rows).map(|row| (self.at(row, 0), self.cofactor(row, 0, precision))))
    }

    fn into_value(self, shape: Shape) -> Evaluated<Value> {
        let elements = self.elements.iter().take(self.rows * self.columns);
        Value::collect(shape, elements.map(|&x| from_f64(x, shape.scalar.width())))
    }
}

fn operands(result: Shape, args: &[Value]) -> Evaluated<(SmallVec<[Matrix; 3]>, Precision)> {
    require(result.scalar.is_float() && args.iter().all(|arg| arg.shape.scalar.is_float()))?;
    Ok((args.iter().map(Matrix::of).collect(), Precision(result.scalar.width())))
}

pub(super) fn core(op: Op, result: Shape, args: &[Value]) -> Evaluated<Value> {
    let (args, precision) = operands(result, args)?;
    let matrix = match (op, &args[..]) {
        (Op::Transpose, [matrix]) => matrix.transposed(),
        (Op::Dot | Op::VectorTimesMatrix, [x, y]) => x.transposed().times(y, precision)?,
        (Op::MatrixTimesVector | Op::MatrixTimesMatrix, [x, y]) => x.times(y, precision)?,
        (Op::OuterProduct, [x, y]) => x.times(&y.transposed(), precision)?,
        _ => return Err(Unmodelled),
    };
    matrix.into_value(result)
}

pub(super) fn glsl(inst: Glsl, result: Shape, args: &[Value]) -> Evaluated<Value> {
    let (args, precision) = operands(result, args)?;
    let matrix = match (inst, &args[..]) {
        (Glsl::Determinant, [matrix]) if matrix.rows == matrix.columns => {
            Matrix::scalar(matrix.determinant(precision))
        }
        (Glsl::MatrixInverse, [matrix]) if matrix.rows == matrix.columns => {
            let determinant = matrix.determinant(precision);
            undefined_if(determinant == 0.0)?;
            Matrix::new(matrix.rows, matrix.rows, |row, column| {
                matrix.cofactor(column, row, precision) / determinant
            })
        }
        (_, vectors) => {
            require(vectors.iter().all(|vector| vector.columns == 1))?;
            vector_function(inst, vectors, precision)?
        }
    };
    matrix.into_value(result)
}

fn vector_function(inst: Glsl, args: &[Matrix], precision: Precision) -> Evaluated<Matrix> {
    let mul = |x, y| precision.mul(x, y);
    Ok(match (inst, args) {
        (Glsl::Length, [x]) => Matrix::scalar(x.length(precision)),
        (Glsl::Distance, [x, y]) if x.rows == y.rows => {
            let difference = x.map(|row, x| precision.round(x - y.elements[row]));
            Matrix::scalar(difference.length(precision))
        }
        (Glsl::Normalize, [x]) => {
            let length = x.length(precision);
            undefined_if(length == 0.0)?;
            x.map(|_, x| x / length)
        }
        (Glsl::Cross, [x, y]) if x.rows == 3 && y.rows == 3 => x.map(|row, _| {
            let (next, last) = ((row + 1) % 3, (row + 2) % 3);
            mul(x.elements[next], y.elements[last]) - mul(y.elements[next], x.elements[last])
        }),
        (Glsl::FaceForward, [normal, incident, reference]) if incident.rows == reference.rows => {
            let faces = reference.dot(incident, precision) < 0.0;
            normal.map(|_, x| if faces { x } else { -x })
        }
        (Glsl::Reflect, [incident, normal]) if incident.rows == normal.rows => {
            let twice_cosine = mul(2.0, normal.dot(incident, precision));
            incident.map(|row, x| x - mul(twice_cosine, normal.elements[row]))
        }
        (Glsl::Refract, [incident, normal, eta]) if incident.rows == normal.rows => {
            let (eta, cosine) = (eta.elements[0], normal.dot(incident, precision));
            let sine_squared = precision.round(1.0 - mul(cosine, cosine));
            let k = precision.round(1.0 - mul(mul(eta, eta), sine_squared));
            let bend = precision.round(mul(eta, cosine) + precision.round(k.sqrt()));
            let refracted = |row: usize, x| mul(eta, x) - mul(bend, normal.elements[row]);
            incident.map(|row, x| if k < 0.0 { 0.0 } else { refracted(row, x) })
        }
        _ => return Err(Unmodelled),
    })
}

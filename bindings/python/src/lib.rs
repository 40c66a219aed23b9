//! `spvopt._native`: the engine for Python, on bytes and tuples. Every call that takes a module
//! releases the GIL. The interface that users see is in the Python package beside this crate.

#![forbid(unsafe_code)]

use pyo3::prelude::*;

#[pymodule(gil_used = false)]
mod _native {
    use std::ffi::OsString;
    use std::io::Write;
    use std::process::ExitCode;

    use pyo3::exceptions::PyTypeError;
    use pyo3::prelude::*;
    use pyo3::types::PyBytes;
    use spvopt::{Error, Optimized, SpecKey, SpecValue, Warning, bindings};

    #[pymodule_export]
    const VERSION: &str = bindings::VERSION;

    /// A warning's kind and text.
    type Notice = (&'static str, String);
    /// The module, whether it changed, the warnings and the log.
    type Output = (Vec<u8>, bool, Vec<Notice>, String);
    /// The id, the name, the kind of type, the width and the default.
    type Constant = (u32, Option<String>, &'static str, u32, String);

    fn notice(warning: &Warning) -> Notice {
        (bindings::kind_of(warning), warning.to_string())
    }

    fn output(result: Optimized) -> Output {
        let warnings = result.warnings.iter().map(notice).collect();
        (result.to_bytes(), result.changed, warnings, result.log)
    }

    /// An instance of the class in `spvopt._errors` that is named after the error's kind.
    fn exception<'py>(py: Python<'py>, error: &Error) -> PyResult<Bound<'py, PyAny>> {
        let class = py.import("spvopt._errors")?.getattr(format!("{:?}Error", error.kind()))?;
        let exception = class.call1((error.to_string(),))?;
        let (line, column) = error.line_and_column().unzip();
        let (source_file, source_line) = error.source_line().unzip();
        exception.setattr("word_offset", error.word_offset())?;
        exception.setattr("id", error.id())?;
        exception.setattr("stage", error.stage())?;
        exception.setattr("vuid", error.vuid())?;
        exception.setattr("line", line)?;
        exception.setattr("column", column)?;
        exception.setattr("source_file", source_file)?;
        exception.setattr("source_line", source_line)?;
        Ok(exception)
    }

    fn raise(py: Python<'_>, error: &Error) -> PyErr {
        exception(py, error).map_or_else(|failure| failure, PyErr::from_value)
    }

    fn without_gil<T: Send>(
        py: Python<'_>,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> PyResult<T> {
        py.detach(work).map_err(|error| raise(py, &error))
    }

    #[pyclass(frozen, module = "spvopt._native")]
    struct Optimizer(spvopt::Optimizer);

    #[pymethods]
    impl Optimizer {
        #[new]
        fn new(py: Python<'_>, flags: Vec<String>) -> PyResult<Self> {
            bindings::optimizer(&flags).map(Self).map_err(|error| raise(py, &error))
        }

        fn passes(&self) -> Vec<&str> {
            self.0.pass_names().collect()
        }

        fn run(&self, py: Python<'_>, module: &[u8]) -> PyResult<Output> {
            without_gil(py, || self.0.run_bytes(module).map(output))
        }

        fn run_pipeline(
            &self,
            py: Python<'_>,
            stages: Vec<Bound<'_, PyBytes>>,
        ) -> PyResult<Vec<Output>> {
            let stages = Vec::from_iter(stages.iter().map(PyBytesMethods::as_bytes));
            let results = without_gil(py, || bindings::run_pipeline(&self.0, &stages))?;
            Ok(results.into_iter().map(output).collect())
        }

        fn prepare(&self, py: Python<'_>, module: &[u8]) -> PyResult<Specializer> {
            without_gil(py, || bindings::prepare(&self.0, module).map(Specializer))
        }
    }

    #[pyclass(frozen, module = "spvopt._native")]
    struct Specializer(spvopt::Specializer);

    #[pymethods]
    impl Specializer {
        fn constants(&self) -> Vec<Constant> {
            let describe = |constant: &spvopt::SpecConstant| {
                let (kind, width) = bindings::type_of(constant);
                (constant.id, constant.name.clone(), kind, width, constant.default_text())
            };
            self.0.constants().iter().map(describe).collect()
        }

        fn run(
            &self,
            py: Python<'_>,
            values: Vec<(Bound<'_, PyAny>, Bound<'_, PyAny>)>,
            freeze: bool,
        ) -> PyResult<Output> {
            let values = values.iter().map(|(key, value)| setting(key, value));
            let values = values.collect::<PyResult<_>>()?;
            without_gil(py, || bindings::specialize(&self.0, values, freeze).map(output))
        }
    }

    /// The order matters, since a `bool` is also an `int`, and an `int` converts to a `float`.
    fn setting(key: &Bound<'_, PyAny>, value: &Bound<'_, PyAny>) -> PyResult<(SpecKey, SpecValue)> {
        let spec_key = (key.extract().map(SpecKey::Name))
            .or_else(|_| key.extract().map(SpecKey::Id))
            .map_err(|_| PyTypeError::new_err(format!("{key:?} is neither a name nor a SpecId")))?;
        let spec_value = (value.extract().map(SpecValue::Bool))
            .or_else(|_| value.extract().map(SpecValue::Int))
            .or_else(|_| value.extract().map(SpecValue::Float))
            .or_else(|_| value.extract().map(SpecValue::Text))
            .map_err(|_| {
                let cause = format!("constant {key:?}: {value:?} is no bool, int, float or str");
                PyTypeError::new_err(cause)
            })?;
        Ok((spec_key, spec_value))
    }

    #[pyfunction]
    fn validate<'py>(
        py: Python<'py>,
        module: &[u8],
        flags: Vec<String>,
        finds_all: bool,
    ) -> PyResult<(Vec<Bound<'py, PyAny>>, Vec<Notice>)> {
        let (faults, warning) = without_gil(py, || bindings::validate(module, &flags, finds_all))?;
        let faults = faults.iter().map(|fault| exception(py, fault)).collect::<PyResult<_>>()?;
        Ok((faults, warning.iter().map(notice).collect()))
    }

    #[pyfunction]
    fn verify(py: Python<'_>, before: &[u8], after: &[u8]) -> PyResult<(&'static str, String)> {
        without_gil(py, || bindings::verify(before, after))
    }

    #[pyfunction]
    fn assemble(py: Python<'_>, text: &[u8], flags: Vec<String>) -> PyResult<Vec<u8>> {
        without_gil(py, || bindings::assemble(text, &flags))
    }

    #[pyfunction]
    fn disassemble(py: Python<'_>, module: &[u8], flags: Vec<String>) -> PyResult<String> {
        without_gil(py, || bindings::disassemble(module, &flags))
    }

    /// Runs the program, and returns its exit status. `command` starts it again.
    #[pyfunction]
    fn main(py: Python<'_>, command: Vec<OsString>, args: Vec<OsString>) -> u8 {
        let status = py.detach(|| spvopt::cli::main_in_host(command, args));
        // Rust's runtime would flush at exit, but it is Python's that ends this process.
        std::io::stdout().flush().ok();
        // An `ExitCode` does not tell its number, but can be compared.
        (0..=u8::MAX).find(|&number| ExitCode::from(number) == status).unwrap_or(1)
    }
}

//! Conversions from and to rspirv's `dr::Module`, by way of words.

use std::panic::catch_unwind;

use rspirv::binary::Assemble;
use rspirv::dr;

use super::{Error, ErrorKind, Optimized, Optimizer};
use crate::binary;

impl Optimizer {
    /// Optimizes a module that was built or loaded with [`rspirv`].
    ///
    /// ```
    /// use spvopt::rspirv::{dr::Builder, spirv};
    ///
    /// let mut builder = Builder::new();
    /// builder.capability(spirv::Capability::Shader);
    /// builder.capability(spirv::Capability::Linkage);
    /// builder.memory_model(spirv::AddressingModel::Logical, spirv::MemoryModel::GLSL450);
    ///
    /// let optimized = spvopt::Optimizer::new().flag("-O")?.run_module(&builder.module())?;
    /// assert!(optimized.to_module()?.memory_model.is_some());
    /// # Ok::<(), spvopt::Error>(())
    /// ```
    pub fn run_module(&self, module: &dr::Module) -> Result<Optimized, Error> {
        if module.header.is_none() {
            return Err(Error::new(ErrorKind::Malformed, "the rspirv module has no header"));
        }
        self.run(&module.assemble())
    }
}

impl Optimized {
    /// The module as [`rspirv`] holds it.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Unsupported`] where rspirv cannot load the module. It refuses some valid ones,
    /// such as those with `NonSemantic.Shader.DebugInfo.100` or with very new extensions.
    pub fn to_module(&self) -> Result<dr::Module, Error> {
        let words = binary::native_order(&self.words);
        let refuse = |cause| {
            Error::new(ErrorKind::Unsupported, format!("rspirv cannot load the module: {cause}"))
        };
        match catch_unwind(|| dr::load_words(&words)) {
            Ok(loaded) => loaded.map_err(|cause| refuse(cause.to_string())),
            Err(_) => Err(refuse("its loader panicked".into())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::{AssembleOptions, assemble};

    fn optimized(declarations: &str) -> Optimized {
        let source = format!(
            "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
             %uint = OpTypeInt 32 0 {declarations}"
        );
        let words = assemble(source, &AssembleOptions::default()).unwrap();
        Optimizer::new().run(&words).unwrap()
    }

    #[test]
    fn a_module_of_either_byte_order_goes_to_rspirv_and_back() {
        let mut original = optimized("%seven = OpConstant %uint 7");
        let instructions = original.words[binary::HEADER_WORDS..].to_vec();
        for _ in 0..2 {
            let again = Optimizer::new().run_module(&original.to_module().unwrap()).unwrap();
            assert_eq!(again.words[binary::HEADER_WORDS..], instructions);
            original.words.iter_mut().for_each(|word| *word = word.swap_bytes());
        }
    }

    #[test]
    fn what_rspirv_cannot_hold_is_an_error() {
        let headless = Optimizer::new().run_module(&dr::Module::new()).unwrap_err();
        assert_eq!(headless.to_string(), "the rspirv module has no header");

        // An unknown opcode is refused; an `OpSpecConstantOp` that names `OpConstant` panics.
        for tail in [&[1 << 16 | 0xfff0][..], &[5 << 16 | 52, 1, 2, 43, 0]] {
            let mut module = optimized("");
            module.words.extend(tail);
            assert_eq!(module.to_module().unwrap_err().kind(), ErrorKind::Unsupported);
        }
    }
}

//! The modules to measure, in memory.
//!
//! Each is optimized once as it is loaded. One that fails, or that the optimizer does not
//! understand and hands back, is left out: it would count as very fast.

use std::iter::Sum;

use serde::{Deserialize, Serialize};

use crate::binary::{self, ReadError, bytes_from_words, words_from_bytes};
use crate::grammar::{Op, decode_string};
use crate::sort::Sort;
use crate::support::Failure;
use crate::support::inputs::{Input, Kind};
use crate::support::paths::with_slashes;
use crate::{Optimizer, TargetEnv, Warning};

#[derive(Default)]
pub struct Workload {
    /// Largest first, so that threads finish together.
    pub modules: Vec<Subject>,
    /// `FILE: cause` for each input that cannot be measured.
    pub left_out: Vec<String>,
}

pub struct Subject {
    pub name: String,
    /// Tells the module from others wherever it is kept and whatever it is called.
    pub digest: String,
    pub words: Vec<u32>,
    pub before: Size,
    pub after: Size,
}

impl Workload {
    pub fn load(mut inputs: Vec<Input>, optimizer: &Optimizer, target: Option<TargetEnv>) -> Self {
        inputs.stable_sort_by(|a, b| b.size.cmp(&a.size).then_with(|| a.path.cmp(&b.path)));
        inputs.dedup_by(|a, b| a.path == b.path);

        let mut workload = Self::default();
        for input in inputs.iter().filter(|input| input.kind != Kind::Skipped) {
            match Subject::load(input, optimizer, target) {
                Ok(subject) => workload.modules.push(subject),
                Err(cause) => workload.left_out.push(Failure::at(&input.path, cause).to_string()),
            }
        }
        workload
    }
}

impl Subject {
    fn load(
        input: &Input,
        optimizer: &Optimizer,
        target: Option<TargetEnv>,
    ) -> Result<Self, Box<dyn std::error::Error>> {
        let words = match &input.kind {
            Kind::Unreadable(cause) => return Err(cause.as_str().into()),
            Kind::Archive => return Err("it is an archive; bench takes only modules".into()),
            _ => words_from_bytes(&input.read(target)?)?,
        };
        let optimized = optimizer.run(&words)?;
        let is_left_alone = |w: &&Warning| matches!(w, Warning::Unknown(_) | Warning::Internal(_));
        if let Some(warning) = optimized.warnings.iter().find(is_left_alone) {
            return Err(warning.to_string().into());
        }
        Ok(Self {
            name: with_slashes(&input.path),
            digest: blake3::hash(&bytes_from_words(&words)).to_hex()[..32].to_owned(),
            before: Size::of(&words)?,
            after: Size::of(&optimized.words)?,
            words,
        })
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Size {
    pub bytes: u64,
    pub instructions: u64,
    /// The instructions of functions, without debug information.
    pub code: u64,
}

impl Size {
    pub fn of(words: &[u32]) -> Result<Self, ReadError> {
        let words = binary::native_order(words);
        binary::Header::read(&words)?;
        let mut size = Self { bytes: 4 * words.len() as u64, ..Self::default() };
        let (mut debug_sets, mut is_in_function) = (Vec::new(), false);
        for inst in binary::instructions(&words) {
            let inst = inst?;
            size.instructions += 1;
            match inst.op {
                Op::ExtInstImport if is_debug_set(inst.inputs) => debug_sets.push(inst.result),
                Op::Function => is_in_function = true,
                Op::FunctionEnd => is_in_function = false,
                Op::Line | Op::NoLine => {}
                Op::ExtInst if debug_sets.iter().any(|set| inst.inputs.first() == Some(set)) => {}
                _ => size.code += u64::from(is_in_function),
            }
        }
        Ok(size)
    }
}

fn is_debug_set(name: &[u32]) -> bool {
    String::from_utf8_lossy(&decode_string(name)).contains("DebugInfo")
}

/// Saturates, since a saved file may claim any size.
impl Sum for Size {
    fn sum<I: Iterator<Item = Self>>(sizes: I) -> Self {
        sizes.fold(Self::default(), |total, size| Self {
            bytes: total.bytes.saturating_add(size.bytes),
            instructions: total.instructions.saturating_add(size.instructions),
            code: total.code.saturating_add(size.code),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::support::io::assemble_for;

    #[test]
    fn code_leaves_out_declarations_and_debug_information() {
        let source = r#"
             %info = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
             %void = OpTypeVoid
               %fn = OpTypeFunction %void
             %main = OpFunction %void None %fn
            %entry = OpLabel
                     OpNoLine
             %note = OpExtInst %void %info DebugNoScope
                     OpReturn
                     OpFunctionEnd"#;
        let words = assemble_for(source.as_bytes(), None).unwrap();
        let expected = Size { bytes: 4 * words.len() as u64, instructions: 9, code: 2 };
        assert_eq!(Size::of(&words).unwrap(), expected);
    }
}

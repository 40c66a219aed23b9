//! Puts a program through the optimizer, judges what comes out, and shrinks what fails.

use std::path::Path;
use std::sync::LazyLock;

use fastrand::Rng;
use spvopt::rspirv::spirv::Op;
use spvopt::testing::{self, Verdict};
use spvopt::{Optimizer, Warning};

use super::ast::{DebugInfo, Program, Settings};
use super::emit::emit;
use super::generate::generate;
use super::shrink::shrink;
use crate::sandbox::spirv_val;

const STRICT: &str = "--strict-float";
const PERFORMANCE: &[&str] = &["-O"];
const OTHER_RECIPES: [&[&str]; 3] = [&["-Os"], &["-O", STRICT], &["--legalize-hlsl"]];
/// It keeps the meaning of these programs, whose relaxed instructions are exact in 16 bits.
const HALVING: &[&str] = &["-O", "--convert-relaxed-to-half"];
const STRIPPERS: [&str; 2] = ["--strip-debug", "--strip-nonsemantic"];

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    /// The generator's fault, or the validator's.
    InvalidInput,
    /// An error, or a warning of anything but a growth limit.
    Refused,
    InvalidOutput,
    Different,
    /// These programs use nothing that the interpreter may give up on.
    Inconclusive,
    DebugInfoChangesCode,
}

type Judgement<T = ()> = Result<T, (Fault, String)>;

/// A failure, as small as it could be made.
pub struct Finding {
    pub fault: Fault,
    pub words: Vec<u32>,
    /// The seed, the flags, the cause and the module, as assembly text.
    pub report: String,
}

/// Turns flags and a module into another module.
type Optimize<'h> = dyn Fn(&[&str], &[u32]) -> Result<Vec<u32>, String> + 'h;

pub struct Harness<'h> {
    pub optimize: &'h Optimize<'h>,
    /// Whether spirv-val judges too.
    pub asks_spirv_val: bool,
}

/// The optimizer need not validate, since the harness does so more strictly.
pub fn optimize(flags: &[&str], words: &[u32]) -> Result<Vec<u32>, String> {
    let mut flags_in_turn = ["--skip-validation"].iter().chain(flags);
    let optimizer = flags_in_turn.try_fold(Optimizer::new(), |it, flag| it.flag(flag));
    let optimizer = optimizer.map_err(|error| error.to_string())?;
    let optimized = optimizer.run(words).map_err(|error| error.to_string())?;
    if flags == PERFORMANCE {
        let slowly = testing::without_fast_paths(&optimizer).run(words);
        if !slowly.is_ok_and(|slowly| slowly.words == optimized.words) {
            return Err("the output differs without the fast paths".to_owned());
        }
    }
    if let Some(warning) =
        optimized.warnings.iter().find(|it| !matches!(it, Warning::GrowthLimit(_)))
    {
        return Err(warning.to_string());
    }
    assert_eq!(optimized.changed, optimized.words != words, "`changed` is wrong for {flags:?}");
    Ok(optimized.words)
}

/// The instructions after the header, each as its words.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &words[5..];
    std::iter::from_fn(move || rest.split_off(..(rest.first()? >> 16) as usize))
}

pub fn opcode(instruction: &[u32]) -> Option<Op> {
    Op::from_u32(instruction[0] & 0xffff)
}

/// `-O`, another recipe, and a random order of passes.
fn flag_lists(seed: u64, settings: &Settings) -> [Vec<&'static str>; 3] {
    static PASSES: LazyLock<Vec<String>> = LazyLock::new(testing::meaning_preserving_flags);
    let mut rng = Rng::with_seed(!seed);
    let recipe = match rng.usize(..OTHER_RECIPES.len()) {
        _ if settings.has_wild_floats => &["-O", STRICT],
        _ if settings.has_relaxed && rng.bool() => HALVING,
        at => OTHER_RECIPES[at],
    };
    let passes = (0..rng.u32(1..12)).filter_map(|_| rng.choice(&*PASSES)).map(String::as_str);
    let order = settings.has_wild_floats.then_some(STRICT).into_iter().chain(passes);
    [PERFORMANCE.to_vec(), recipe.to_vec(), order.collect()]
}

impl Harness<'_> {
    pub fn run(&self, seed: u64) -> Option<Finding> {
        let program = generate(seed);
        let flag_lists = flag_lists(seed, &program.settings);
        let (flags, failure) = self.first_failure(&program, &flag_lists)?;
        Some(self.shrunk(seed, program, flags.to_vec(), failure.0))
    }

    fn first_failure<'f>(
        &self,
        program: &Program,
        flag_lists: &'f [Vec<&'f str>],
    ) -> Option<(&'f [&'f str], (Fault, String))> {
        let input = emit(program);
        if let Err(cause) = self.validate(&input) {
            return Some((&[], (Fault::InvalidInput, cause)));
        }
        let mut proven = Vec::new();
        let mut judge = |flags| self.judge(program, &input, flags, &mut proven).err();
        flag_lists.iter().find_map(|flags| Some((&flags[..], judge(flags)?)))
    }

    /// `proven` holds the outputs that passed already, since many flags give the same one.
    fn judge(
        &self,
        program: &Program,
        input: &[u32],
        flags: &[&str],
        proven: &mut Vec<Vec<u32>>,
    ) -> Judgement {
        let output = self.output(flags, input)?;
        if flags == PERFORMANCE && program.settings.debug_info != DebugInfo::None {
            self.compare_with_stripped(input, &output)?;
        }
        if proven.contains(&output) {
            return Ok(());
        }
        self.validate(&output).map_err(|cause| (Fault::InvalidOutput, cause))?;
        if program.settings.has_wild_floats && !flags.contains(&STRICT) {
            return Ok(());
        }
        match testing::verify(input, &output, program.settings.has_wild_floats) {
            Verdict::Same => proven.push(output),
            Verdict::Different(how) => return Err((Fault::Different, how)),
            Verdict::Inconclusive(why) => return Err((Fault::Inconclusive, why)),
        }
        Ok(())
    }

    fn output(&self, flags: &[&str], input: &[u32]) -> Judgement<Vec<u32>> {
        (self.optimize)(flags, input).map_err(|cause| (Fault::Refused, cause))
    }

    /// Stripping before `-O` and after it must give the same code.
    fn compare_with_stripped(&self, input: &[u32], output: &[u32]) -> Judgement {
        let code = |words: Vec<u32>| -> Vec<_> {
            instructions(&words).map(opcode).skip_while(|&op| op != Some(Op::Function)).collect()
        };
        let stripped_first = self.output(PERFORMANCE, &self.output(&STRIPPERS, input)?)?;
        if code(stripped_first) == code(self.output(&STRIPPERS, output)?) {
            return Ok(());
        }
        Err((Fault::DebugInfoChangesCode, "stripping first gives other opcodes".into()))
    }

    fn validate(&self, words: &[u32]) -> Result<(), String> {
        testing::validate(words)?;
        if self.asks_spirv_val { spirv_val(words, "vulkan1.3") } else { Ok(()) }
    }

    fn shrunk(&self, seed: u64, program: Program, mut flags: Vec<&str>, fault: Fault) -> Finding {
        let cause = |program: &Program, flags: &[&str]| {
            let (_, (found, cause)) = self.first_failure(program, &[flags.to_vec()])?;
            (found == fault).then_some(cause)
        };
        let program = shrink(program, |smaller| cause(smaller, &flags).is_some());
        for at in (0..flags.len()).rev() {
            let fewer = [&flags[..at], &flags[at + 1..]].concat();
            if cause(&program, &fewer).is_some() {
                flags = fewer;
            }
        }
        let words = emit(&program);
        let cause = cause(&program, &flags).unwrap_or("it does not fail every time".into());
        let report = format!(
            "; seed: {seed}\n; flags: {}\n; {fault:?}: {}\n{}",
            flags.join(" "),
            cause.trim().replace('\n', "\n; "),
            testing::disassemble(&words, false).unwrap_or_else(|error| error),
        );
        Finding { fault, words, report }
    }
}

impl Finding {
    /// Saves the report, which `spvopt` takes as input, and tells where.
    pub fn save(&self, seed: u64) -> String {
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("random-{seed}.spvasm"));
        std::fs::write(&path, &self.report).unwrap();
        path.display().to_string()
    }
}

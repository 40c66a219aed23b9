//! Another optimizer on the same modules.
//!
//! It can only be run as a process, so spvopt is run in the same way, turn and turn about. What a
//! process costs before it does any work is taken on an empty shader, and reported apart.

use std::ffi::OsString;
use std::fs;
use std::path::Path;
use std::process::Command;

use serde::Serialize;
use tempfile::TempDir;

use super::measure::{Bench, Rounds, timed};
use super::statistics::{Sample, Spread};
use super::times::{ModuleTimes, Summary};
use super::workload::Size;
use crate::binary::{bytes_from_words, words_from_bytes};
use crate::support::io::assemble_for;
use crate::support::{At, Failure};

const EMPTY_SHADER: &str = r#"; Version: 1.0
         OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main "main"
         OpExecutionMode %main LocalSize 1 1 1
 %void = OpTypeVoid
   %fn = OpTypeFunction %void
 %main = OpFunction %void None %fn
%entry = OpLabel
         OpReturn
         OpFunctionEnd
"#;
const START_UPS_PER_ROUND: usize = 5;

#[derive(Serialize)]
pub struct Contest {
    /// Those that both programs optimized, which are all that the figures cover.
    pub modules: usize,
    pub left_out: Vec<String>,
    pub ours: Entrant,
    pub theirs: Entrant,
    pub by_module: Vec<Pairing>,
}

/// Both programs on one module, each with the median of its times.
#[derive(Serialize)]
pub struct Pairing {
    pub name: String,
    pub ours: Process,
    pub theirs: Process,
}

#[derive(Serialize)]
pub struct Entrant {
    pub program: String,
    pub flags: Vec<String>,
    /// Of a round with one process for each module.
    pub seconds: Spread,
    /// Of one process.
    pub start_up_seconds: f64,
    /// For spvopt the time in process, and for the other an estimate, if noise leaves one.
    pub seconds_without_start_up: Option<f64>,
    pub after: Size,
}

pub struct Rival {
    ours: Program,
    theirs: Program,
    empty_shader: Vec<u32>,
}

impl Rival {
    /// Tries the program at once, so that a long run does not end in a misspelt name.
    pub fn new(
        program: &Path,
        flags: Vec<String>,
        spvopt: Vec<OsString>,
        our_flags: &[String],
    ) -> Result<Self, Failure> {
        let rival = Self {
            ours: Program::new(spvopt, [our_flags, &["--serial".into()]].concat())?,
            theirs: Program::new(vec![program.into()], flags)?,
            empty_shader: assemble_for(EMPTY_SHADER.as_bytes(), None).map_err(Failure::new)?,
        };
        let trial = rival.theirs.run(&rival.empty_shader);
        trial.map_err(|cause| Failure::new(format!("--against, on an empty shader: {cause}")))?;
        Ok(rival)
    }

    /// `in_process` has the times of the bench's modules, in their order.
    pub fn contest(&self, bench: &Bench, in_process: &[ModuleTimes]) -> Result<Contest, Failure> {
        // Finding what the other program accepts is its warm-up too.
        let (mut accepted, mut left_out) = (Vec::new(), Vec::new());
        for (module, times) in bench.modules.iter().zip(in_process) {
            match self.theirs.run(&module.words) {
                Ok(_) => accepted.push((&module.words[..], times)),
                Err(cause) => left_out.push(format!("{}: {cause}", module.name)),
            }
        }
        if accepted.is_empty() {
            let first = &left_out[0];
            return Err(Failure::new(format!("--against failed on every module, as on {first}")));
        }
        let (modules, in_process): (Vec<_>, Vec<_>) = accepted.into_iter().unzip();

        let rounds = Rounds { warmup: 0, ..bench.rounds }.run("processes", || {
            let start_ups = self.take_turns(&[&self.empty_shader[..]; START_UPS_PER_ROUND])?;
            Ok(Round { start_ups, modules: self.take_turns(&modules)? })
        })?;
        let mut ours = self.ours.entrant(&rounds, |turn| &turn.ours);
        ours.seconds_without_start_up =
            Some(Summary::of(in_process.iter().copied()).seconds.median);
        let theirs = self.theirs.entrant(&rounds, |turn| &turn.theirs);
        let pairing = |(index, module): (usize, &&ModuleTimes)| {
            let median = |side: fn(&Turn) -> &Process| {
                let times = rounds.iter().map(|round| side(&round.modules[index]).seconds);
                let after = side(&rounds[0].modules[index]).after;
                Process { seconds: times.collect::<Sample>().median(), after }
            };
            let (ours, theirs) = (median(|turn| &turn.ours), median(|turn| &turn.theirs));
            Pairing { name: module.name.clone(), ours, theirs }
        };
        let by_module = in_process.iter().enumerate().map(pairing).collect();
        Ok(Contest { modules: modules.len(), left_out, ours, theirs, by_module })
    }

    fn take_turns(&self, modules: &[&[u32]]) -> Result<Vec<Turn>, Failure> {
        let turn =
            |words| Ok(Turn { ours: self.ours.run(words)?, theirs: self.theirs.run(words)? });
        modules.iter().copied().map(turn).collect()
    }
}

struct Round {
    start_ups: Vec<Turn>,
    modules: Vec<Turn>,
}

struct Turn {
    ours: Process,
    theirs: Process,
}

#[derive(Serialize)]
pub struct Process {
    pub seconds: f64,
    pub after: Size,
}

/// A command in the manner of spirv-opt. It is given copies, never the user's own files.
struct Program {
    /// The program, after its interpreter if it has one.
    command: Vec<OsString>,
    flags: Vec<String>,
    folder: TempDir,
}

impl Program {
    fn new(command: Vec<OsString>, flags: Vec<String>) -> Result<Self, Failure> {
        Ok(Self { command, flags, folder: tempfile::tempdir().at(&std::env::temp_dir())? })
    }

    fn path(&self) -> &Path {
        Path::new(self.command.last().expect("a command names its program"))
    }

    fn run(&self, words: &[u32]) -> Result<Process, Failure> {
        let [input, output] = ["in.spv", "out.spv"].map(|name| self.folder.path().join(name));
        fs::write(&input, bytes_from_words(words)).at(&input)?;
        // The last module's output must not pass for this one's.
        fs::remove_file(&output).ok();

        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).args(&self.flags).arg(&input).arg("-o").arg(&output);
        let (finished, seconds) = timed(|| command.output());
        let finished = finished.at(self.path())?;
        if !finished.status.success() {
            let said = String::from_utf8_lossy(&finished.stderr);
            let cause = said.lines().next().unwrap_or("no message");
            return Err(Failure::at(self.path(), format!("{cause} ({})", finished.status)));
        }
        let output = size_of_file(&output).map_err(|cause| format!("it wrote no module: {cause}"));
        Ok(Process { seconds, after: output.at(self.path())? })
    }

    fn entrant(&self, rounds: &[Round], side: fn(&Turn) -> &Process) -> Entrant {
        let total = |round: &Round| round.modules.iter().map(|turn| side(turn).seconds).sum();
        let seconds = rounds.iter().map(total).collect::<Sample>().spread();
        let start_ups = rounds.iter().flat_map(|round| &round.start_ups);
        let start_up = start_ups.map(|turn| side(turn).seconds).collect::<Sample>().spread();
        Entrant {
            program: self.path().file_name().unwrap_or_default().display().to_string(),
            flags: self.flags.clone(),
            seconds,
            start_up_seconds: start_up.median,
            seconds_without_start_up: less_start_up(seconds, start_up, rounds[0].modules.len()),
            after: rounds[0].modules.iter().map(|turn| side(turn).after).sum(),
        }
    }
}

fn size_of_file(path: &Path) -> Result<Size, Box<dyn std::error::Error>> {
    Ok(Size::of(&words_from_bytes(&fs::read(path)?)?)?)
}

/// `None` if what remains is lost in the spread of the two times.
fn less_start_up(round: Spread, start_up: Spread, processes: usize) -> Option<f64> {
    let processes = processes as f64;
    (round.q1 > start_up.q3 * processes).then_some(round.median - start_up.median * processes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn start_up_is_taken_off_once_for_each_process() {
        let spread = |times: [f64; 3]| Sample::from_iter(times).spread();
        let start_up = spread([1.0, 2.0, 3.0]);
        assert_eq!(less_start_up(spread([49.0, 50.0, 51.0]), start_up, 10), Some(30.0));
        assert_eq!(less_start_up(spread([20.0, 21.0, 22.0]), start_up, 10), None);
    }
}

//! One Z3 process, which answers many questions.

use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Command, Stdio};

/// The work that a question may take, in Z3's own units. Unlike time, it is the same in every run.
const RESOURCE_LIMIT: u32 = 30_000_000;

/// The uninterpreted functions of the encoding.
const FUNCTIONS: [(&str, &str); 7] = [
    ("part", "(Word Word) Word"),
    ("in_bounds", "(Word Word) Bool"),
    ("content", "(Word) Word"),
    ("holds_poison", "(Word) Bool"),
    ("picks_first", "(Bool Word Word) Bool"),
    ("rounded", "(Real) Real"),
    ("quotient", "(Real Real) Real"),
];

/// The encoding never relies on a result that SMT-LIB leaves open, such as the bits of a NaN. Fixing
/// those keeps floats within plain bit vectors, which is far quicker.
const PRELUDE: &str =
    "(set-option :rewriter.hi_fp_unspecified true) (define-sort Word () (_ BitVec 64))";

/// Most questions end in the first step. Z3's default would spend longer on choosing a strategy.
const STRATEGY: &str =
    "(then simplify fpa2bv simplify (if is-qfbv (then max-bv-sharing bit-blast sat) smt))";

/// Equal polynomials become one term when they are multiplied out, which spares a nonlinear search.
const REAL_STRATEGY: &str = "(then (using-params simplify :som true :som_blowup 1000000) smt)";

pub enum Answer {
    Impossible,
    /// With the values of the variables.
    Possible(String),
    Unknown,
}

pub struct Solver {
    process: Child,
    output: BufReader<ChildStdout>,
}

impl Solver {
    pub fn start() -> Self {
        let mut z3 = Command::new("z3");
        z3.arg("-in").stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = z3.spawn().expect("z3 is on the PATH");
        let output = BufReader::new(process.stdout.take().unwrap());
        let mut solver = Self { process, output };
        assert_eq!(solver.send(PRELUDE), "");
        solver
    }

    /// Whether the assertions among `commands` can all hold.
    pub fn solve(&mut self, commands: &str) -> Answer {
        let strategy = if commands.contains(" Real)") { REAL_STRATEGY } else { STRATEGY };
        let check = format!("(set-option :rlimit {RESOURCE_LIMIT}) (check-sat-using {strategy})");
        let used = FUNCTIONS.iter().filter(|(name, _)| commands.contains(&format!("({name} ")));
        let functions: String =
            used.map(|(name, sort)| format!("(declare-fun {name} {sort})")).collect();
        let reply =
            self.send(&format!("(push) {functions} {commands} {check} (set-option :rlimit 0)"));
        let answer = match &reply[..] {
            "unsat" => Answer::Impossible,
            "sat" => Answer::Possible(self.send("(get-model)")),
            "unknown" => Answer::Unknown,
            _ => panic!("z3 says {reply} to\n{commands}"),
        };
        assert_eq!(self.send("(pop)"), "");
        answer
    }

    fn send(&mut self, commands: &str) -> String {
        let request = format!("{commands}\n(echo \"end\")\n");
        self.process.stdin.as_mut().unwrap().write_all(request.as_bytes()).unwrap();
        let lines = (&mut self.output).lines().map(Result::unwrap);
        lines.take_while(|line| line != "end").collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Solver {
    fn drop(&mut self) {
        // Waiting closes the input, which ends the process.
        _ = self.process.wait();
    }
}

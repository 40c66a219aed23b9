//! The user's command that says whether a module works.
//!
//! On Unix it is run by `sh`, and `{}` becomes `"$1"`. Elsewhere it is split into words and run
//! without a shell. Either way the module's path is an argument, and never text that a shell reads.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::str::FromStr;
use std::time::{Duration, Instant};

use process_wrap::std::CommandWrap;

use super::failure::{At, Failure};
use super::interrupt;
use crate::binary::bytes_from_words;

/// The exit status with which a test says that it cannot tell, as in git.
const CANNOT_TELL: i32 = 125;
/// What `sh` exits with if it cannot run or find a program.
const NOT_STARTED: [i32; 2] = [126, 127];
const MOST_LINES_SHOWN: usize = 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Works,
    Fails,
    CannotTell,
    TimedOut,
}

pub struct TestRun {
    pub answer: Answer,
    pub time: Duration,
    /// How it ended and the last lines that it printed, to follow a message.
    pub account: String,
    status: Option<ExitStatus>,
}

impl TestRun {
    /// For the first run, in which a misspelt command must not pass for a failing module.
    pub fn started(self) -> Result<Self, Failure> {
        match self.status.and_then(|status| status.code()) {
            Some(code) if cfg!(unix) && NOT_STARTED.contains(&code) => {
                Err(Failure::new(format!("--test could not be run: {}", self.account)))
            }
            _ => Ok(self),
        }
    }
}

/// The command's text, cut at each place where the path goes.
#[derive(Clone, Debug)]
pub struct TestCommand(Vec<String>);

impl FromStr for TestCommand {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let (mut pieces, mut piece) = (Vec::new(), String::new());
        // The quotes and parentheses that are open. Inside `$(`, the quotes around it do not count.
        let (mut rest, mut open, mut names_path) = (text, Vec::new(), false);
        while let Some(next) = rest.chars().next() {
            let quote = open.last().copied().filter(|&mark| mark != '(');
            let marks = ["{}", "'{}'", "\"{}\""].into_iter().filter(|_| quote.is_none());
            if let Some(after) = marks.filter_map(|mark| rest.strip_prefix(mark)).next() {
                pieces.push(std::mem::take(&mut piece));
                rest = after;
                continue;
            }
            let mut length = next.len_utf8();
            match (next, quote) {
                ('{', Some(_)) if rest.starts_with("{}") => {
                    return Err(
                        "{} must stand outside quotes, since the path is never pasted into text",
                    );
                }
                ('\\', None | Some('"')) if cfg!(unix) => {
                    length += rest[1..].chars().next().map_or(0, char::len_utf8);
                }
                ('$', None | Some('"')) if cfg!(unix) && rest.starts_with("$(") => {
                    open.push('(');
                    length += 1;
                }
                ('$', None | Some('"')) if cfg!(unix) => {
                    names_path |= ["$1", "${1", "$@"].iter().any(|it| rest.starts_with(it));
                }
                ('\'' | '"' | '(', None) => open.push(next),
                (')', None) => drop(open.pop()),
                _ if quote == Some(next) => drop(open.pop()),
                _ => {}
            }
            piece.push_str(&rest[..length]);
            rest = &rest[length..];
        }
        match &pieces[..] {
            _ if open.iter().any(|&mark| mark != '(') => Err("a quote is not closed"),
            [] if piece.trim().is_empty() => Err("the command is empty"),
            [] if !names_path => Ok(Self(vec![format!("{} ", piece.trim_end()), String::new()])),
            _ => Ok(Self([pieces, vec![piece]].concat())),
        }
    }
}

impl TestCommand {
    /// Runs the test on a file of its own, so that tests can run side by side.
    pub fn run(&self, module: &[u32], timeout: Option<Duration>) -> Result<TestRun, Failure> {
        let folder = tempfile::Builder::new().prefix("spvopt-").tempdir();
        let folder = folder.at(&std::env::temp_dir())?;
        let (path, log) = (folder.path().join("module.spv"), folder.path().join("log"));
        fs::write(&path, bytes_from_words(module)).at(&path)?;
        let output = File::create(&log).at(&log)?;
        let mut command =
            if cfg!(unix) { self.in_shell(&path) } else { self.without_shell(&path)? };
        command.stdin(Stdio::null()).stderr(output.try_clone().at(&log)?).stdout(output);

        let start = Instant::now();
        let program = Path::new(command.get_program()).to_owned();
        let status = run_group(command, timeout).at(&program)?;
        interrupt::check()?;
        let answer = match status.map(|status| status.code()) {
            None => Answer::TimedOut,
            Some(Some(0)) => Answer::Works,
            Some(Some(CANNOT_TELL)) => Answer::CannotTell,
            Some(_) => Answer::Fails,
        };
        let ending = status.map_or("it timed out".to_owned(), |status| status.to_string());
        let account = ending + &last_lines(&fs::read(&log).unwrap_or_default());
        Ok(TestRun { answer, time: start.elapsed(), account, status })
    }

    fn in_shell(&self, module: &Path) -> Command {
        let mut command = Command::new("sh");
        command.args(["-c", &self.0.join("\"$1\""), "sh"]).arg(module);
        command
    }

    fn without_shell(&self, module: &Path) -> Result<Command, Failure> {
        // No argument can hold a zero, which therefore marks the path. Backslashes part folders.
        let words = shlex::split(&self.0.join("\0").replace('\\', "\\\\")).unwrap_or_default();
        let is_operator = |word: &&String| matches!(&word[..], "|" | "||" | "&&" | ">" | "<" | "!");
        if let Some(operator) = words.iter().find(is_operator) {
            let cause =
                format!("--test runs no shell on this system; put `{operator}` in a script");
            return Err(Failure::new(cause));
        }
        let with_path = |word: &String| {
            word.split('\0').map(OsStr::new).collect::<Vec<_>>().join(module.as_os_str())
        };
        let mut words = words.iter().map(with_path);
        let mut command = Command::new(words.next().unwrap_or_default());
        command.args(words);
        Ok(command)
    }
}

/// `None` if the time ran out or Ctrl-C came. All that the command has started is then ended too.
fn run_group(command: Command, timeout: Option<Duration>) -> std::io::Result<Option<ExitStatus>> {
    const PAUSES: [Duration; 2] = [Duration::from_micros(200), Duration::from_millis(20)];
    let mut command = CommandWrap::from(command);
    // In a mere group, a test that asks for a password at the terminal would be stopped for ever.
    #[cfg(unix)]
    command.wrap(process_wrap::std::ProcessSession);
    #[cfg(windows)]
    command.wrap(process_wrap::std::JobObject);
    let (start, mut child) = (Instant::now(), command.spawn()?);
    loop {
        if let Some(status) = child.inner_mut().try_wait()? {
            return Ok(Some(status));
        }
        if interrupt::has_come() || timeout.is_some_and(|timeout| start.elapsed() > timeout) {
            // It fails only if all have ended by now.
            child.start_kill().ok();
            return child.wait().map(|_| None);
        }
        std::thread::sleep((start.elapsed() / 8).clamp(PAUSES[0], PAUSES[1]));
    }
}

fn last_lines(output: &[u8]) -> String {
    let text = String::from_utf8_lossy(output);
    let skipped = text.lines().count().saturating_sub(MOST_LINES_SHOWN);
    text.lines().skip(skipped).flat_map(|line| ["\n  ", line]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATH: &str = "a b;$(c)'.spv";

    fn words(command: &Command) -> Vec<&str> {
        let all = std::iter::once(command.get_program()).chain(command.get_args());
        all.map(|word| word.to_str().unwrap()).collect()
    }

    #[test]
    fn a_shell_gets_the_path_as_a_parameter() {
        for (text, script) in [
            ("check", r#"check "$1""#),
            ("! dis {} | grep -q 'a b'", r#"! dis "$1" | grep -q 'a b'"#),
            (r#"cmp '{}' "{}" --in={}"#, r#"cmp "$1" "$1" --in="$1""#),
        ] {
            let command = text.parse::<TestCommand>().unwrap().in_shell(Path::new(PATH));
            assert_eq!(words(&command), ["sh", "-c", script, "sh", PATH]);
        }
    }

    #[cfg(unix)]
    #[test]
    fn the_path_may_stand_in_a_substitution_or_be_named_as_the_parameter() {
        for (text, script) in [
            (r#"[ "$( (dis {}) | grep ")" {})" ]"#, r#"[ "$( (dis "$1") | grep ")" "$1")" ]"#),
            (r#"dis "$1" | grep -q x"#, r#"dis "$1" | grep -q x"#),
            ("awk '$1 == 2'", r#"awk '$1 == 2' "$1""#),
        ] {
            let command = text.parse::<TestCommand>().unwrap().in_shell(Path::new(PATH));
            assert_eq!(words(&command)[2], script);
        }
        assert!(r#"sh -c "$(which dis) {}""#.parse::<TestCommand>().is_err());
    }

    #[test]
    fn without_a_shell_the_path_is_one_word_and_backslashes_stay() {
        let command =
            |text: &str| text.parse::<TestCommand>().unwrap().without_shell(Path::new(PATH));
        let run = command(r#""C:\My Tools\run.exe" tests\a {} --in={}"#).unwrap();
        assert_eq!(
            words(&run),
            [r"C:\My Tools\run.exe", r"tests\a", PATH, &format!("--in={PATH}")]
        );
        assert!(command("dis {} | find x").unwrap_err().to_string().contains("`|`"));
    }

    #[test]
    fn text_that_cannot_take_the_path_is_refused() {
        for (text, cause) in
            [("sh -c 'dis {}'", "outside quotes"), ("a 'b", "closed"), (" ", "empty")]
        {
            assert!(text.parse::<TestCommand>().unwrap_err().contains(cause), "{text}");
        }
    }
}

//! `@FILE` among the arguments, for a command line that is longer than the system allows.
//!
//! The syntax is the same everywhere. It is not a shell's, in which the backslashes of a Windows
//! path would be lost.

use std::ffi::{OsStr, OsString};
use std::path::Path;

use super::failure::{At, Failure};
use super::io::read_text;

/// Puts the arguments that a response file holds in its place. The first is the program's name.
pub fn expand(args: Vec<OsString>) -> Result<Vec<OsString>, Failure> {
    let mut expanded: Vec<OsString> = Vec::with_capacity(args.len());
    let mut args = args.into_iter();
    expanded.extend(args.next());
    while let Some(arg) = args.next() {
        if arg == "--" {
            expanded.extend(std::iter::once(arg).chain(&mut args));
        } else if arg == "-o" || arg == "--output" {
            // An output whose name starts with `@` may not exist yet.
            expanded.extend(std::iter::once(arg).chain(args.next()));
        } else if let Some(file) = response_file(&arg) {
            let text = read_text(file)?;
            for (line, number) in text.lines().zip(1..) {
                let unclosed = || format!("line {number}: a quote is not closed");
                expanded.extend(split(line).ok_or_else(unclosed).at(file)?.iter().map(Into::into));
            }
        } else {
            expanded.push(arg);
        }
    }
    Ok(expanded)
}

/// `@NAME` stands for itself if that is a file's name, or if `NAME` is not.
fn response_file(arg: &OsStr) -> Option<&Path> {
    let file = Path::new(arg.to_str()?.strip_prefix('@')?);
    (file.exists() && !file.is_dir() && !Path::new(arg).exists()).then_some(file)
}

/// Double quotes keep spaces anywhere. Single ones do so only at the start of an argument, since
/// names have apostrophes.
fn split(line: &str) -> Option<Vec<String>> {
    let (mut words, mut rest) = (Vec::new(), line.trim_ascii_start());
    while !rest.is_empty() && !rest.starts_with('#') {
        let mut word = String::new();
        if let Some(quoted) = rest.strip_prefix('\'') {
            let (inside, after) = quoted.split_once('\'')?;
            (word, rest) = (inside.into(), after);
        }
        loop {
            let end = rest.find([' ', '\t', '"']).unwrap_or(rest.len());
            word += &rest[..end];
            rest = &rest[end..];
            let Some(quoted) = rest.strip_prefix('"') else { break };
            let (inside, after) = quoted.split_once('"')?;
            word += inside;
            rest = after;
        }
        words.push(word);
        rest = rest.trim_ascii_start();
    }
    Some(words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quotes_keep_spaces_and_backslashes_are_ordinary() {
        for (line, words) in [
            (r"  -O	\\host\a.spv ", &["-O", r"\\host\a.spv"][..]),
            (r#"-o "C:\my out\" --base="a b"/c """#, &["-o", r"C:\my out\", "--base=a b/c", ""]),
            (r#"'a "b"' O'Brien"#, &[r#"a "b""#, "O'Brien"]),
            (r##"a#b "#c" # it's a comment"##, &["a#b", "#c"]),
        ] {
            assert_eq!(split(line).unwrap(), words);
        }
        assert_eq!([split("a \"b"), split("'a")], [None, None]);
    }
}

//! Lines of source, and the source text that a module embeds.

use std::fmt;
use std::rc::Rc;

use serde::{Serialize, Serializer};

#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Line {
    #[serde(serialize_with = "as_text")]
    pub file: Rc<str>,
    pub line: u32,
}

fn as_text<S: Serializer>(file: &str, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_str(file)
}

impl fmt::Display for Line {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// A name is repeated wherever it is used, so a long one is cut.
pub fn short_name(bytes: &[u8]) -> String {
    const MOST_BYTES: usize = 400;
    let name = String::from_utf8_lossy(&bytes[..bytes.len().min(MOST_BYTES)]);
    format!("{name}{}", if bytes.len() > MOST_BYTES { "…" } else { "" })
}

pub struct Source {
    pub file: Rc<str>,
    /// A continuation may start in the middle of a character.
    pub text: Vec<u8>,
}

impl Source {
    /// Each row of the text with the line that the compiler took it for, which `#line` can set.
    pub fn rows(&self) -> Vec<(Line, String)> {
        let text = String::from_utf8_lossy(&self.text);
        let mut rows = text.trim_start_matches('\u{feff}').lines().peekable();
        // glslang puts its options above the text, and then a `#line 1`.
        let is_option = |row: &&str| row.starts_with("// OpModuleProcessed ");
        if std::iter::from_fn(|| rows.next_if(is_option)).count() > 0 {
            rows.next_if_eq(&"#line 1");
        }
        let mut next = Line { file: self.file.clone(), line: 1 };
        let number = |row: &str| {
            let here = next.clone();
            next.line = next.line.saturating_add(1);
            if let Some((line, file)) = line_directive(row) {
                next.line = line;
                next.file = file.map_or(here.file.clone(), |it| short_name(it.as_bytes()).into());
            }
            (here, row.to_owned())
        };
        rows.map(number).collect()
    }
}

/// The number of the next line, and the name of its file.
fn line_directive(row: &str) -> Option<(u32, Option<&str>)> {
    let rest = row.trim_start().strip_prefix('#')?.trim_start().strip_prefix("line")?;
    Some((rest.split_whitespace().next()?.parse().ok()?, rest.split('"').nth(1)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_numbered_as_the_compiler_does() {
        let text = "// OpModuleProcessed client vulkan100\n#line 1\na\r\n# line 20\nb\n#line 7 \"x.h\"\nc\nd";
        let rows = Source { file: "s".into(), text: text.into() }.rows();
        let code = rows.iter().filter(|(_, text)| !text.starts_with('#'));
        let code: Vec<_> = code.map(|(line, text)| format!("{line} {text}")).collect();
        assert_eq!(code, ["s:1 a", "s:20 b", "x.h:7 c", "x.h:8 d"]);
    }
}

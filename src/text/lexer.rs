//! Splits assembly text into tokens. Line ends mean nothing, except that they end comments.
//!
//! The source is bytes, because spirv-dis copies strings that are not UTF-8 into its output.

use std::borrow::Cow;

/// Why text could not be assembled. Lines and columns count from one.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {cause}")]
pub struct AssembleError {
    pub line: usize,
    pub column: usize,
    pub cause: String,
    /// spirv-as has an exit status of its own for this fault.
    pub is_unknown_opcode: bool,
}

#[derive(Clone, Copy)]
pub struct Token<'s> {
    /// The offset of its first byte in the source.
    pub at: usize,
    /// Never empty. A string keeps its quotes and escapes.
    pub bytes: &'s [u8],
}

impl<'s> Token<'s> {
    pub fn text(self) -> Cow<'s, str> {
        String::from_utf8_lossy(self.bytes)
    }

    /// The token as a message shows it: short, and with no control characters.
    pub fn quoted(self) -> String {
        let start: String = self.text().chars().take(60).collect();
        format!("`{}`", start.replace(char::is_control, "?"))
    }

    pub fn is_opcode(self) -> bool {
        matches!(self.bytes, [b'O', b'p', b'A'..=b'Z', ..])
    }
}

#[derive(Clone)]
pub struct Lexer<'s> {
    source: &'s [u8],
    at: usize,
    /// Whether the whole file has CRLF line ends, so that those inside strings came from an editor.
    is_crlf: bool,
    /// A line feed, or a carriage return in a file that has no line feed.
    line_end: u8,
}

impl<'s> Lexer<'s> {
    pub fn new(source: &'s [u8]) -> Result<Self, AssembleError> {
        let source = source.strip_prefix("\u{feff}".as_bytes()).unwrap_or(source);
        let is_crlf = source.windows(2).all(|pair| pair[1] != b'\n' || pair[0] == b'\r');
        let line_end = if source.contains(&b'\n') { b'\n' } else { b'\r' };
        let lexer = Self { source, at: 0, is_crlf, line_end };
        match source {
            [0xff, 0xfe, ..] | [0xfe, 0xff, ..] | [_, 0, _, 0, ..] | [0, _, 0, _, ..] => {
                Err(lexer.error(0, "the text is UTF-16; save it as UTF-8"))
            }
            _ if crate::binary::has_magic(source) => {
                Err(lexer.error(0, "this is a binary module, not assembly text"))
            }
            _ => Ok(lexer),
        }
    }

    pub fn error(&self, at: usize, cause: impl Into<String>) -> AssembleError {
        let before = String::from_utf8_lossy(&self.source[..at]);
        let line_end = char::from(self.line_end);
        let line_start = before.rfind(line_end).map_or(0, |end| end + 1);
        AssembleError {
            line: before.matches(line_end).count() + 1,
            column: before[line_start..].chars().count() + 1,
            cause: cause.into(),
            is_unknown_opcode: false,
        }
    }

    /// The comments before the first token.
    pub fn preamble(&self) -> Cow<'s, str> {
        let end = self.clone().next().map_or(self.source.len(), |token| token.at);
        String::from_utf8_lossy(&self.source[..end])
    }

    /// The bytes that a string token stands for. A backslash takes the next byte as it is.
    pub fn unquote(&self, token: Token<'s>) -> Result<Vec<u8>, String> {
        let Some(mut rest) = token.bytes.strip_prefix(b"\"") else {
            return Err(format!("expected a string, found {}", token.quoted()));
        };
        let mut bytes = Vec::with_capacity(rest.len());
        loop {
            match rest {
                [b'"'] => return Ok(bytes),
                [] => return Err("the string has no closing quote".into()),
                [0, ..] | [b'\\', 0, ..] => return Err("a string cannot hold a zero byte".into()),
                [b'\r', b'\n', ..] if self.is_crlf => rest = &rest[1..],
                [b'\\', byte, tail @ ..] | [byte, tail @ ..] => {
                    bytes.push(if *byte == self.line_end { b'\n' } else { *byte });
                    rest = tail;
                }
            }
        }
    }

    fn skip_while(&mut self, mut goes_on: impl FnMut(u8) -> bool) {
        self.at += self.source[self.at..].iter().take_while(|&&byte| goes_on(byte)).count();
    }

    fn skip_string(&mut self) {
        self.at += 1;
        let mut is_escaped = false;
        self.skip_while(|byte| {
            let is_inside = is_escaped || byte != b'"';
            is_escaped = !is_escaped && byte == b'\\';
            is_inside
        });
        self.at = self.source.len().min(self.at + 1);
    }
}

impl<'s> Iterator for Lexer<'s> {
    type Item = Token<'s>;

    fn next(&mut self) -> Option<Token<'s>> {
        loop {
            self.skip_while(|byte| byte.is_ascii_whitespace());
            let at = self.at;
            match *self.source.get(at)? {
                b';' => {
                    self.skip_while(|byte| byte != b'\n' && byte != b'\r');
                    continue;
                }
                b'"' => self.skip_string(),
                b'=' => self.at += 1,
                _ => self.skip_while(|byte| !byte.is_ascii_whitespace() && !b";=".contains(&byte)),
            }
            return Some(Token { at, bytes: &self.source[at..self.at] });
        }
    }
}

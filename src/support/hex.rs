//! Modules that are written as hexadecimal text, as debuggers and `xxd -i` print them.

use crate::binary::has_magic;

/// The bytes of the module, or `None` if this is no such text. It lists either words or bytes,
/// parted by spaces or commas, each perhaps after `0x` or `x`.
pub fn decode(text: &[u8]) -> Option<Vec<u8>> {
    let tokens = text.split(|&byte| byte == b',' || byte.is_ascii_whitespace());
    let mut numbers = tokens.filter(|token| !token.is_empty()).map(number).peekable();
    let has_words = has_magic(&(*numbers.peek()?)?.to_le_bytes());
    let mut bytes = Vec::new();
    for number in numbers {
        match has_words {
            true => bytes.extend(number?.to_le_bytes()),
            false => bytes.push(number?.try_into().ok()?),
        }
    }
    has_magic(&bytes).then_some(bytes)
}

fn number(token: &[u8]) -> Option<u32> {
    let ([b'0', b'x' | b'X', digits @ ..] | [b'x' | b'X', digits @ ..] | digits) = token;
    u32::from_str_radix(str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use super::decode;

    #[test]
    fn words_and_bytes_give_the_same_module() {
        let module = Some(vec![3, 2, 0x23, 7, 0, 6, 1, 0]);
        assert_eq!(decode(b"0x07230203, 0x00010600,\r\n"), module);
        assert_eq!(decode(b" x7230203 x10600"), module);
        assert_eq!(decode(b"03 02 23 07\n00 06 01 00"), module);
    }

    #[test]
    fn other_text_is_no_module() {
        for text in ["", "01 02 03 04", "03 02 23 07 100", "07230203 g", "07230203 100000000"] {
            assert_eq!(decode(text.as_bytes()), None, "{text}");
        }
    }
}

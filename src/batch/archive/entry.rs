//! One entry of an archive: a header of 56 bytes, and a payload that may be compressed.

use std::borrow::Cow;
use std::io::{self, Read, Write};

use flate2::Compression;
use flate2::bufread::{ZlibDecoder, ZlibEncoder};

use super::unusable::{MAX_PAYLOAD_BYTES, Unusable, damaged};

pub const HEADER_BYTES: usize = 56;
/// The header starts with the tag and the hash, in hexadecimal.
const TAG_DIGITS: usize = 24;
const KEY_DIGITS: usize = 40;
const MODULE_TAG: u64 = 4;

const PLAIN: u32 = 1;
const ZLIB: u32 = 2;

#[derive(Clone, Copy)]
pub struct Header(pub [u8; HEADER_BYTES]);

/// The little-endian numbers after the key.
#[derive(Clone, Copy)]
enum Field {
    StoredSize,
    Format,
    Checksum,
    Size,
}

impl Header {
    fn get(&self, field: Field) -> u32 {
        u32::from_le_bytes(self.0[KEY_DIGITS..].as_chunks().0[field as usize])
    }

    fn set(&mut self, field: Field, value: u32) {
        self.0[KEY_DIGITS..].as_chunks_mut().0[field as usize] = value.to_le_bytes();
    }

    pub fn stored_size(&self) -> u32 {
        self.get(Field::StoredSize)
    }

    /// The size of the payload once it is decompressed.
    pub fn size(&self) -> u32 {
        self.get(Field::Size)
    }

    pub fn entry_size(&self) -> u64 {
        HEADER_BYTES as u64 + u64::from(self.stored_size())
    }

    /// Fossilize reads only the last 16 digits of a tag.
    fn tag(&self) -> Option<u64> {
        u64::from_str_radix(str::from_utf8(&self.0[TAG_DIGITS - 16..TAG_DIGITS]).ok()?, 16).ok()
    }

    pub fn is_module(&self) -> bool {
        self.tag() == Some(MODULE_TAG)
    }

    /// What messages and reports call the entry.
    pub fn label(&self) -> String {
        let hash = self.0[TAG_DIGITS..KEY_DIGITS].escape_ascii();
        match self.tag() {
            Some(tag) if tag != MODULE_TAG => format!("{hash} (tag {tag})"),
            _ => hash.to_string(),
        }
    }

    pub fn has_sound_key(&self) -> bool {
        self.0[..KEY_DIGITS].iter().all(u8::is_ascii_hexdigit)
    }

    /// Whether the format is known and the two sizes fit it. Compression adds little at worst.
    pub fn has_sound_sizes(&self) -> bool {
        match self.get(Field::Format) {
            PLAIN => self.stored_size() == self.size(),
            ZLIB => u64::from(self.stored_size()) <= 2 * u64::from(self.size()) + 128,
            _ => false,
        }
    }
}

pub struct Entry {
    pub header: Header,
    pub stored: Vec<u8>,
}

impl Entry {
    /// All that can be checked without decompressing.
    pub fn check(&self) -> Result<(), Unusable> {
        let (format, checksum) = (self.header.get(Field::Format), self.header.get(Field::Checksum));
        if !self.header.has_sound_key() {
            Err(damaged("its tag or hash is not hexadecimal"))
        } else if !matches!(format, PLAIN | ZLIB) {
            Err(damaged(format_args!("format {format} is unknown")))
        } else if !self.header.has_sound_sizes() {
            Err(damaged("its two sizes disagree"))
        } else if checksum != 0 && checksum != crc32fast::hash(&self.stored) {
            Err(damaged("its checksum is wrong"))
        } else {
            Ok(())
        }
    }

    pub fn decompress(&self) -> Result<Cow<'_, [u8]>, Unusable> {
        let size = self.header.size();
        if self.header.get(Field::Format) == PLAIN {
            return Ok(Cow::Borrowed(&self.stored));
        } else if size > MAX_PAYLOAD_BYTES {
            return Err(Unusable::TooLarge);
        }
        let mut payload = Vec::new();
        let mut bounded = ZlibDecoder::new(&self.stored[..]).take(u64::from(size) + 1);
        if bounded.read_to_end(&mut payload).map_err(damaged)? != size as usize {
            return Err(damaged(format_args!("it does not decompress to the stated {size} bytes")));
        } else if !bounded.get_ref().get_ref().is_empty() {
            return Err(damaged("its compressed data ends before its stored size"));
        }
        Ok(payload.into())
    }

    /// Whether the payload is all there, and ends where the header says.
    pub fn is_whole(&self) -> bool {
        self.check().is_ok() && self.decompress().is_ok()
    }

    /// Whether a payload that is shorter than its header says can be the start of just one entry.
    /// If it holds another header or a finished zlib stream, the size is what is wrong.
    pub fn is_unfinished(&self) -> bool {
        let is_header = |bytes: &[u8]| {
            let header = Header(bytes.try_into().expect("the window has this length"));
            header.has_sound_sizes() && header.has_sound_key()
        };
        let stream_ends = || {
            let limit = u64::from(MAX_PAYLOAD_BYTES);
            io::copy(&mut ZlibDecoder::new(&self.stored[..]).take(limit), &mut io::sink()).is_ok()
        };
        let is_compressed = self.header.get(Field::Format) == ZLIB && !self.stored.is_empty();
        !(self.stored.windows(HEADER_BYTES).any(is_header) || is_compressed && stream_ends())
    }

    /// An entry with the same key and format.
    pub fn with_payload(&self, payload: Vec<u8>) -> Self {
        let mut header = self.header;
        header.set(Field::Size, payload.len() as u32);
        let stored = if header.get(Field::Format) == ZLIB { compress(&payload) } else { payload };
        header.set(Field::StoredSize, stored.len() as u32);
        header.set(Field::Checksum, crc32fast::hash(&stored));
        Self { header, stored }
    }

    pub fn write(&self, output: &mut impl Write) -> io::Result<()> {
        output.write_all(&self.header.0)?;
        output.write_all(&self.stored)
    }
}

fn compress(payload: &[u8]) -> Vec<u8> {
    let mut stored = Vec::with_capacity(payload.len() / 2);
    let mut encoder = ZlibEncoder::new(payload, Compression::default());
    encoder.read_to_end(&mut stored).expect("compressing from memory to memory cannot fail");
    stored
}

//! Cutting an archive into entries, a bounded number at a time.

use std::fs::File;
use std::io::{self, BufReader, ErrorKind, Read, Write};

use super::MAX_PAYLOAD_BYTES;
use super::entry::{Entry, HEADER_BYTES, Header};

const MAGIC: &[u8] = b"\x81FOSSILIZEDB";
/// Enough that threads seldom wait at a window's end.
const WINDOW_BYTES: u64 = 8 << 20;

pub fn has_magic(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

/// What stands at the reader's position in place of an entry that it can load.
pub enum Obstacle {
    End,
    /// An entry that the file ends in, as after a capture that was killed.
    CutOff,
    /// An entry that is too large to hold in memory.
    Huge(Header),
    /// No telling where this entry ends, and so where any later one starts.
    Garbage,
}

pub struct Reader {
    pub file_header: [u8; 16],
    file: BufReader<File>,
    position: u64,
    /// Taken at the start: a capture may still be appending.
    length: u64,
}

impl Reader {
    pub fn new(mut file: File) -> io::Result<Self> {
        let length = file.metadata()?.len();
        let mut file_header = [0; 16];
        let refuse = |why: &str| Err(io::Error::other(format!("not a Fossilize archive: {why}")));
        if length < file_header.len() as u64 {
            return refuse("it ends inside the 16 bytes of the header");
        }
        file.read_exact(&mut file_header)?;
        match file_header.strip_prefix(MAGIC) {
            Some([0, 0, 0, 5 | 6]) => {
                let file = BufReader::with_capacity(1 << 16, file);
                Ok(Self { file_header, file, position: file_header.len() as u64, length })
            }
            Some([0, 0, 0, version]) => Err(io::Error::other(format!(
                "Fossilize version {version} is not supported; 5 and 6 are"
            ))),
            _ => refuse("it does not start with the magic number"),
        }
    }

    pub fn position(&self) -> u64 {
        self.position
    }

    pub fn remaining(&self) -> u64 {
        self.length - self.position
    }

    /// The next entries, and what stopped them short of a full window.
    pub fn next_window(&mut self) -> io::Result<(Vec<Entry>, Option<Obstacle>)> {
        let (mut entries, end) = (Vec::new(), self.position + WINDOW_BYTES);
        while self.position < end {
            match self.next_entry()? {
                Ok(entry) => entries.push(entry),
                Err(obstacle) => return Ok((entries, Some(obstacle))),
            }
        }
        Ok((entries, None))
    }

    fn next_entry(&mut self) -> io::Result<Result<Entry, Obstacle>> {
        if self.remaining() < HEADER_BYTES as u64 {
            return Ok(Err(if self.remaining() == 0 { Obstacle::End } else { Obstacle::CutOff }));
        }
        let mut header = Header([0; HEADER_BYTES]);
        self.file.read_exact(&mut header.0)?;
        if let Some(obstacle) = self.obstacle_in(header) {
            self.file.seek_relative(-(HEADER_BYTES as i64))?;
            return Ok(Err(obstacle));
        }
        let mut stored = vec![0; header.stored_size() as usize];
        self.file.read_exact(&mut stored)?;
        self.position += header.entry_size();
        Ok(Ok(Entry { header, stored }))
    }

    /// A damaged size must not pass for a cut-off tail, or all later entries would be dropped.
    fn obstacle_in(&self, header: Header) -> Option<Obstacle> {
        let fits = header.entry_size() <= self.remaining();
        match (header.has_sound_key(), header.has_sound_sizes(), fits) {
            (true, true, false) => Some(Obstacle::CutOff),
            (_, _, false) | (false, false, _) => Some(Obstacle::Garbage),
            _ if header.stored_size() > MAX_PAYLOAD_BYTES => Some(Obstacle::Huge(header)),
            _ => None,
        }
    }

    /// Passes the next bytes on without holding them.
    pub fn copy(&mut self, length: u64, output: &mut impl Write) -> io::Result<()> {
        if io::copy(&mut self.file.by_ref().take(length), output)? < length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        self.position += length;
        Ok(())
    }
}

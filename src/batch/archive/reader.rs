//! Cutting an archive into entries, a bounded number at a time.

use std::io::{self, BufReader, ErrorKind, Read, Seek, SeekFrom, Write};

use super::entry::{Entry, HEADER_BYTES, Header};
use super::unusable::MAX_PAYLOAD_BYTES;
use crate::support::inputs::ARCHIVE_MAGIC;

/// Enough that threads seldom wait at a window's end.
const WINDOW_BYTES: u64 = 8 << 20;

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

pub struct Reader<R> {
    pub file_header: [u8; 16],
    file: BufReader<R>,
    position: u64,
    /// Where the entry before the position starts, if it was loaded.
    previous: Option<u64>,
    /// Taken at the start: a capture may still be appending.
    length: u64,
}

impl<R: Read + Seek> Reader<R> {
    pub fn new(mut file: R) -> io::Result<Self> {
        let length = file.seek(SeekFrom::End(0))?;
        file.rewind()?;
        let mut file_header = [0; 16];
        let refuse = |why: &str| Err(io::Error::other(format!("not a Fossilize archive: {why}")));
        if length < file_header.len() as u64 {
            return refuse("it ends inside the 16 bytes of the header");
        }
        file.read_exact(&mut file_header)?;
        match file_header.strip_prefix(ARCHIVE_MAGIC) {
            Some([0, 0, 0, 5 | 6]) => {
                let file = BufReader::with_capacity(1 << 16, file);
                Ok(Self {
                    file_header,
                    file,
                    position: file_header.len() as u64,
                    previous: None,
                    length,
                })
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
        let obstacle = match self.remaining() {
            0 => Obstacle::End,
            rest if rest < HEADER_BYTES as u64 => self.judge_tail(None)?,
            rest => {
                let header = self.read_header()?;
                match (
                    header.has_sound_key(),
                    header.has_sound_sizes(),
                    header.entry_size() <= rest,
                ) {
                    (true, true, false) => self.judge_tail(Some(header))?,
                    (_, _, false) | (false, false, _) => Obstacle::Garbage,
                    _ if header.stored_size() > MAX_PAYLOAD_BYTES => Obstacle::Huge(header),
                    _ => {
                        self.previous = Some(self.position);
                        self.position += header.entry_size();
                        return self.read_payload(header, header.stored_size().into()).map(Ok);
                    }
                }
            }
        };
        self.file.seek(SeekFrom::Start(self.position))?;
        Ok(Err(obstacle))
    }

    /// A tail is dropped, so a damaged size must not pass for one: neither the size in the tail's
    /// own `header`, which has just been read, nor that of the entry before.
    fn judge_tail(&mut self, header: Option<Header>) -> io::Result<Obstacle> {
        if let Some(header) = header {
            let rest = self.remaining() - HEADER_BYTES as u64;
            if rest > MAX_PAYLOAD_BYTES.into() || !self.read_payload(header, rest)?.is_unfinished()
            {
                return Ok(Obstacle::Garbage);
            }
        }
        if let Some(previous) = self.previous {
            self.file.seek(SeekFrom::Start(previous))?;
            let header = self.read_header()?;
            if !self.read_payload(header, header.stored_size().into())?.is_whole() {
                return Ok(Obstacle::Garbage);
            }
        }
        Ok(Obstacle::CutOff)
    }

    fn read_header(&mut self) -> io::Result<Header> {
        let mut header = Header([0; HEADER_BYTES]);
        self.file.read_exact(&mut header.0).map(|()| header)
    }

    fn read_payload(&mut self, header: Header, length: u64) -> io::Result<Entry> {
        let mut stored = vec![0; length as usize];
        self.file.read_exact(&mut stored).map(|()| Entry { header, stored })
    }

    /// Passes the next bytes on without holding them.
    pub fn copy(&mut self, length: u64, output: &mut impl Write) -> io::Result<()> {
        if io::copy(&mut self.file.by_ref().take(length), output)? < length {
            return Err(ErrorKind::UnexpectedEof.into());
        }
        (self.previous, self.position) = (None, self.position + length);
        Ok(())
    }
}

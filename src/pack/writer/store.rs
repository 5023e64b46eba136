//! Where a writer holds its contents until the end: in memory, and beyond a limit in a scratch file.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::sync::{Mutex, PoisonError};

use crate::pack::error::{Error, Result};

/// One content, lightly compressed.
pub enum Held {
    InMemory(Box<[u8]>),
    InFile { offset: u64, length: usize },
}

/// How many bytes stay in memory, and what makes the file for the rest.
pub type Scratch = (usize, fn() -> io::Result<File>);

#[derive(Default)]
pub struct Store {
    pub scratch: Option<Scratch>,
    bytes_in_memory: usize,
    file: Option<Mutex<File>>,
}

fn failure(cause: io::Error) -> Error {
    Error::ScratchFile(cause.to_string())
}

impl Store {
    /// Moves a new content to the file, if memory has its fill.
    pub fn admit(&mut self, held: &mut Held) -> Result<()> {
        let (Held::InMemory(bytes), Some((limit, create))) = (&*held, self.scratch) else {
            return Ok(());
        };
        if self.bytes_in_memory + bytes.len() <= limit {
            self.bytes_in_memory += bytes.len();
            return Ok(());
        }
        let file = match &mut self.file {
            Some(file) => file,
            none => none.insert(Mutex::new(create().map_err(failure)?)),
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let offset = file
            .seek(SeekFrom::End(0))
            .and_then(|offset| file.write_all(bytes).map(|()| offset))
            .map_err(failure)?;
        *held = Held::InFile {
            offset,
            length: bytes.len(),
        };
        Ok(())
    }

    pub fn read<'a>(&self, held: &'a Held) -> Result<Cow<'a, [u8]>> {
        let (offset, mut bytes) = match *held {
            Held::InMemory(ref bytes) => return Ok(Cow::Borrowed(bytes)),
            Held::InFile { offset, length } => (offset, vec![0; length]),
        };
        let file = self
            .file
            .as_ref()
            .ok_or_else(|| failure(io::ErrorKind::NotFound.into()))?;
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.read_exact(&mut bytes))
            .map_err(failure)?;
        Ok(bytes.into())
    }
}

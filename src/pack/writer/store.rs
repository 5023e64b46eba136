//! Where a writer holds its contents until the end: in memory, and beyond a limit in a scratch
//! file.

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

#[derive(Clone, Copy)]
pub struct Scratch {
    /// How many bytes stay in memory.
    pub memory_limit: usize,
    /// Makes the file for the rest.
    pub create: fn() -> io::Result<File>,
}

#[derive(Default)]
pub struct Store {
    pub scratch: Option<Scratch>,
    bytes_in_memory: usize,
    file: Option<Mutex<File>>,
}

impl Store {
    /// Moves a new content to the file, if it does not fit in memory.
    pub fn admit(&mut self, held: &mut Held) -> Result<()> {
        let Some(scratch) = self.scratch else {
            return Ok(());
        };
        let Held::InMemory(bytes) = held else {
            return Ok(());
        };
        let length = bytes.len();
        if self.bytes_in_memory + length <= scratch.memory_limit {
            self.bytes_in_memory += length;
            return Ok(());
        }

        let offset = self.append_to_file(scratch, bytes).map_err(failure)?;
        *held = Held::InFile { offset, length };
        Ok(())
    }

    pub fn read<'a>(&self, held: &'a Held) -> Result<Cow<'a, [u8]>> {
        match held {
            Held::InMemory(bytes) => Ok(Cow::Borrowed(bytes)),
            Held::InFile { offset, length } => {
                let bytes = self.read_from_file(*offset, *length).map_err(failure)?;
                Ok(Cow::Owned(bytes))
            }
        }
    }

    /// Returns where the bytes start.
    fn append_to_file(&mut self, scratch: Scratch, bytes: &[u8]) -> io::Result<u64> {
        let file = match &mut self.file {
            Some(file) => file,
            None => self.file.insert(Mutex::new((scratch.create)()?)),
        };
        let file = file.get_mut().unwrap_or_else(PoisonError::into_inner);
        let offset = file.seek(SeekFrom::End(0))?;
        file.write_all(bytes)?;
        Ok(offset)
    }

    fn read_from_file(&self, offset: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let file = self.file.as_ref().ok_or(io::ErrorKind::NotFound)?;
        let mut file = file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))?;
        file.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

fn failure(cause: io::Error) -> Error {
    Error::ScratchFile(cause.to_string())
}

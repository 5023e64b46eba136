//! A position of one's own in a file that others read too.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};

pub struct Cursor<'a> {
    file: &'a File,
    position: u64,
}

impl<'a> Cursor<'a> {
    pub fn at(file: &'a File, position: u64) -> Self {
        Self { file, position }
    }
}

impl Read for Cursor<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.file.seek(SeekFrom::Start(self.position))?;
        let size = self.file.read(buffer)?;
        self.position += size as u64;
        Ok(size)
    }
}

impl Seek for Cursor<'_> {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        self.file.seek(SeekFrom::Start(self.position))?;
        self.position = self.file.seek(target)?;
        Ok(self.position)
    }
}

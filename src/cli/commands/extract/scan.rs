//! Finding the modules in one file.
//!
//! The file is read and never mapped, so memory follows the largest module. A module is followed
//! past only so many other starts, so no byte is read more than so many times.

use std::fs::File;
use std::io::{self, BufReader, Read};

use super::cursor::Cursor;
use super::starts::{ByteOrder, Start, Starts, WORD_BYTES};
use super::symbols::{Symbol, Symbols};
use crate::limits::{MAX_MODULE_BYTES, MAX_NESTED_MODULES};
use crate::spirv::encoding::word_count_of;
use crate::spirv::extent::{Extent, Refusal};
use crate::spirv::{HEADER_WORDS, Module};

/// A module that the parser has accepted.
pub struct Found {
    pub offset: u64,
    pub size: usize,
    /// Tells whether the file has changed by the time that the module is copied.
    pub checksum: u32,
    /// The symbol that it starts in.
    pub symbol: Option<Symbol>,
}

#[derive(Default)]
pub struct Findings {
    pub modules: Vec<Found>,
    /// The symbols that start like a module, and hold no whole one.
    pub broken_symbols: Vec<Symbol>,
    /// How many other starts lead to no whole module.
    pub false_starts: usize,
    pub first_false_start: Option<u64>,
    /// Why some symbols could not be read.
    pub symbol_error: Option<object::Error>,
}

pub fn scan(file: &File) -> io::Result<Findings> {
    let mut findings = Findings::default();
    let mut starts = Starts::new(file);
    if starts.peek(0)?.is_none() {
        return Ok(findings);
    }

    let file_size = file.metadata()?.len();
    let symbols = Symbols::read(file, file_size);
    findings.symbol_error = symbols.error;
    let mut prover = Prover::new(file);
    let mut end_of_last_module = 0;

    while let Some(start) = starts.pop()? {
        if start.offset < end_of_last_module {
            continue;
        }
        let horizon = starts.peek(MAX_NESTED_MODULES)?;
        let limit = horizon.map_or(file_size, |later| later.offset);
        let symbol = symbols.around(start.offset);

        match prover.module_at(start, limit, symbol)? {
            Some(module) if !prover.is_spliced(&module, &mut starts, limit)? => {
                end_of_last_module = module.end();
                findings.modules.push(module);
            }
            _ => findings.note_false_start(start.offset, symbol),
        }
    }
    Ok(findings)
}

impl Found {
    fn end(&self) -> u64 {
        self.offset + self.size as u64
    }
}

impl Findings {
    fn note_false_start(&mut self, offset: u64, symbol: Option<&Symbol>) {
        match symbol {
            Some(symbol) if symbol.offset == offset => self.broken_symbols.push(symbol.clone()),
            _ => {
                self.false_starts += 1;
                self.first_false_start.get_or_insert(offset);
            }
        }
    }
}

/// The offset that a module cannot reach beyond.
#[derive(Clone, Copy)]
struct Limit {
    offset: u64,
    /// A symbol starts with the module and ends here, so the module may well fill it.
    is_declared: bool,
}

/// Finds out whether a start leads to a module. It keeps its buffers from one to the next.
struct Prover<'a> {
    reader: BufReader<Cursor<'a>>,
    position: u64,
    instruction: Vec<u32>,
    /// A module's words, in the file's byte order.
    words: Vec<u32>,
    module: Module,
}

impl<'a> Prover<'a> {
    fn new(file: &'a File) -> Self {
        Self {
            reader: BufReader::new(Cursor::at(file, 0)),
            position: 0,
            instruction: Vec::new(),
            words: Vec::new(),
            module: Module::default(),
        }
    }

    fn module_at(
        &mut self,
        start: Start,
        limit: u64,
        symbol: Option<&Symbol>,
    ) -> io::Result<Option<Found>> {
        let limit = limit.min(start.offset + MAX_MODULE_BYTES as u64);
        let within_file = Limit {
            offset: limit,
            is_declared: false,
        };
        let within_symbol = symbol
            .filter(|symbol| start.offset < symbol.end() && symbol.end() <= limit)
            .map(|symbol| Limit {
                offset: symbol.end(),
                is_declared: symbol.offset == start.offset,
            });

        // A symbol's size may be too small, as that of a one-byte label is.
        for limit in within_symbol.into_iter().chain([within_file]) {
            if let Some(word_count) = self.measure(start, limit)?
                && self.parses(start, word_count)?
            {
                let bytes = bytemuck::cast_slice(&self.words);
                return Ok(Some(Found {
                    offset: start.offset,
                    size: bytes.len(),
                    checksum: crc32fast::hash(bytes),
                    symbol: symbol.cloned(),
                }));
            }
        }
        Ok(None)
    }

    /// Whether `outer` is the stump of one module with the rest of another, whose header the cut
    /// instruction hides. A module that is truly nested ends before the outer one.
    fn is_spliced(
        &mut self,
        outer: &Found,
        later_starts: &mut Starts<'_>,
        limit: u64,
    ) -> io::Result<bool> {
        let mut skipped = 0;
        while let Some(start) = later_starts.peek(skipped)?
            && start.offset < outer.end()
        {
            let inner = self.module_at(start, limit, None)?;
            if inner.is_some_and(|inner| inner.end() >= outer.end()) {
                return Ok(true);
            }
            skipped += 1;
        }
        Ok(false)
    }

    /// How many words the module has, if it is one.
    fn measure(&mut self, start: Start, limit: Limit) -> io::Result<Option<usize>> {
        let room = limit.offset.saturating_sub(start.offset) as usize / WORD_BYTES;
        if room < HEADER_WORDS {
            return Ok(None);
        }
        self.seek(start.offset)?;
        let mut header = [0; HEADER_WORDS];
        for word in &mut header {
            *word = self.read_word(start.order)?;
        }

        let mut extent = Extent::new(header);
        while extent.taken() < room {
            let first_word = self.read_word(start.order)?;
            let word_count = word_count_of(first_word);
            if word_count == 0 || extent.taken() + word_count > room {
                return Ok(extent.end(Refusal::Malformed));
            }

            self.instruction.clear();
            self.instruction.push(first_word);
            for _ in 1..word_count {
                let word = self.read_word(start.order)?;
                self.instruction.push(word);
            }
            if let Err(refusal) = extent.take(&self.instruction) {
                return Ok(extent.end(refusal));
            }
        }

        let end = extent.end(Refusal::Malformed);
        if limit.is_declared {
            return Ok(extent.end_of_all().or(end));
        }
        Ok(end)
    }

    /// Fills `words`.
    fn parses(&mut self, start: Start, word_count: usize) -> io::Result<bool> {
        self.seek(start.offset)?;
        self.words.resize(word_count, 0);
        let bytes = bytemuck::cast_slice_mut(&mut self.words);
        self.reader.read_exact(bytes)?;
        self.position += bytes.len() as u64;
        Ok(self.module.read_as_is(&self.words).is_ok())
    }

    fn read_word(&mut self, order: ByteOrder) -> io::Result<u32> {
        let mut bytes = [0; WORD_BYTES];
        self.reader.read_exact(&mut bytes)?;
        self.position += WORD_BYTES as u64;
        Ok(order.word(bytes))
    }

    /// A relative seek keeps the buffer, which matters where starts lie close together.
    fn seek(&mut self, offset: u64) -> io::Result<()> {
        let distance = offset as i64 - self.position as i64;
        self.position = offset;
        self.reader.seek_relative(distance)
    }
}

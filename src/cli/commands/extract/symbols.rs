//! The symbols of a program, a library or an object file, by where in the file their data lies.

use std::cell::Cell;
use std::cmp::Reverse;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::sync::Arc;

use object::read::archive::ArchiveFile;
use object::read::macho::{FatArch, MachOFatFile32, MachOFatFile64};
use object::read::{ExportTarget, NameOrOrdinal, ReadCache};
use object::{BinaryFormat, FileKind, Object, ObjectSection, ObjectSymbol, SymbolKind};

use super::cursor::Cursor;
use super::rationed::Rationed;
use super::starts::WORD_BYTES;
use crate::formats::bytes::has_magic;
use crate::limits::MAX_SYMBOL_BYTES;
use crate::spirv::extent::START_WORDS;

/// An object file in a static archive in a universal binary.
const MAX_DEPTH: usize = 2;

type ObjectFile<'a, 'file> = object::File<'a, Rationed<'a, 'file>>;

#[derive(Clone)]
pub struct Symbol {
    pub name: Arc<str>,
    pub offset: u64,
    /// Zero if the format does not tell.
    size: u64,
    is_global: bool,
}

impl Symbol {
    pub fn end(&self) -> u64 {
        self.offset.saturating_add(self.size)
    }

    /// Of the symbols at one offset, the highest names it. One array's end is often the start of
    /// the next.
    fn rank(&self) -> impl Ord + use<> {
        (self.size, !self.name.ends_with("_end"), self.is_global)
    }
}

pub struct Symbols {
    /// Sorted, with one for each offset.
    by_offset: Vec<Symbol>,
    /// The first fault that has kept symbols out.
    pub error: Option<object::Error>,
}

impl Symbols {
    /// A file of another format has none.
    pub fn read(file: &File, file_size: u64) -> Self {
        let mut collector = Collector {
            file,
            bytes_left: &Cell::new(MAX_SYMBOL_BYTES as u64),
            symbols: Vec::new(),
            error: None,
        };
        collector.collect(0..file_size, 0);

        let mut by_offset = collector.symbols;
        by_offset.sort_by_key(|symbol| (symbol.offset, Reverse(symbol.rank())));
        by_offset.dedup_by_key(|symbol| symbol.offset);
        Self {
            by_offset,
            error: collector.error,
        }
    }

    /// The symbol that starts at `offset`, or else the last before it, if that reaches so far.
    pub fn around(&self, offset: u64) -> Option<&Symbol> {
        let after = self
            .by_offset
            .partition_point(|symbol| symbol.offset <= offset);
        let symbol = self.by_offset[..after].last()?;
        if symbol.offset != offset && symbol.end() <= offset {
            return None;
        }
        Some(symbol)
    }
}

struct Collector<'a> {
    file: &'a File,
    bytes_left: &'a Cell<u64>,
    symbols: Vec<Symbol>,
    error: Option<object::Error>,
}

impl Collector<'_> {
    /// Takes the symbols of the file, or of the part of it that is a file itself.
    fn collect(&mut self, part: Range<u64>, depth: usize) {
        let mut members = Vec::new();
        if let Err(error) = self.open(&part, &mut members) {
            self.error.get_or_insert(error);
        }
        if depth == MAX_DEPTH {
            return;
        }
        for (offset, size) in members {
            let start = part.start.saturating_add(offset).min(part.end);
            let end = start.saturating_add(size).min(part.end);
            self.collect(start..end, depth + 1);
        }
    }

    /// Takes an object file's symbols, or adds the offset and size of each file that `part` holds
    /// to `members`.
    fn open(&mut self, part: &Range<u64>, members: &mut Vec<(u64, u64)>) -> object::Result<()> {
        let cache = ReadCache::new(Cursor::at(self.file, 0));
        let data = Rationed::new(&cache, part, self.bytes_left);
        match FileKind::parse(data) {
            Err(_) | Ok(FileKind::CoffImport | FileKind::DyldCache) => {}
            Ok(FileKind::Archive) => {
                for member in ArchiveFile::parse(data)?.members() {
                    members.push(member?.file_range());
                }
            }
            Ok(FileKind::MachOFat32) => {
                let arches = MachOFatFile32::parse(data)?.arches();
                members.extend(arches.iter().map(FatArch::file_range));
            }
            Ok(FileKind::MachOFat64) => {
                let arches = MachOFatFile64::parse(data)?.arches();
                members.extend(arches.iter().map(FatArch::file_range));
            }
            Ok(_) => {
                let object = ObjectFile::parse(data)?;
                self.take_tables(&object, part.start);
                if object.format() == BinaryFormat::Pe {
                    self.take_exports(&object, part.start)?;
                }
            }
        }
        Ok(())
    }

    /// `base` is the offset of `object` in the file.
    fn take_tables(&mut self, object: &ObjectFile<'_, '_>, base: u64) {
        for symbol in object.symbols().chain(object.dynamic_symbols()) {
            if !matches!(symbol.kind(), SymbolKind::Data | SymbolKind::Unknown) {
                continue;
            }
            let Some(offset) = offset_of_symbol(object, &symbol) else {
                continue;
            };
            let offset = base.saturating_add(offset);
            if !self.may_hold_module(offset, symbol.size()) {
                continue;
            }

            match symbol.name_bytes() {
                Ok(name) if is_assemblers_label(name) => {}
                Ok(name) => self.symbols.push(Symbol {
                    name: name_in_source(name, object.format()),
                    offset,
                    size: symbol.size(),
                    is_global: symbol.is_global(),
                }),
                Err(error) => {
                    self.error.get_or_insert(error);
                }
            }
        }
    }

    /// A DLL seldom has a symbol table.
    fn take_exports(&mut self, object: &ObjectFile<'_, '_>, base: u64) -> object::Result<()> {
        let mut sections: Vec<_> = object.sections().collect();
        sections.sort_by_key(ObjectSection::address);

        for export in object.exports()? {
            let export = export?;
            let NameOrOrdinal::Name(name) = export.name() else {
                continue;
            };
            let ExportTarget::Address { address } = export.target() else {
                continue;
            };
            let after = sections.partition_point(|section| section.address() <= address);
            if let Some(section) = sections[..after].last()
                && let Some(offset) = offset_of_address(section, address)
                && self.may_hold_module(base + offset, 0)
            {
                self.symbols.push(Symbol {
                    name: name_in_source(name, object.format()),
                    offset: base + offset,
                    size: 0,
                    is_global: true,
                });
            }
        }
        Ok(())
    }

    /// A symbol that is too small for a module, or has no size, can still mark the start of one.
    fn may_hold_module(&self, offset: u64, size: u64) -> bool {
        if size > (START_WORDS * WORD_BYTES) as u64 {
            return true;
        }
        let mut first_word = [0; WORD_BYTES];
        let read = Cursor::at(self.file, offset).read_exact(&mut first_word);
        read.is_ok() && has_magic(&first_word)
    }
}

fn offset_of_symbol<'a>(
    object: &ObjectFile<'a, '_>,
    symbol: &impl ObjectSymbol<'a>,
) -> Option<u64> {
    let section = object.section_by_index(symbol.section_index()?).ok()?;
    offset_of_address(&section, symbol.address())
}

/// `None` if the section's bytes in the file do not include that address.
fn offset_of_address<'a>(section: &impl ObjectSection<'a>, address: u64) -> Option<u64> {
    let (section_offset, section_size) = section.file_range()?;
    let within_section = address.checked_sub(section.address())?;
    if within_section >= section_size {
        return None;
    }
    section_offset.checked_add(within_section)
}

/// ARM's mark for data, and the temporary labels of ELF and Mach-O. They say less than an offset.
fn is_assemblers_label(name: &[u8]) -> bool {
    let prefixes: [&[u8]; 4] = [b"$d", b".L", b"ltmp", b"l_."];
    name.is_empty() || prefixes.iter().any(|prefix| name.starts_with(prefix))
}

/// Mach-O puts an underscore before every name.
fn name_in_source(name: &[u8], format: BinaryFormat) -> Arc<str> {
    let name = match name.strip_prefix(b"_") {
        Some(rest) if format == BinaryFormat::MachO && !rest.is_empty() => rest,
        _ => name,
    };
    String::from_utf8_lossy(name).into()
}

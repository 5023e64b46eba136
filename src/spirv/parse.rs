//! Reading words into a `Module`: instruction boundaries and operands are checked here, once.

use super::grammar::{ExtendedSet, ResultKind};
use super::module::{OpFilter, Opaque};
use super::operands::{Context, Fault, locate_ids};
use super::resolve_ids::{Definitions, Operand};
use super::shortcut::Shortcut;
use super::slot::Slot;
use super::{BOUND_WORD, HEADER_WORDS, Id, MAGIC, Module, Op};
use crate::error::{Error, ErrorKind, Result, Unknown, Warning};
use crate::limits::MAX_MODULE_BYTES;

const NEWEST_VERSION: u32 = 0x0001_0600;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Names {
    Keep,
    Skip,
}

/// What `split_instructions` leaves to be checked once every result is known.
struct Deferred {
    /// The offsets of the names that were left out.
    skipped: Vec<u32>,
    /// The instructions that reach beyond their window.
    long: Vec<Id>,
}

/// Answers the walker from the instructions read so far, whose operands are still numbers.
struct ReadSoFar<'a> {
    module: &'a Module,
    definitions: &'a Definitions,
}

impl Context for ReadSoFar<'_> {
    fn extended_set(&self, import: u32) -> Option<ExtendedSet> {
        self.module.imported_set(self.definitions.get(import))
    }

    fn literal_width(&self, value: u32) -> Option<usize> {
        let type_number = self.module.type_of(self.definitions.get(value)).word();
        self.module
            .literal_width_of(self.definitions.get(type_number))
    }
}

impl Module {
    /// Replaces this module with `input`, in either byte order, keeping the buffers.
    pub fn read(&mut self, input: &[u32]) -> Result<()> {
        self.read_to_edit(input, Names::Keep)
    }

    /// For a module that is only stored or hashed. It lets a function use another's locals, which harms only edits.
    pub fn read_as_is(&mut self, input: &[u32]) -> Result<()> {
        self.read_structure(input, Names::Keep)?;
        Ok(())
    }

    /// Checks the names, but leaves most of them out. They are a sixth of an unstripped module, and this is
    /// much quicker than removing them.
    pub fn read_to_strip(&mut self, input: &[u32]) -> Result<()> {
        self.read_to_edit(input, Names::Skip)
    }

    fn read_to_edit(&mut self, input: &[u32], names: Names) -> Result<()> {
        let unusual = self.read_structure(input, names)?;
        self.has_idle_foreign_uses = self.check_locals(&unusual)?;
        Ok(())
    }

    /// Returns what `resolve_ids` does.
    fn read_structure(&mut self, input: &[u32], names: Names) -> Result<Vec<Operand>> {
        self.copy_in(input)?;
        let mut definitions = Definitions::new(self.header[BOUND_WORD], input.len());
        let Deferred { skipped, long } = self.split_instructions(&mut definitions, names)?;
        self.check_names(&skipped, &definitions)?;
        let unusual = self.resolve_ids(&definitions, &long)?;
        self.arrange_sections()?;
        Ok(unusual)
    }

    fn copy_in(&mut self, input: &[u32]) -> Result<()> {
        if input.len() > MAX_MODULE_BYTES / 4 {
            return Err(Error::new(ErrorKind::TooLarge));
        }
        self.words.clear();
        match input.first() {
            None => return Err(Error::new(ErrorKind::Empty)),
            Some(&MAGIC) => self.words.extend_from_slice(input),
            Some(magic) if magic.swap_bytes() == MAGIC => self
                .words
                .extend(input.iter().map(|word| word.swap_bytes())),
            Some(&other) => return Err(Error::at(0, ErrorKind::WrongMagic(other))),
        }
        self.header = *self
            .words
            .first_chunk()
            .ok_or(Error::at(input.len(), ErrorKind::Truncated("the header")))?;
        self.words.extend([0; Slot::WINDOW]);
        self.slots.clear();
        self.slots.push(Slot::REMOVED);
        self.late_ids.clear();
        self.opcodes_seen = OpFilter::default();
        self.has_idle_foreign_uses = false;
        self.imports.clear();
        self.opaque.clear();
        match self.header[1] {
            version if version >> 16 != 1 || version & 0xFF != 0 => {
                return Err(Error::at(1, ErrorKind::Version(version)));
            }
            version if version > NEWEST_VERSION => {
                self.record_unknown(Id::NONE, 1, Unknown::Version(version), Vec::new())
            }
            _ => {}
        }
        Ok(())
    }

    fn record_unknown(&mut self, id: Id, offset: usize, unknown: Unknown, may_use: Vec<Id>) {
        self.opaque.push(Opaque {
            id,
            warning: Warning { offset, unknown },
            may_use,
        });
    }

    fn split_instructions(
        &mut self,
        definitions: &mut Definitions,
        names: Names,
    ) -> Result<Deferred> {
        let (mut at, end) = (HEADER_WORDS, self.end());
        let (mut is_id, mut long, mut skipped) =
            (Vec::new(), Vec::new(), Vec::with_capacity(end / 16));
        let mut glsl = None;
        loop {
            at = self.split_while_simple(at, definitions.low(), glsl);
            let Some(&first) = self.words[..end].get(at) else {
                break;
            };
            let (len, op, id) = ((first >> 16) as u16, Op(first as u16), self.next_id());
            let mut slot = Slot {
                start: at as u32,
                len,
                op,
                ..Slot::REMOVED
            };
            if slot.range().end > end {
                return Err(Error::at(at, ErrorKind::Truncated(op.name())));
            } else if len == 0 && self.words[at..].iter().all(|&padding| padding == 0) {
                break;
            } else if len == 0 {
                return Err(Error::at(at, ErrorKind::ZeroWordCount));
            } else if names == Names::Skip
                && !self.may_contain(Op::Function)
                && is_name(&self.words[at..end])
            {
                while is_name(&self.words[at..end]) {
                    skipped.push(at as u32);
                    at += self.words[at] as usize >> 16;
                }
                continue;
            }
            match Shortcut::find(slot.window(&self.words)) {
                Some(shortcut) => slot = shortcut.slot(at, first),
                None => self.walk(id, &mut slot, &mut is_id, definitions)?,
            }
            if let Some(number) = slot.result_word().map(|word| self.words[word]) {
                definitions
                    .insert(number, id)
                    .map_err(|fault| Error::at(at, fault))?;
            }
            if op == Op::ExtInstImport {
                let set = ExtendedSet::named(&self.view(slot).text(0));
                glsl = glsl.or(set.glsl.then_some(self.words[at + 1]));
                self.imports.push((id, set));
            }
            long.extend(slot.is_long().then_some(id));
            self.slots.push(slot);
            self.opcodes_seen.insert(op);
            at = slot.range().end;
        }
        self.words.truncate(at + Slot::WINDOW);
        self.replacements.clear();
        self.replacements
            .extend((0..self.slots.len() as u32).map(Id));
        Ok(Deferred { skipped, long })
    }

    /// The hot loop. It stops at any instruction that needs more than a look-up, or that is faulty.
    #[inline(never)]
    fn split_while_simple(
        &mut self,
        mut at: usize,
        definitions: &mut [Id],
        glsl: Option<u32>,
    ) -> usize {
        let (words, mut slots) = (&self.words[..], std::mem::take(&mut self.slots));
        while let Some(window) = words.get(at..at + Slot::WINDOW)
            && let Some(shortcut) =
                Shortcut::find_without_text(window).or_else(|| Shortcut::find_glsl(window, glsl))
            && at + Slot::WINDOW + (window[0] >> 16) as usize <= words.len()
        {
            if shortcut.result_kind != ResultKind::Nothing {
                match (
                    window[shortcut.result_kind as usize - 1],
                    Id(slots.len() as u32),
                ) {
                    (number @ 1.., id) if definitions.get(number as usize) == Some(&Id::NONE) => {
                        definitions[number as usize] = id
                    }
                    _ => break,
                }
            }
            let slot = shortcut.slot(at, window[0]);
            slots.push(slot);
            self.opcodes_seen.insert(slot.op);
            at += usize::from(slot.len);
        }
        self.slots = slots;
        at
    }

    fn check_names(&self, offsets: &[u32], definitions: &Definitions) -> Result<()> {
        match offsets
            .iter()
            .map(|&at| at as usize)
            .find(|&at| !definitions.get(self.words[at + 1]).is_some())
        {
            Some(at) if self.opaque.is_empty() => {
                Err(Error::at(at, ErrorKind::UndefinedId(self.words[at + 1])))
            }
            _ => Ok(()),
        }
    }

    fn walk(
        &mut self,
        id: Id,
        slot: &mut Slot,
        is_id: &mut Vec<bool>,
        definitions: &Definitions,
    ) -> Result<()> {
        let (at, op, words) = (slot.start as usize, slot.op, &self.words[slot.range()]);
        slot.result_kind = op
            .grammar()
            .map_or(ResultKind::Nothing, |opcode| opcode.result_kind);
        is_id.clear();
        is_id.resize(words.len(), false);
        let unknown = match locate_ids(
            words,
            is_id,
            &ReadSoFar {
                module: self,
                definitions,
            },
        ) {
            Ok(()) => None,
            Err(Fault::TooFewOperands) => {
                return Err(Error::at(at, ErrorKind::TooFewOperands(op.name())));
            }
            Err(Fault::Unknown(unknown)) => Some(unknown),
            // An unknown instruction may have defined it.
            Err(Fault::UnsuitableId(_)) if !self.opaque.is_empty() => {
                Some(Unknown::ExtraOperands(op.0))
            }
            Err(Fault::UnsuitableId(number)) if definitions.get(number).is_some() => {
                return Err(Error::at(
                    at,
                    ErrorKind::WrongKindOfId {
                        id: number,
                        user: op.name(),
                    },
                ));
            }
            Err(Fault::UnsuitableId(number)) => {
                return Err(Error::at(at, ErrorKind::UndefinedId(number)));
            }
        };
        if let Some(unknown) = unknown {
            // These hold numbers until `resolve_ids` turns them into ids.
            let may_use = words[slot.result_kind as usize..]
                .iter()
                .map(|&word| Id(word))
                .collect();
            self.record_unknown(id, at, unknown, may_use);
        }
        self.record_ids(slot, is_id);
        Ok(())
    }
}

/// Whether `words` start with a whole name or member name, short enough to need no walk.
#[inline]
fn is_name(words: &[u32]) -> bool {
    let (len, op) = words.first().map_or((0, Op::Nop), |&first| {
        (first as usize >> 16, Op(first as u16))
    });
    let has_text = (op == Op::Name && len > 2) || (op == Op::MemberName && len > 3);
    has_text && len < Slot::WINDOW && words.get(len - 1).is_some_and(|last| last >> 24 == 0)
}

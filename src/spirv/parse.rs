//! Reading words into a `Module`: instruction boundaries, operands and ids are checked here, once.

use super::grammar::{ExtendedSet, Yields};
use super::module::{Opaque, Slot};
use super::operands::{Context, Fault, Shortcut, locate_ids};
use super::{BOUND_WORD, HEADER_WORDS, Id, MAGIC, Module, Op};
use crate::error::{Error, ErrorKind, Result, Unknown, Warning};
use crate::hash::Map;
use crate::limits::MAX_MODULE_BYTES;

const NEWEST_VERSION: u32 = 0x0001_0600;

/// The instruction that defines each result number. Its size follows the module's, whatever the id bound.
struct Definitions {
    low: Vec<Id>,
    high: Map<u32, Id>,
}

impl Definitions {
    fn new(bound: u32, word_count: usize) -> Self {
        Self { low: vec![Id::NONE; (bound as usize).min(4 * word_count)], high: Map::default() }
    }

    #[inline]
    fn get(&self, number: u32) -> Id {
        self.low.get(number as usize).or_else(|| self.high.get(&number)).copied().unwrap_or_default()
    }

    /// False if the number was taken.
    #[inline]
    fn insert(&mut self, number: u32, id: Id) -> bool {
        match self.low.get_mut(number as usize) {
            Some(entry) => !std::mem::replace(entry, id).is_some(),
            None => self.high.insert(number, id).is_none(),
        }
    }
}

/// Answers the walker from the instructions read so far.
struct ReadSoFar<'a> {
    module: &'a Module,
    definitions: &'a Definitions,
}

impl Context for ReadSoFar<'_> {
    fn extended_set(&self, import: u32) -> Option<ExtendedSet> {
        self.module.imported_set(self.definitions.get(import))
    }

    fn literal_width(&self, value: u32) -> Option<usize> {
        let slot = self.module.slots[self.definitions.get(value).index()];
        let type_word = *self.module.words[slot.range()].get(1).filter(|_| slot.yields == Yields::TypedResult)?;
        let ty = self.module.slots[self.definitions.get(type_word).index()];
        let &[_, _, bits, ..] = &self.module.words[ty.range()] else { return None };
        (ty.op == Op::TypeInt).then_some((bits as usize).div_ceil(32))
    }
}

impl Module {
    /// Replaces this module with `input`, in either byte order, keeping the buffers.
    pub fn read(&mut self, input: &[u32]) -> Result<()> {
        self.copy_in(input)?;
        let mut definitions = Definitions::new(self.header[BOUND_WORD], input.len());
        self.split_instructions(&mut definitions)?;
        self.resolve_ids(&definitions)?;
        self.arrange_sections()
    }

    fn copy_in(&mut self, input: &[u32]) -> Result<()> {
        if input.len() > MAX_MODULE_BYTES / 4 {
            return Err(Error::new(ErrorKind::TooLarge));
        }
        self.words.clear();
        match input.first() {
            None => return Err(Error::new(ErrorKind::Empty)),
            Some(&MAGIC) => self.words.extend_from_slice(input),
            Some(magic) if magic.swap_bytes() == MAGIC => self.words.extend(input.iter().map(|word| word.swap_bytes())),
            Some(&other) => return Err(Error::at(0, ErrorKind::WrongMagic(other))),
        }
        self.header = *self.words.first_chunk().ok_or(Error::at(input.len(), ErrorKind::Truncated("the header")))?;
        self.slots.clear();
        self.slots.push(Slot::REMOVED);
        self.imports.clear();
        self.opaque.clear();
        match self.header[1] {
            version if version >> 16 != 1 || version & 0xFF != 0 => return Err(Error::at(1, ErrorKind::Version(version))),
            version if version > NEWEST_VERSION => self.note_unknown(Id::NONE, 1, Unknown::Version(version)),
            _ => {}
        }
        Ok(())
    }

    fn note_unknown(&mut self, id: Id, offset: usize, unknown: Unknown) {
        self.opaque.push(Opaque { id, warning: Warning { offset, unknown }, may_use: Vec::new() });
    }

    fn split_instructions(&mut self, definitions: &mut Definitions) -> Result<()> {
        let mut is_id = std::mem::take(&mut self.is_id);
        is_id.clear();
        // A shortcut is copied whole, so it may spill over the end of its instruction.
        is_id.resize(self.words.len() + Shortcut::WORDS, false);
        let mut at = HEADER_WORDS;
        while let Some(&first) = self.words.get(at) {
            let (len, op, id) = ((first >> 16) as usize, Op(first as u16), Id(self.slots.len() as u32));
            if len == 0 && self.words[at..].iter().all(|&padding| padding == 0) {
                break;
            } else if len == 0 {
                return Err(Error::at(at, ErrorKind::ZeroWordCount));
            } else if at + len > self.words.len() {
                return Err(Error::at(at, ErrorKind::Truncated(op.name())));
            }
            let yields = if let Some(shortcut) = Shortcut::find(op, len) {
                is_id[at..at + Shortcut::WORDS].copy_from_slice(&shortcut.is_id);
                shortcut.yields
            } else {
                self.walk(id, at, &mut is_id[at..at + len], definitions)?
            };
            let slot = Slot { start: at as u32, len: len as u16, op, yields };
            self.slots.push(slot);
            if let Some(number) = slot.result_word().map(|word| self.words[word]) {
                if number == 0 || number >= self.header[BOUND_WORD] {
                    return Err(Error::at(at, ErrorKind::IdOutOfBound { id: number, bound: self.header[BOUND_WORD] }));
                } else if !definitions.insert(number, id) {
                    return Err(Error::at(at, ErrorKind::DuplicateId(number)));
                }
            }
            if op == Op::ExtInstImport {
                let name: Vec<u8> = self.words[at + 2..at + len].iter().flat_map(|word| word.to_le_bytes()).collect();
                self.imports.push((id, ExtendedSet::named(name.split(|&byte| byte == 0).next().unwrap_or_default())));
            }
            at += len;
        }
        self.words.truncate(at);
        is_id.truncate(at);
        self.is_id = is_id;
        self.replacements.clear();
        self.replacements.extend((0..self.slots.len() as u32).map(Id));
        Ok(())
    }

    fn walk(&mut self, id: Id, at: usize, is_id: &mut [bool], definitions: &Definitions) -> Result<Yields> {
        let words = &self.words[at..at + is_id.len()];
        let op = Op(words[0] as u16);
        is_id.fill(false);
        match locate_ids(words, is_id, &ReadSoFar { module: self, definitions }) {
            Ok(()) => {}
            Err(Fault::TooFewOperands) => return Err(Error::at(at, ErrorKind::TooFewOperands(op.name()))),
            Err(Fault::Unknown(unknown)) => self.note_unknown(id, at, unknown),
            // An unknown instruction may have defined it.
            Err(Fault::UnsuitableId(_)) if !self.opaque.is_empty() => {
                self.note_unknown(id, at, Unknown::ExtraOperands(op.0));
            }
            Err(Fault::UnsuitableId(number)) if definitions.get(number).is_some() => {
                return Err(Error::at(at, ErrorKind::WrongKindOfId { id: number, user: op.name() }));
            }
            Err(Fault::UnsuitableId(number)) => return Err(Error::at(at, ErrorKind::UndefinedId(number))),
        }
        Ok(op.grammar().map_or(Yields::Nothing, |opcode| opcode.yields))
    }

    /// Turns the numbers in operands into `Id`s.
    fn resolve_ids(&mut self, definitions: &Definitions) -> Result<()> {
        for opaque in &mut self.opaque {
            let slot = self.slots[opaque.id.index()];
            let operands = self.words[slot.range()].iter().skip(slot.yields as usize);
            opaque.may_use.extend(operands.filter_map(|&word| definitions.get(word).some()));
        }
        let mut declared_early = Vec::new();
        for (user, slot) in self.slots.iter().enumerate() {
            for at in slot.range() {
                if !self.is_id[at] {
                    continue;
                }
                let number = self.words[at];
                let id = definitions.get(number);
                self.words[at] = id.0;
                // `Id::NONE` wraps round, so one comparison lets the usual case through.
                if id.index().wrapping_sub(1) < user - 1 {
                    continue;
                }
                if !id.is_some() && self.opaque.is_empty() {
                    return Err(Error::at(slot.start as usize, ErrorKind::UndefinedId(number)));
                } else if !id.is_some() {
                    (self.words[at], self.is_id[at]) = (number, false);
                } else if !may_refer_forward(slot.op, self.slots[id.index()].op, at - slot.start as usize) {
                    declared_early.push((id, *slot, number));
                }
            }
        }
        self.check_forward_pointers(&declared_early)
    }

    /// What is left of the forward references is legal only from a type to a forward-declared pointer.
    fn check_forward_pointers(&self, references: &[(Id, Slot, u32)]) -> Result<()> {
        if references.is_empty() || !self.opaque.is_empty() {
            return Ok(());
        }
        let declarations = self.slots.iter().filter(|slot| slot.op == Op::TypeForwardPointer);
        let mut declared: Vec<Id> = declarations.map(|slot| Id(self.words[slot.start as usize + 1])).collect();
        declared.retain(|&id| matches!(self.op(id), Op::TypePointer | Op::TypeUntypedPointerKHR));
        declared.sort_unstable();
        match references.iter().find(|(id, user, _)| !user.op.is_type() || declared.binary_search(id).is_err()) {
            Some((_, user, number)) => Err(Error::at(user.start as usize, ErrorKind::UsedBeforeDefinition(*number))),
            None => Ok(()),
        }
    }
}

fn may_refer_forward(user: Op, used: Op, word: usize) -> bool {
    match user {
        Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => word > 1,
        Op::TypeForwardPointer => true,
        _ => user.precedes_declarations() || (matches!(used, Op::Label | Op::Function | Op::GraphARM) && !user.is_type()),
    }
}

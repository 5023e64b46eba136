//! Reading words into a `Module`: instruction boundaries, operands and ids are checked here, once.

use super::grammar::{ExtendedSet, Yields};
use super::module::{OpFilter, Opaque, Slot};
use super::operands::{Context, Fault, Shortcut, locate_ids};
use super::{BOUND_WORD, HEADER_WORDS, Id, IdSet, Inst, MAGIC, Module, Op};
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

    #[inline(always)]
    fn get(&self, number: u32) -> Id {
        self.low.get(number as usize).copied().unwrap_or_else(|| self.get_high(number))
    }

    /// False if the number was taken.
    #[inline(always)]
    fn insert(&mut self, number: u32, id: Id) -> bool {
        match self.low.get_mut(number as usize) {
            Some(entry) => !std::mem::replace(entry, id).is_some(),
            None => self.insert_high(number, id),
        }
    }

    #[cold]
    fn get_high(&self, number: u32) -> Id {
        self.high.get(&number).copied().unwrap_or_default()
    }

    #[cold]
    fn insert_high(&mut self, number: u32, id: Id) -> bool {
        self.high.insert(number, id).is_none()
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
        let value = self.definitions.get(value);
        // A type that is not defined yet is still a bare number.
        (self.module.type_of(value) < value).then(|| self.module.literal_width(value.word()))?
    }
}

/// An operand whose id had no definition yet when it was read.
struct Forward {
    user: Id,
    place: u32,
}

impl Module {
    /// Replaces this module with `input`, in either byte order, keeping the buffers.
    pub fn read(&mut self, input: &[u32]) -> Result<()> {
        self.copy_in(input)?;
        let mut definitions = Definitions::new(self.header[BOUND_WORD], input.len());
        let forwards = self.split_instructions(&mut definitions)?;
        self.resolve_forwards(&forwards, &definitions)?;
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
        self.late_ids.clear();
        self.opcodes_seen = OpFilter::default();
        self.imports.clear();
        self.opaque.clear();
        match self.header[1] {
            version if version >> 16 != 1 || version & 0xFF != 0 => {
                return Err(Error::at(1, ErrorKind::Version(version)));
            }
            version if version > NEWEST_VERSION => {
                self.note_unknown(Id::NONE, 1, Unknown::Version(version), Vec::new())
            }
            _ => {}
        }
        Ok(())
    }

    fn note_unknown(&mut self, id: Id, offset: usize, unknown: Unknown, may_use: Vec<Id>) {
        self.opaque.push(Opaque { id, warning: Warning { offset, unknown }, may_use });
    }

    /// Also turns the numbers in operands into `Id`s, but for those that it returns.
    fn split_instructions(&mut self, definitions: &mut Definitions) -> Result<Vec<Forward>> {
        let (mut forwards, mut is_id) = (Vec::with_capacity(self.words.len() / 8), Vec::new());
        let (mut at, mut walked) = (HEADER_WORDS, None);
        loop {
            at = self.split_while_simple(at, walked, definitions, &mut forwards)?;
            let Some(&first) = self.words.get(at) else { break };
            let (len, op, id) = ((first >> 16) as u16, Op(first as u16), Id(self.slots.len() as u32));
            let mut slot = Slot { start: at as u32, len, op, ..Slot::REMOVED };
            if slot.range().end > self.words.len() {
                return Err(Error::at(at, ErrorKind::Truncated(op.name())));
            } else if len == 0 && self.words[at..].iter().all(|&padding| padding == 0) {
                break;
            } else if len == 0 {
                return Err(Error::at(at, ErrorKind::ZeroWordCount));
            }
            self.walk(id, &mut slot, &mut is_id, definitions)?;
            if op == Op::ExtInstImport {
                self.imports.push((id, ExtendedSet::named(&Inst { op, slot, module: self }.text(0))));
            }
            walked = Some(slot);
        }
        self.words.truncate(at);
        self.replacements.clear();
        self.replacements.extend((0..self.slots.len() as u32).map(Id));
        Ok(forwards)
    }

    /// The hot loop. Takes the instruction at `at` if it has been `walked`, and stops at the next that needs to be.
    #[inline(never)]
    fn split_while_simple(
        &mut self,
        mut at: usize,
        walked: Option<Slot>,
        definitions: &mut Definitions,
        forwards: &mut Vec<Forward>,
    ) -> Result<usize> {
        let (words, bound) = (&mut self.words[..], self.header[BOUND_WORD]);
        let Some(mut slot) = walked.or_else(|| simple_at(words, at)) else { return Ok(at) };
        loop {
            let (id, own) = (Id(self.slots.len() as u32), &mut words[slot.range()]);
            slot.for_each_id(
                &self.late_ids,
                #[inline(always)]
                |word| match definitions.get(own[word]) {
                    Id::NONE => forwards.push(Forward { user: id, place: (at + word) as u32 }),
                    used => own[word] = used.0,
                },
            );
            if slot.yields != Yields::Nothing {
                let number = own[slot.yields as usize - 1];
                if number == 0 || number >= bound {
                    return Err(Error::at(at, ErrorKind::IdOutOfBound { id: number, bound }));
                } else if !definitions.insert(number, id) {
                    return Err(Error::at(at, ErrorKind::DuplicateId(number)));
                }
            }
            self.slots.push(slot);
            self.opcodes_seen.insert(slot.op);
            at += own.len();
            let Some(next) = simple_at(words, at) else { return Ok(at) };
            slot = next;
        }
    }

    fn walk(&mut self, id: Id, slot: &mut Slot, is_id: &mut Vec<bool>, definitions: &Definitions) -> Result<()> {
        let (at, op, words) = (slot.start as usize, slot.op, &self.words[slot.range()]);
        slot.yields = op.grammar().map_or(Yields::Nothing, |opcode| opcode.yields);
        is_id.clear();
        is_id.resize(words.len(), false);
        let unknown = match locate_ids(words, is_id, &ReadSoFar { module: self, definitions }) {
            Ok(()) => None,
            Err(Fault::TooFewOperands) => return Err(Error::at(at, ErrorKind::TooFewOperands(op.name()))),
            Err(Fault::Unknown(unknown)) => Some(unknown),
            // An unknown instruction may have defined it.
            Err(Fault::UnsuitableId(_)) if !self.opaque.is_empty() => Some(Unknown::ExtraOperands(op.0)),
            Err(Fault::UnsuitableId(number)) if definitions.get(number).is_some() => {
                return Err(Error::at(at, ErrorKind::WrongKindOfId { id: number, user: op.name() }));
            }
            Err(Fault::UnsuitableId(number)) => return Err(Error::at(at, ErrorKind::UndefinedId(number))),
        };
        if let Some(unknown) = unknown {
            // Mere numbers until `resolve_forwards`.
            let may_use = words[slot.yields as usize..].iter().map(|&word| Id(word)).collect();
            self.note_unknown(id, at, unknown, may_use);
        }
        self.note_ids(slot, is_id);
        Ok(())
    }

    fn resolve_forwards(&mut self, forwards: &[Forward], definitions: &Definitions) -> Result<()> {
        for may_use in self.opaque.iter_mut().flat_map(|opaque| &mut opaque.may_use) {
            *may_use = definitions.get(may_use.0);
        }
        let mut forward_declared = IdSet::default();
        for forward in forwards {
            let (user, place) = (self.slots[forward.user.index()], forward.place as usize);
            let (number, word) = (self.words[place], place - user.start as usize);
            let used = definitions.get(number);
            if used.is_some() {
                self.words[place] = used.0;
            } else if self.opaque.is_empty() {
                return Err(Error::at(user.start as usize, ErrorKind::UndefinedId(number)));
            } else if word < Slot::MASK_WORDS {
                // Taken to be the result of an unknown instruction, and so kept like a literal.
                self.slots[forward.user.index()].ids &= !(1 << word);
            } else {
                self.late_ids[place] = false;
            }
            if user.op == Op::TypeForwardPointer && matches!(self.op(used), Op::TypePointer | Op::TypeUntypedPointerKHR)
            {
                forward_declared.insert(used);
            }
            let is_legal = may_refer_forward(user.op, self.op(used), word)
                || (user.op.is_type() && forward_declared.contains(used));
            if !is_legal && self.opaque.is_empty() {
                return Err(Error::at(user.start as usize, ErrorKind::UsedBeforeDefinition(number)));
            }
        }
        Ok(())
    }
}

/// The instruction at `at`, if it is whole and has a shortcut.
#[inline(always)]
fn simple_at(words: &[u32], at: usize) -> Option<Slot> {
    let (len, op) = words.get(at).map(|&first| (first >> 16, Op(first as u16)))?;
    let shortcut = Shortcut::find(op, words.get(at..at + len as usize)?)?;
    Some(Slot {
        start: at as u32,
        len: len as u16,
        op,
        yields: shortcut.yields,
        ids: shortcut.ids & !(u16::MAX << len),
    })
}

fn may_refer_forward(user: Op, used: Op, word: usize) -> bool {
    match user {
        Op::Phi | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => word > 1,
        Op::Name | Op::MemberName | Op::TypeForwardPointer => true,
        _ => {
            user.precedes_declarations() || (matches!(used, Op::Label | Op::Function | Op::GraphARM) && !user.is_type())
        }
    }
}

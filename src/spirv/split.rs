//! Splitting a module's words into instructions, and finding which words of each refer to ids.
//!
//! Those words hold the input's numbers throughout, until `resolve_ids.rs` turns them into `Id`s.

use super::encoding::{ends_in_nul, opcode_of, word_count_of};
use super::grammar::{ExtendedSet, ResultKind};
use super::module::Opaque;
use super::operands::{Context, Fault, locate_ids};
use super::resolve_ids::Definitions;
use super::shortcut::Shortcut;
use super::slot::Slot;
use super::{HEADER_WORDS, Id, MAGIC, Module, Op};
use crate::error::{Error, ErrorKind, Result, Unknown, Warning};

/// What to call a file that has the magic number where an instruction should start.
const SEVERAL_MODULES: &str = "several modules in a row; `spvmin extract` separates them";

/// Whether `OpName` and `OpMemberName` become instructions of the module.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Names {
    Keep,
    Skip,
}

/// What is left to be checked once every result is known.
pub(super) struct Deferred {
    /// The offsets of the names that were left out.
    pub skipped_names: Vec<u32>,
    /// The instructions that reach beyond their window.
    pub long_instructions: Vec<Id>,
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
        let ty = self.definitions.get(type_number);
        self.module.literal_width_of(ty)
    }
}

impl Module {
    /// Gives each instruction a slot, and enters its result in `definitions`.
    pub(super) fn split_instructions(
        &mut self,
        definitions: &mut Definitions,
        names: Names,
    ) -> Result<Deferred> {
        let end = self.end();
        let mut deferred = Deferred {
            skipped_names: Vec::with_capacity(end / 16),
            long_instructions: Vec::new(),
        };
        let mut is_id = Vec::new();
        let mut glsl_import = None;
        let mut skipped_words = 0;

        let mut at = HEADER_WORDS;
        loop {
            at = self.split_while_simple(at, definitions.low(), glsl_import);
            let is_only_padding_left = self.words[at..].iter().all(|&word| word == 0);
            if is_only_padding_left {
                break;
            }

            let skips_names = names == Names::Skip && !self.may_contain(Op::Function);
            if skips_names && starts_with_name(&self.words[at..end]) {
                let after_names = self.skip_names(at, &mut deferred.skipped_names);
                skipped_words += after_names - at;
                at = after_names;
                continue;
            }

            let id = self.next_id();
            let slot = self.split_one(at, definitions, &mut is_id)?;
            if slot.op == Op::ExtInstImport {
                let set = ExtendedSet::named(&self.view(slot).text(0));
                if set.glsl && glsl_import.is_none() {
                    glsl_import = self.input_number(id);
                }
                self.imports.push((id, set));
            }
            if slot.is_long() {
                deferred.long_instructions.push(id);
            }
            at = slot.range().end;
        }

        self.size = at - skipped_words;
        self.words.truncate(at + Slot::WINDOW);
        let ids = (0..self.slots.len() as u32).map(Id);
        self.replacements.clear();
        self.replacements.extend(ids);
        Ok(deferred)
    }

    /// The hot loop. It stops at any instruction that needs more than a look-up or is faulty, and
    /// returns that instruction's offset.
    #[inline(never)]
    fn split_while_simple(
        &mut self,
        mut at: usize,
        definitions: &mut [Id],
        glsl_import: Option<u32>,
    ) -> usize {
        let words = &self.words[..];
        // As a local, the vector can keep its length in a register.
        let mut slots = std::mem::take(&mut self.slots);

        while let Some(window) = words.get(at..at + Slot::WINDOW) {
            let shortcut = Shortcut::find_without_text(window)
                .or_else(|| Shortcut::find_glsl(window, glsl_import));
            let Some(shortcut) = shortcut else {
                break;
            };
            let runs_into_padding = at + Slot::WINDOW + word_count_of(window[0]) > words.len();
            if runs_into_padding {
                break;
            }

            if shortcut.result_kind != ResultKind::Nothing {
                let number = window[shortcut.result_kind.result_word()] as usize;
                let is_free = number != 0 && definitions.get(number) == Some(&Id::NONE);
                if !is_free {
                    break;
                }
                definitions[number] = Id(slots.len() as u32);
            }

            let slot = shortcut.slot(at, window[0]);
            slots.push(slot);
            self.opcodes_seen.insert(slot.op);
            at += usize::from(slot.len);
        }

        self.slots = slots;
        at
    }

    /// Passes over a run of names, adding their offsets to `skipped`. Returns the offset after
    /// them.
    fn skip_names(&self, mut at: usize, skipped: &mut Vec<u32>) -> usize {
        let words = &self.words[..self.end()];
        while starts_with_name(&words[at..]) {
            skipped.push(at as u32);
            at += word_count_of(words[at]);
        }
        at
    }

    /// Checks and adds the instruction at `at`, whatever it is. `is_id` is a scratch buffer.
    fn split_one(
        &mut self,
        at: usize,
        definitions: &mut Definitions,
        is_id: &mut Vec<bool>,
    ) -> Result<Slot> {
        let first_word = self.words[at];
        let op = opcode_of(first_word);
        let len = word_count_of(first_word);
        if len == 0 {
            return Err(Error::at(at, ErrorKind::ZeroWordCount));
        }
        if first_word == MAGIC {
            return Err(Error::at(at, ErrorKind::OtherFormat(SEVERAL_MODULES)));
        }
        if at + len > self.end() {
            return Err(Error::at(at, ErrorKind::Truncated(op.name())));
        }

        let slot = match Shortcut::find(&self.words[at..at + Slot::WINDOW]) {
            Some(shortcut) => shortcut.slot(at, first_word),
            None => self.walk_operands(at, definitions, is_id)?,
        };
        if let Some(offset) = slot.result_offset() {
            definitions
                .insert(self.words[offset], self.next_id())
                .map_err(|kind| Error::at(at, kind))?;
        }
        self.slots.push(slot);
        self.opcodes_seen.insert(op);
        Ok(slot)
    }

    /// Makes the slot for the instruction at `at` by the grammar, and records the instruction as
    /// opaque if the grammar falls short.
    fn walk_operands(
        &mut self,
        at: usize,
        definitions: &Definitions,
        is_id: &mut Vec<bool>,
    ) -> Result<Slot> {
        let op = opcode_of(self.words[at]);
        let mut slot = Slot {
            start: at as u32,
            op,
            len: word_count_of(self.words[at]) as u16,
            ids: 0,
            result_kind: op.result_kind(),
        };
        let words = &self.words[slot.range()];
        is_id.clear();
        is_id.resize(words.len(), false);

        let context = ReadSoFar {
            module: self,
            definitions,
        };
        if let Err(fault) = locate_ids(words, is_id, &context) {
            let unknown = self
                .tolerate(fault, op, definitions)
                .map_err(|kind| Error::at(at, kind))?;
            let operands = &words[slot.result_kind.first_operand_word()..];
            self.opaque.push(Opaque {
                id: self.next_id(),
                warning: Warning {
                    offset: at,
                    unknown,
                },
                may_use: operands.iter().copied().map(Id).collect(),
            });
        }

        self.record_ids(&mut slot, is_id);
        Ok(slot)
    }

    /// Tells a fault that a newer grammar might explain from one that makes the module invalid.
    fn tolerate(
        &self,
        fault: Fault,
        op: Op,
        definitions: &Definitions,
    ) -> std::result::Result<Unknown, ErrorKind> {
        match fault {
            Fault::Unknown(unknown) => Ok(unknown),
            Fault::TooFewOperands => Err(ErrorKind::TooFewOperands(op.name())),
            // An unknown instruction may have defined the id.
            Fault::UnsuitableId(_) if !self.opaque.is_empty() => Ok(Unknown::ExtraOperands(op.0)),
            Fault::UnsuitableId(number) if definitions.get(number).is_some() => {
                Err(ErrorKind::WrongKindOfId {
                    id: number,
                    user: op.name(),
                })
            }
            Fault::UnsuitableId(number) => Err(ErrorKind::UndefinedId(number)),
        }
    }
}

/// Whether `words` start with a whole name or member name, short enough to need no walk.
#[inline]
fn starts_with_name(words: &[u32]) -> bool {
    let Some(&first_word) = words.first() else {
        return false;
    };
    let first_text_word = match opcode_of(first_word) {
        Op::Name => 2,
        Op::MemberName => 3,
        _ => return false,
    };
    let len = word_count_of(first_word);
    if len <= first_text_word || len >= Slot::WINDOW {
        return false;
    }
    words.get(len - 1).is_some_and(|&last| ends_in_nul(last))
}

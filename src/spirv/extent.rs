//! Where a module ends, when nothing gives its size and anything may follow it.
//!
//! Instructions are taken for as long as they could belong to the module. It may end outside a
//! function, once all that it refers to is defined. An instruction moves the end only if chance is
//! unlikely to have made it, which mostly means that it defines a new id below the bound. This is
//! no proof that the module is whole: `Module::read_as_is` gives that.

use super::encoding::{RESULT_TYPE_WORD, opcode_of, word_count_of};
use super::grammar::{ExtendedSet, ResultKind};
use super::operands::{Context, Fault, locate_ids};
use super::structure::Section;
use super::{BOUND_WORD, Capability, HEADER_WORDS, MAGIC, Op};
use crate::hash::{Map, Set};

/// A header, and the first word of an instruction.
pub const START_WORDS: usize = HEADER_WORDS + 1;

/// After a whole module, a longer instruction that the grammar lacks is taken for other data. A
/// random word passes for a shorter one once in a thousand times.
const MAX_DOUBTFUL_WORDS: usize = 64;

/// Whether a module may start with these words, which are in the host's byte order.
pub fn is_start(words: [u32; START_WORDS]) -> bool {
    let [magic, version, _generator, bound, _schema, first_word] = words;
    magic == MAGIC
        && matches!(version.to_be_bytes(), [0, 1, _, 0])
        && bound != 0
        && word_count_of(first_word) != 0
        && opcode_of(first_word).section() == Section::Preamble
}

/// Why an instruction is not the module's.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Refusal {
    /// It is no instruction, or cannot stand here.
    Malformed,
    /// It defines an id again or breaks the bound, as another module's code would.
    ForeignIds,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Position {
    Globals,
    /// In a function or a graph, before its first label.
    Signature,
    Blocks,
    AfterFunction,
}

/// Whether the grammar explains every word of an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    Known,
    Doubtful,
}

/// What the instructions so far say about ids, which are the input's numbers.
#[derive(Default)]
struct Ids {
    bound: u32,
    defined: Map<u32, Op>,
    /// Those that an unknown instruction may have defined.
    maybe_defined: Set<u32>,
    /// Those that are used, and not defined yet.
    awaited: Set<u32>,
    imports: Map<u32, ExtendedSet>,
}

impl Context for Ids {
    fn extended_set(&self, import: u32) -> Option<ExtendedSet> {
        self.imports.get(&import).copied()
    }

    /// The cases of a switch are left to the parser.
    fn literal_width(&self, _value: u32) -> Option<usize> {
        None
    }
}

impl Ids {
    fn check_bound(&self, id: u32) -> Result<(), Refusal> {
        if id == 0 || id >= self.bound {
            return Err(Refusal::ForeignIds);
        }
        Ok(())
    }

    fn check_defined_by(&self, id: u32, suits: impl Fn(Op) -> bool) -> Result<(), Refusal> {
        match self.defined.get(&id) {
            Some(&op) if suits(op) => Ok(()),
            None if self.maybe_defined.contains(&id) => Ok(()),
            _ => Err(Refusal::ForeignIds),
        }
    }

    fn note_use(&mut self, id: u32) -> Result<(), Refusal> {
        self.check_bound(id)?;
        if !self.defined.contains_key(&id) && !self.maybe_defined.contains(&id) {
            self.awaited.insert(id);
        }
        Ok(())
    }

    fn define(&mut self, id: u32, op: Op) -> Result<(), Refusal> {
        self.check_bound(id)?;
        if self.defined.insert(id, op).is_some() {
            return Err(Refusal::ForeignIds);
        }
        self.awaited.remove(&id);
        Ok(())
    }

    /// A result is an instruction's first operand, or its second.
    fn note_unknown(&mut self, operands: &[u32]) {
        for &id in operands.iter().take(2) {
            self.maybe_defined.insert(id);
            self.awaited.remove(&id);
        }
    }

    fn reach_the_bound(&self) -> bool {
        self.bound == 1 || self.defined.contains_key(&(self.bound - 1))
    }
}

/// Follows a module, one instruction at a time. All sizes are in words.
pub struct Extent {
    ids: Ids,
    position: Position,
    /// The latest section that a global has belonged to.
    section: Section,
    previous: Op,
    has_memory_model: bool,
    is_library: bool,
    /// The size of the header and of the instructions that were taken.
    taken: usize,
    /// The module's size, if nothing more belongs to it.
    end: Option<usize>,
    /// A scratch buffer.
    is_id: Vec<bool>,
}

impl Extent {
    pub fn new(header: [u32; HEADER_WORDS]) -> Self {
        Self {
            ids: Ids {
                bound: header[BOUND_WORD],
                ..Ids::default()
            },
            position: Position::Globals,
            section: Section::Preamble,
            previous: Op::Nop,
            has_memory_model: false,
            is_library: false,
            taken: HEADER_WORDS,
            end: None,
            is_id: Vec::new(),
        }
    }

    pub fn taken(&self) -> usize {
        self.taken
    }

    /// Takes the next instruction, which has as many words as its first one says.
    pub fn take(&mut self, words: &[u32]) -> Result<(), Refusal> {
        let op = opcode_of(words[0]);
        if words[0] == MAGIC || !self.has_place_for(op) {
            return Err(Refusal::Malformed);
        }
        let form = self.find_ids(op, words)?;
        let is_implausible = form == Form::Doubtful
            && op.result_kind() == ResultKind::Nothing
            && words.len() > MAX_DOUBTFUL_WORDS;
        if is_implausible && self.end.is_some() && !self.is_in_function() {
            return Err(Refusal::Malformed);
        }
        self.check_operand_kinds(op, words)?;
        self.note_ids(op, words)?;

        self.taken += words.len();
        self.advance(op, form, words);
        self.previous = op;
        Ok(())
    }

    /// The module's size, given why nothing more was taken. `None` if it is cut short.
    pub fn end(&self, refusal: Refusal) -> Option<usize> {
        // A function that starts with ids of this module, and just stops, is this module's.
        if self.position == Position::Blocks && refusal == Refusal::Malformed {
            return None;
        }
        self.end
    }

    /// The module's size, when it is known from elsewhere that all that was taken belongs together.
    pub fn end_of_all(&self) -> Option<usize> {
        if self.is_in_function() || !self.ids.awaited.is_empty() {
            return None;
        }
        Some(self.taken)
    }

    fn is_in_function(&self) -> bool {
        matches!(self.position, Position::Signature | Position::Blocks)
    }

    fn has_place_for(&self, op: Op) -> bool {
        match self.position {
            Position::Globals => !op.needs_function() && op != Op::GraphEndARM,
            Position::Signature | Position::Blocks => !starts_function(op),
            Position::AfterFunction => {
                starts_function(op)
                    || op == Op::GraphEntryPointARM
                    || op.may_stand_outside_blocks()
                    || op.grammar().is_none()
            }
        }
    }

    /// Fills `is_id`.
    fn find_ids(&mut self, op: Op, words: &[u32]) -> Result<Form, Refusal> {
        self.is_id.clear();
        self.is_id.resize(words.len(), false);
        match locate_ids(words, &mut self.is_id, &self.ids) {
            Ok(()) => Ok(Form::Known),
            Err(Fault::TooFewOperands) => Err(Refusal::Malformed),
            Err(Fault::UnsuitableId(_)) if op == Op::Switch => Ok(Form::Known),
            Err(Fault::UnsuitableId(id)) if self.ids.maybe_defined.contains(&id) => {
                Ok(Form::Doubtful)
            }
            Err(Fault::UnsuitableId(_)) => Err(Refusal::ForeignIds),
            Err(Fault::Unknown(_)) => Ok(Form::Doubtful),
        }
    }

    /// Checks the instructions that may follow a function, since those are how other data gets in.
    fn check_operand_kinds(&self, op: Op, words: &[u32]) -> Result<(), Refusal> {
        if self.is_in_function() {
            return Ok(());
        }
        if op.result_kind() == ResultKind::TypedResult {
            let result_type = words[RESULT_TYPE_WORD];
            self.ids.check_defined_by(result_type, Op::is_type)?;
        }
        match (op, words) {
            (Op::Function, &[_, _, _, _control, function_type, ..]) => self
                .ids
                .check_defined_by(function_type, |op| op == Op::TypeFunction),
            (Op::Line, &[_, file, ..]) => self.ids.check_defined_by(file, |op| op == Op::String),
            _ => Ok(()),
        }
    }

    fn note_ids(&mut self, op: Op, words: &[u32]) -> Result<(), Refusal> {
        let operands = &words[op.result_kind().first_operand_word()..];
        if op.grammar().is_none() {
            self.ids.note_unknown(operands);
            return Ok(());
        }
        for (&word, &is_id) in words.iter().zip(&self.is_id) {
            if is_id {
                self.ids.note_use(word)?;
            }
        }
        if op.result_kind() == ResultKind::Nothing {
            return Ok(());
        }

        let result = words[op.result_kind().result_word()];
        if op == Op::ExtInstImport {
            let set = ExtendedSet::named(&text_of(operands));
            self.ids.imports.insert(result, set);
        }
        self.ids.define(result, op)
    }

    /// Updates the position and the end, for an instruction that was taken.
    fn advance(&mut self, op: Op, form: Form, words: &[u32]) {
        match op {
            _ if starts_function(op) => self.position = Position::Signature,
            Op::Label => self.position = Position::Blocks,
            Op::FunctionEnd | Op::GraphEndARM => {
                self.position = Position::AfterFunction;
                self.end = self.end_here();
            }
            _ if self.is_in_function() => {}
            _ if self.position == Position::Globals => self.advance_in_globals(op, form, words),
            _ if self.end.is_none() || self.is_convincing_after_function(op, form) => {
                self.end = self.end_here().or(self.end);
            }
            _ => {}
        }
    }

    fn advance_in_globals(&mut self, op: Op, form: Form, words: &[u32]) {
        match (op, words) {
            (Op::MemoryModel, _) => self.has_memory_model = true,
            (Op::Capability, &[_, capability]) => {
                self.is_library |= Capability(capability) == Capability::Linkage;
            }
            _ => {}
        }
        let is_convincing = self.is_convincing_global(op, form);
        self.section = self.section.max(op.section());
        if is_convincing || self.end.is_none() {
            self.end = self.end_here();
        }
    }

    fn is_convincing_global(&self, op: Op, form: Form) -> bool {
        if op.result_kind() != ResultKind::Nothing || op.is_continuation() {
            return true;
        }
        if form == Form::Doubtful || matches!(op, Op::Capability | Op::Extension) {
            return false;
        }
        let is_in_order = op.precedes_declarations() && op.section() >= self.section;
        is_in_order || self.is_convincing_line(op)
    }

    fn is_convincing_after_function(&self, op: Op, form: Form) -> bool {
        if op.is_extended() {
            return true;
        }
        form == Form::Known && (op == Op::GraphEntryPointARM || self.is_convincing_line(op))
    }

    /// `OpLine` names a string. `OpNoLine` is one word, which says little unless it ends a line.
    fn is_convincing_line(&self, op: Op) -> bool {
        op == Op::Line || (op == Op::NoLine && self.previous == Op::Line)
    }

    fn end_here(&self) -> Option<usize> {
        if !self.has_memory_model || !self.ids.awaited.is_empty() {
            return None;
        }
        if self.position == Position::Globals {
            // Every library starts as an empty one does. Only the bound tells that more must come.
            let has_declarations = self.section == Section::Later;
            if !self.is_library || !(has_declarations || self.ids.reach_the_bound()) {
                return None;
            }
        }
        Some(self.taken)
    }
}

/// A graph is laid out like a function.
fn starts_function(op: Op) -> bool {
    matches!(op, Op::Function | Op::GraphARM)
}

fn text_of(words: &[u32]) -> Vec<u8> {
    let bytes = words.iter().flat_map(|word| word.to_le_bytes());
    bytes.take_while(|&byte| byte != 0).collect()
}

//! A borrowed view of one instruction's words, with named accessors.

use super::grammar::Yields;
use super::{Decoration, Id, Op, StorageClass};

/// Operands are counted from 0, after the result type and the result id.
#[derive(Clone, Copy)]
pub struct Inst<'a> {
    pub op: Op,
    pub(super) yields: Yields,
    pub(super) words: &'a [u32],
    pub(super) is_id: &'a [bool],
}

impl<'a> Inst<'a> {
    #[inline]
    pub fn result_type(self) -> Id {
        if self.yields == Yields::TypedResult { self.id_at(1) } else { Id::NONE }
    }

    #[inline]
    pub fn operands(self) -> &'a [u32] {
        self.words.get(self.yields as usize..).unwrap_or_default()
    }

    /// The operand as a literal, or 0 if there is none.
    #[inline]
    pub fn literal(self, operand: usize) -> u32 {
        self.words.get(self.yields as usize + operand).copied().unwrap_or(0)
    }

    /// The operand as an id, or `Id::NONE` if it is a literal or there is none.
    #[inline]
    pub fn id(self, operand: usize) -> Id {
        self.id_at(self.yields as usize + operand)
    }

    #[inline]
    fn id_at(self, word: usize) -> Id {
        if self.is_id.get(word) == Some(&true) { Id(self.words[word]) } else { Id::NONE }
    }

    /// Every id that the instruction refers to, its result type first.
    #[inline]
    pub fn uses(self) -> impl DoubleEndedIterator<Item = Id> + Clone + use<'a> {
        self.ids_in(1)
    }

    /// The ids among the operands from `first` on.
    #[inline]
    pub fn ids_from(self, first: usize) -> impl DoubleEndedIterator<Item = Id> + Clone + use<'a> {
        self.ids_in(self.yields as usize + first)
    }

    #[inline]
    fn ids_in(self, first_word: usize) -> impl DoubleEndedIterator<Item = Id> + Clone + use<'a> {
        let first = first_word.min(self.words.len());
        self.words[first..].iter().zip(&self.is_id[first..]).filter(|(_, is_id)| **is_id).map(|(word, _)| Id(*word))
    }

    /// The operands from `first` on, with each id turned into a number by `value_of`.
    #[inline]
    pub fn operands_with(self, first: usize, mut value_of: impl FnMut(Id) -> u64) -> impl Iterator<Item = u64> {
        let first = (self.yields as usize + first).min(self.words.len());
        let operands = self.words[first..].iter().zip(&self.is_id[first..]);
        operands.map(move |(&word, &is_id)| if is_id { value_of(Id(word)) } else { word.into() })
    }

    /// The string that starts at an operand. It need not be UTF-8.
    pub fn text(self, operand: usize) -> Vec<u8> {
        let words = self.operands().iter().skip(operand);
        words.flat_map(|word| word.to_le_bytes()).take_while(|&byte| byte != 0).collect()
    }

    /// What a name, decoration, execution mode or forward pointer is about.
    pub fn target(self) -> Id {
        self.id(0)
    }

    /// The address of a load or store, or the base of an access chain.
    #[inline]
    pub fn pointer(self) -> Id {
        self.id(0)
    }

    pub fn stored_value(self) -> Id {
        self.id(1)
    }

    /// Whether a load or store has a memory operand beyond an alignment or a caching hint.
    pub fn is_special_access(self) -> bool {
        const ALIGNED_OR_NONTEMPORAL: u32 = 0x2 | 0x4;
        self.literal(if self.op == Op::Store { 2 } else { 1 }) & !ALIGNED_OR_NONTEMPORAL != 0
    }

    /// Of a variable or a pointer type.
    pub fn storage_class(self) -> StorageClass {
        StorageClass(self.literal(0))
    }

    /// Of an `OpVariable`.
    pub fn initializer(self) -> Id {
        self.id(1)
    }

    /// Of an `OpTypePointer`.
    pub fn pointee(self) -> Id {
        self.id(1)
    }

    /// The set of an extended instruction.
    pub fn import(self) -> Id {
        self.id(0)
    }

    /// Of an `OpEntryPoint`.
    pub fn entry_function(self) -> Id {
        self.id(1)
    }

    /// The variables that an `OpEntryPoint` lists.
    pub fn interface(self) -> impl DoubleEndedIterator<Item = Id> + use<'a> {
        self.ids_from(2)
    }

    /// The member that a name or decoration is about, if it is about one.
    pub fn member(self) -> Option<u32> {
        matches!(self.op, Op::MemberName | Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT)
            .then(|| self.literal(1))
    }

    /// The decoration that this instruction applies, and its parameters. Not for groups.
    pub fn decoration(self) -> Option<(Decoration, &'a [u32])> {
        let at = match self.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => 1,
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => 2,
            _ => return None,
        };
        Some((Decoration(self.literal(at)), self.operands().get(at + 1..)?))
    }

    /// The labels to which a block's last instruction may branch.
    pub fn successors(self) -> impl DoubleEndedIterator<Item = Id> + use<'a> {
        self.ids_from(match self.op {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            _ => self.words.len(),
        })
    }
}

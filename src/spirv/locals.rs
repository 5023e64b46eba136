//! The rule that a function's parameters, labels and values are used only within it.
//!
//! A valid module can still name them elsewhere: in names and decorations, in non-semantic instructions, and in blocks
//! that never run. So only code that can run is refused, and `has_cross_function_references` tells of the rest.

use std::ops::Range;

use super::resolve_ids::Operand;
use super::{Function, Id, IdSet, Module, Op};
use crate::error::{ErrorKind, Result};

/// The first word of a phi's pairs of a value and the block that it comes from.
const FIRST_PHI_PAIR: usize = 3;

impl Module {
    /// `operands` include all that may name a local of another function. Returns whether one does, and is let pass,
    /// outside non-semantic instructions.
    pub(super) fn check_locals(&self, operands: &[Operand]) -> Result<bool> {
        // Beside unknown instructions, functions are not told apart, and no code is edited.
        if !self.opaque.is_empty() {
            return Ok(false);
        }
        let mut live_code = None;
        for operand in self.foreign_operands(operands) {
            let live_code = live_code.get_or_insert_with(|| self.live_code());
            if self.is_evaluated(operand, live_code) {
                let local = self
                    .input_number(self.named_by(operand))
                    .unwrap_or_default();
                return Err(self.error_at(operand.user, ErrorKind::ForeignLocal(local)));
            }
        }
        Ok(live_code.is_some())
    }

    fn foreign_operands(&self, operands: &[Operand]) -> Vec<Operand> {
        let first_function = Id(self.global_id_count() as u32);
        let mut foreign = Vec::new();
        // Most operands are branches forward, in runs from one function, so the last owner spares most searches.
        let mut owner = Id::NONE..Id::NONE;
        for &operand in operands {
            let used = self.named_by(operand);
            if used < first_function || (owner.contains(&used) && owner.contains(&operand.user)) {
                continue;
            }
            let is_annotation =
                operand.user < first_function && self.op(operand.user).precedes_declarations();
            if is_annotation || self.op(used) == Op::Function {
                continue;
            }
            let Some(function) = self.function_around(used) else {
                continue;
            };
            owner = function;
            let set = self.set_of(self.get(operand.user));
            let is_non_semantic = set.is_some_and(|set| set.non_semantic || set.debug_info);
            if !owner.contains(&operand.user) && !is_non_semantic {
                foreign.push(operand);
            }
        }
        foreign
    }

    #[inline]
    fn named_by(&self, operand: Operand) -> Id {
        Id(self.words[self.slots[operand.user.index()].start as usize + operand.word as usize])
    }

    /// Until the module is edited, a function's ids are consecutive.
    fn function_around(&self, id: Id) -> Option<Range<Id>> {
        let functions = &self.sections.functions;
        let begun = functions.partition_point(|function| function.id() <= id);
        let function = functions[..begun].last()?;
        let ids = function.id()..Id(function.id().0 + function.body.len() as u32);
        ids.contains(&id).then_some(ids)
    }

    /// The instructions that control can reach from the start of their function.
    fn live_code(&self) -> IdSet {
        let mut live = IdSet::new(self.id_count());
        let mut starts: Vec<Id> = self.sections.functions.iter().map(Function::id).collect();
        while let Some(mut id) = starts.pop() {
            while live.insert(id) && self.op(id) != Op::FunctionEnd {
                if self.op(id).ends_block() {
                    starts.extend(self.get(id).successors());
                    break;
                }
                id.0 += 1;
            }
        }
        live
    }

    /// A phi takes a value only when control comes from the block that follows it.
    fn is_evaluated(&self, operand: Operand, live_code: &IdSet) -> bool {
        let word = operand.word as usize;
        let is_incoming_value = self.op(operand.user) == Op::Phi
            && word >= FIRST_PHI_PAIR
            && (word - FIRST_PHI_PAIR).is_multiple_of(2);
        if is_incoming_value
            && !live_code.contains(self.named_by(Operand {
                word: operand.word + 1,
                ..operand
            }))
        {
            return false;
        }
        live_code.contains(operand.user)
    }
}

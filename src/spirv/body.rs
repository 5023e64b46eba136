//! The parts that a function's body starts with.

use super::{Id, Module, Op};

impl Module {
    /// How many instructions of a body come before its code proper. The locals are among them.
    pub fn opening_length(&self, body: &[Id]) -> usize {
        body.iter()
            .take_while(|&&id| may_precede_code(self.op(id)))
            .count()
    }

    pub fn parameters<'a>(&self, body: &'a [Id]) -> &'a [Id] {
        let after_function = &body[1..];
        let count = after_function
            .iter()
            .take_while(|&&id| self.op(id) == Op::FunctionParameter)
            .count();
        &after_function[..count]
    }

    /// The position in a body that follows the entry block's label and the locals.
    pub fn first_code_position(&self, body: &[Id]) -> usize {
        let opening = &body[..self.opening_length(body)];
        if let Some(last_local) = opening.iter().rposition(|&id| self.op(id).is_variable()) {
            return last_local + 1;
        }
        match opening.iter().position(|&id| self.op(id) == Op::Label) {
            Some(entry_label) => entry_label + 1,
            None => 0,
        }
    }
}

#[inline]
fn may_precede_code(op: Op) -> bool {
    op.is_variable()
        || matches!(op, Op::Function | Op::FunctionParameter | Op::Label)
        || op.is_line()
        || op.is_extended()
}

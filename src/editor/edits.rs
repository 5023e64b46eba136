//! Changing the instructions that a module has.

use super::{Changes, Editor};
use crate::hash::Map;
use crate::spirv::{Id, Op};

impl Editor<'_> {
    /// Removes an instruction with its names and decorations. Nothing that stays may use it.
    #[inline]
    pub fn remove(&mut self, id: Id) {
        self.edits.removes = true;
        self.edits.last_removed = self.edits.last_removed.max(id);
        self.before_edit(id);
        self.module.remove(id);
    }

    /// Within a step on the module: removes the function at `index`.
    pub fn remove_function(&mut self, index: usize) {
        self.removes_functions = true;
        self.module.remove_function(index);
    }

    /// Removes the function at `index`, but for its parameters and blocks. Returns its body, for
    /// the function at hand to take those in.
    pub fn take_function(&mut self, index: usize) -> Vec<Id> {
        let function = &mut self.module.sections.functions[index];
        let body = std::mem::take(&mut function.body);
        // Only the `OpFunction` and the `OpFunctionEnd` are left to be removed.
        function.body = vec![body[0], body[body.len() - 1]];
        self.remove_function(index);
        body
    }

    /// Removes `old`, whose users get `new` when the step ends. Until then, `replacement` looks
    /// `new` up, and `refresh` gives it to one user.
    #[inline]
    pub fn replace(&mut self, old: Id, new: Id) {
        let new = self.replacement(new);
        if new == old || old.is_none() {
            return;
        }
        self.edits.replaces = true;
        if self.op(old) != Op::Label {
            self.edits.replaces_values = true;
            self.edits.kinds |= Changes::VALUES;
        }
        self.before_edit(old);
        self.transfer_uses(old, new);
        self.module.replace(old, new);
    }

    /// Has `value` stand in for `id`, which becomes a copy of it if it has decorations to keep.
    pub fn forward(&mut self, id: Id, value: Id) {
        if self.decorations().allow_replacing(id) {
            self.replace(id, value);
        } else {
            self.rewrite(id, Op::CopyObject, self.type_of(id), &[value.word()]);
        }
    }

    /// Applies the step's replacements so far to one instruction, for a step that goes on to read
    /// its operands.
    #[inline]
    pub fn refresh(&mut self, id: Id) {
        if self.edits.replaces {
            self.module.refresh(id);
        }
    }

    /// Gives an instruction new contents. It keeps its place, its users and its decorations.
    pub fn rewrite(&mut self, id: Id, op: Op, result_type: Id, operands: &[u32]) {
        self.edits.rewrites = true;
        self.before_edit(id);
        self.module.rewrite(id, op, result_type, operands);
        self.after_edit(id);
    }

    /// Points one id operand at something else.
    pub fn set_operand(&mut self, id: Id, operand: usize, to: Id) {
        self.edits.rewrites = true;
        self.before_edit(id);
        self.module.set_id(id, operand, to);
        self.after_edit(id);
    }

    /// Passes each id that an instruction refers to through `map`.
    pub fn map_uses(&mut self, id: Id, map: impl Fn(Id) -> Id) {
        if self.get(id).uses().any(|used| map(used) != used) {
            self.edits.rewrites = true;
            self.before_edit(id);
            self.module.map_uses(id, map);
            self.after_edit(id);
        }
    }

    /// Has an instruction use the stand-ins for those of its ids that have one.
    pub fn substitute_uses(&mut self, id: Id, stand_ins: &Map<Id, Id>) {
        self.map_uses(id, |used| stand_ins.get(&used).copied().unwrap_or(used));
    }

    #[inline]
    fn before_edit(&mut self, id: Id) {
        self.edits.kinds |= Changes::of(self.op(id));
        self.drop_uses_by(id);
    }

    fn after_edit(&mut self, id: Id) {
        self.edits.kinds |= Changes::of(self.op(id));
        self.add_uses_by(id);
    }

    /// Takes variables off an entry point's interface.
    pub fn unlist(&mut self, entry: Id, is_unwanted: impl Fn(Id) -> bool) {
        let inst = self.get(entry);
        let interface_start = inst.operands().len() - inst.interface().count();
        let mut operands = inst.operands()[..interface_start].to_vec();
        for operand in interface_start..inst.operands().len() {
            if !is_unwanted(inst.id(operand)) {
                operands.push(inst.literal(operand));
            }
        }

        if operands.len() < inst.operands().len() {
            // No analysis depends on an interface, so this outdates no more than a removal does.
            self.edits.removes = true;
            self.module
                .rewrite(entry, Op::EntryPoint, Id::NONE, &operands);
        }
    }

    /// Tells a twin's debug info that a struct's members have new indices, or none.
    pub fn renumber_member_names(&mut self, ty: Id, new_index: impl Fn(u32) -> Option<u32>) {
        if let Some(debug_info) = &mut self.debug_info {
            debug_info.renumber_members(ty, new_index);
        }
    }

    /// Gives the instructions of the function at hand a new order. Such a step inserts nothing,
    /// since positions change.
    pub fn reorder(&mut self, body: Vec<Id>) {
        self.layout.order = Some(body);
    }

    /// For a step that has removed edges: a block may now be dominated by a later one, which then
    /// has to come first.
    pub fn restore_block_order(&mut self) {
        self.layout.sorts_blocks = true;
    }
}

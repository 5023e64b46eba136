//! Folds an `OpSpecConstantOp` whose operands are frozen. It keeps its place, since types may come
//! to depend on it.
//!
//! Writing out each link of a chain of inserts would take quadratic memory. So an insert's result
//! stays a list of members, which its last user takes over, and only the lists that something else
//! needs become constants.

use std::collections::BTreeMap;

use crate::analyses::Traits;
use crate::editor::Editor;
use crate::passes::values::constants::evaluate_lanes;
use crate::spirv::{Id, IdMap, Module, Op};

/// Turns a declaration into the ordinary scalar constant with these bits.
pub fn make_scalar(editor: &mut Editor<'_>, id: Id, bits: u64) {
    let ty = editor.type_of(id);
    let (op, words) = editor.scalar_words(ty, bits);
    editor.rewrite(id, op, ty, &words);
}

/// Takes the declarations in their order.
pub struct Folder {
    /// The members of the folded inserts that are not written out yet. They are all fixed
    /// constants.
    unwritten: BTreeMap<Id, Vec<Id>>,
    /// For each operation, the uses that folding has not done away with.
    uses: IdMap<u32>,
    /// How many more members may be copied. After that, an operation that needs a copy stays.
    budget: usize,
}

impl Folder {
    const MINIMUM_BUDGET: usize = 1 << 16;
    const BUDGET_PER_INSTRUCTION: usize = 4;

    pub fn new(module: &Module) -> Self {
        let size = module.sections.instruction_count();
        Self {
            unwritten: BTreeMap::new(),
            uses: count_uses_of_operations(module),
            budget: Self::MINIMUM_BUDGET + Self::BUDGET_PER_INSTRUCTION * size,
        }
    }

    /// For an `OpSpecConstantOp` or an `OpSpecConstantComposite`.
    pub fn fold(&mut self, editor: &mut Editor<'_>, id: Id) {
        let inst = editor.get(id);
        let (op, first) = inst.operation();
        let operands: Vec<Id> = inst.ids_from(first).collect();
        let literals = inst
            .operands()
            .get(first + operands.len()..)
            .unwrap_or_default()
            .to_vec();

        match (op, &operands[..], &literals[..]) {
            (Op::CompositeExtract, &[composite], indices) => {
                self.fold_extract(editor, id, composite, indices)
            }
            (Op::CompositeInsert, &[object, composite], &[index]) => {
                self.write_out(editor, object);
                self.fold_insert(editor, id, object, composite, index as usize);
            }
            _ => {
                for &operand in &operands {
                    self.write_out(editor, operand);
                }
                self.fold_other(editor, id, &operands, &literals);
            }
        }
    }

    pub fn finish(self, editor: &mut Editor<'_>) {
        for (id, members) in self.unwritten {
            make_composite(editor, id, &members);
        }
    }

    fn fold_extract(&mut self, editor: &mut Editor<'_>, id: Id, composite: Id, indices: &[u32]) {
        let mut part = composite;
        for &index in indices {
            let Some(member) = self.member(editor, part, index) else {
                return;
            };
            part = member;
        }
        if self.fold_to(editor, id, part) {
            self.drop_use(editor, composite);
        }
    }

    fn fold_insert(
        &mut self,
        editor: &mut Editor<'_>,
        id: Id,
        object: Id,
        composite: Id,
        index: usize,
    ) {
        let count = editor.member_count(editor.type_of(composite)).unwrap_or(0) as usize;
        if index >= count || !editor.is_fixed_constant(object) {
            return;
        }

        // The last user of an unwritten insert takes its list over.
        if self.uses[composite] == 1
            && let Some(mut members) = self.unwritten.remove(&composite)
        {
            members[index] = object;
            self.unwritten.insert(id, members);
            editor.remove(composite);
            return;
        }

        let Some(mut members) = self.copy_members(editor, composite, count) else {
            return;
        };
        members[index] = object;
        if are_all_fixed(editor, &members) {
            self.unwritten.insert(id, members);
            self.drop_use(editor, composite);
        }
    }

    fn fold_other(&mut self, editor: &mut Editor<'_>, id: Id, operands: &[Id], literals: &[u32]) {
        let (op, _) = editor.get(id).operation();
        match (op, operands) {
            (Op::SpecConstantComposite, members) => make_composite(editor, id, members),
            (Op::Select, &[condition, on_true, on_false]) if editor.bits(condition).is_some() => {
                let chosen = if editor.bits(condition) == Some(1) {
                    on_true
                } else {
                    on_false
                };
                self.fold_to(editor, id, chosen);
            }
            (Op::VectorShuffle, &[left, right]) => {
                self.fold_shuffle(editor, id, left, right, literals)
            }
            _ => fold_arithmetic(editor, id),
        }
    }

    fn fold_shuffle(
        &self,
        editor: &mut Editor<'_>,
        id: Id,
        left: Id,
        right: Id,
        components: &[u32],
    ) {
        let left_type = editor.type_of(left);
        let left_count = editor.member_count(left_type).unwrap_or(u32::MAX);
        let pick = |&component: &u32| match component.checked_sub(left_count) {
            Some(in_right) => self.member(editor, right, in_right),
            None => self.member(editor, left, component),
        };
        let picked: Option<Vec<Id>> = components.iter().map(pick).collect();
        if let Some(picked) = picked {
            make_composite(editor, id, &picked);
        }
    }

    /// Gives `id` the value of another constant. Returns false if it has to stay as it is.
    fn fold_to(&mut self, editor: &mut Editor<'_>, id: Id, constant: Id) -> bool {
        self.write_out(editor, constant);
        if !editor.is_fixed_constant(constant) {
            return false;
        }

        let source = editor.get(constant);
        let op = source.op;
        if op == Op::ConstantComposite {
            let is_undecorated = |id: Id| editor.decorations().traits(id) == Traits::NONE;
            if is_undecorated(id) && is_undecorated(constant) {
                editor.replace(id, constant);
                return true;
            }
            if !self.try_spend(source.operands().len()) {
                return false;
            }
        }
        let operands = source.operands().to_vec();
        editor.rewrite(id, op, editor.type_of(id), &operands);
        true
    }

    fn member(&self, module: &Module, composite: Id, index: u32) -> Option<Id> {
        if let Some(members) = self.unwritten.get(&composite) {
            return members.get(index as usize).copied();
        }
        let inst = module.get(composite);
        if !matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite) {
            return None;
        }
        // A cooperative matrix has one operand for all its elements.
        let member_count = module.member_count(inst.result_type())?;
        if member_count as usize != inst.operands().len() {
            return None;
        }
        inst.id(index as usize).some()
    }

    fn copy_members(&mut self, module: &Module, composite: Id, count: usize) -> Option<Vec<Id>> {
        let has_members = self.member(module, composite, 0).is_some();
        if !has_members || !self.try_spend(count) {
            return None;
        }
        (0..count as u32)
            .map(|index| self.member(module, composite, index))
            .collect()
    }

    /// Returns false, and spends nothing, if the budget is too small.
    fn try_spend(&mut self, members: usize) -> bool {
        if members > self.budget {
            return false;
        }
        self.budget -= members;
        true
    }

    /// An unwritten insert goes with its last use.
    fn drop_use(&mut self, editor: &mut Editor<'_>, composite: Id) {
        if !self.unwritten.contains_key(&composite) {
            return;
        }
        self.uses[composite] -= 1;
        if self.uses[composite] == 0 {
            self.unwritten.remove(&composite);
            editor.remove(composite);
        }
    }

    /// Turns an unwritten insert into a constant. Anything else stays as it is.
    fn write_out(&mut self, editor: &mut Editor<'_>, id: Id) {
        if let Some(members) = self.unwritten.remove(&id) {
            make_composite(editor, id, &members);
        }
    }
}

/// For each `OpSpecConstantOp`, how often it is used. Its name does not count.
fn count_uses_of_operations(module: &Module) -> IdMap<u32> {
    let mut uses = IdMap::default();
    if !module.may_contain(Op::SpecConstantOp) {
        return uses;
    }
    for id in module
        .sections
        .all()
        .filter(|&id| module.op(id) != Op::Name)
    {
        for used in module.get(id).uses() {
            if module.op(used) == Op::SpecConstantOp {
                uses[used] += 1;
            }
        }
    }
    uses
}

fn fold_arithmetic(editor: &mut Editor<'_>, id: Id) {
    let Some(lanes) = evaluate_lanes(editor, id) else {
        return;
    };
    if let [bits] = lanes[..] {
        make_scalar(editor, id, bits);
        return;
    }
    let lane_type = editor.lane_type(editor.type_of(id));
    let members: Vec<Id> = lanes
        .iter()
        .map(|&bits| editor.scalar_before(id, lane_type, bits))
        .collect();
    make_composite(editor, id, &members);
}

/// Turns a declaration into an ordinary constant, if all these members are such.
fn make_composite(editor: &mut Editor<'_>, id: Id, members: &[Id]) {
    if are_all_fixed(editor, members) {
        let words: Vec<u32> = members.iter().map(|member| member.word()).collect();
        editor.rewrite(id, Op::ConstantComposite, editor.type_of(id), &words);
    }
}

fn are_all_fixed(module: &Module, constants: &[Id]) -> bool {
    constants.iter().all(|&id| module.is_fixed_constant(id))
}

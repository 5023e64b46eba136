//! Copies the values that the passes have carried out of a construct, where naga would not follow them.
//!
//! naga gives a value a variable when it is used outside the construct that defines it, but forgets to for an atomic's
//! operand and for a sample index. It does so for a copy. A second run removes the copy and makes it again.

use super::ReadInput;
use crate::analyses::{Block, Blocks};
use crate::editor::{Editor, Origin};
use crate::spirv::{Id, IdMap, Inst, Module, Op};

const USERS: [Op; 15] = [
    Op::AtomicExchange,
    Op::AtomicIAdd,
    Op::AtomicISub,
    Op::AtomicSMin,
    Op::AtomicUMin,
    Op::AtomicSMax,
    Op::AtomicUMax,
    Op::AtomicAnd,
    Op::AtomicOr,
    Op::AtomicXor,
    Op::AtomicFAddEXT,
    Op::AtomicFMinEXT,
    Op::AtomicFMaxEXT,
    Op::ImageFetch,
    Op::ImageRead,
];

pub fn copy_new_ones(editor: &mut Editor<'_>, read_input: ReadInput<'_>) {
    let mut users = users_out_of_scope(editor);
    if users.is_empty() {
        return;
    }
    let old = users_out_of_scope(&read_input());
    users.retain(|user| old.binary_search(user).is_err());
    editor.edit_functions(|editor, body| {
        for (position, &user) in body.iter().enumerate().filter(|(_, user)| users.binary_search(user).is_ok()) {
            let last = editor.get(user).operands().len() - 1;
            let value = editor.get(user).id(last);
            let copy =
                editor.insert(position, Origin::Serves(user), Op::CopyObject, editor.type_of(value), &[value.word()]);
            editor.set_operand(user, last, copy);
        }
    });
}

/// The last operand, if it is one that naga takes as it finds it.
fn unfollowed_operand(inst: Inst<'_>) -> Option<Id> {
    const SAMPLE: u32 = 0x40;
    let is_unfollowed = match inst.op {
        Op::ImageFetch | Op::ImageRead => inst.image_operands() / SAMPLE == 1,
        op => USERS.contains(&op),
    };
    is_unfollowed.then(|| inst.id(inst.operands().len().saturating_sub(1)))?.some()
}

/// Spares most functions their graph: the operand is usually a constant, or is defined just before its user.
fn has_user_across_blocks(module: &Module, body: &[Id]) -> bool {
    const MAX_LOOK_BACK: usize = 64;
    let may_be_user = |op| {
        matches!(op, Op::ImageFetch | Op::ImageRead)
            || (Op::AtomicExchange..=Op::AtomicXor).contains(&op)
            || op.0 >= Op::FIRST_VENDOR
    };
    let users = body.iter().enumerate().filter(|&(_, &id)| may_be_user(module.op(id)));
    users.filter_map(|(at, &id)| Some((at, unfollowed_operand(module.get(id))?))).any(|(at, value)| {
        let mut block = body[..at].iter().rev().take(MAX_LOOK_BACK).take_while(|&&id| module.op(id) != Op::Label);
        !module.is_fixed_constant(value) && !block.any(|&id| id == value)
    })
}

/// The instructions whose last operand is out of scope, sorted.
fn users_out_of_scope(module: &Module) -> Vec<Id> {
    let mut users = Vec::new();
    if !module.may_contain_any(&USERS) {
        return users;
    }
    let (mut blocks, mut defined_in) = (Blocks::structural(), IdMap::<Block>::default());
    for body in module.sections.functions.iter().map(|function| &function.body) {
        if !has_user_across_blocks(module, body) {
            continue;
        }
        blocks.analyse(module, body);
        blocks.all().for_each(|block| body[blocks.span(block)].iter().for_each(|&id| defined_in[id] = block));
        for &block in blocks.preorder() {
            for &id in &body[blocks.span(block)] {
                // A global or a parameter has the entry block, whose values are in scope everywhere.
                let source = unfollowed_operand(module.get(id)).map(|value| defined_in[value]);
                let is_out_of_scope =
                    |source: Block| source.index() < blocks.len() && !blocks.is_in_scope(source, block);
                users.extend(source.is_some_and(is_out_of_scope).then_some(id));
            }
        }
    }
    users.sort_unstable();
    users
}

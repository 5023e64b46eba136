//! Removes the arms of an `if` that only branch.

use std::cell::OnceCell;

use super::scopes::SharedPointers;
use crate::analyses::{Block, Nesting};
use crate::editor::Editor;
use crate::spirv::{Id, Inst, Op};

/// From this version on, `OpSelect` can choose between composites with one condition.
const SELECTS_COMPOSITES: u32 = 0x0001_0400;

pub fn skip_empty_arms(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = &super::constructs(editor, body) else {
        return;
    };
    let shared = OnceCell::new();
    for header in nesting.blocks.all() {
        skip_an_arm(editor, nesting, body, header, &shared);
    }
}

fn skip_an_arm(
    editor: &mut Editor<'_>,
    nesting: &Nesting,
    body: &[Id],
    header: Block,
    shared: &OnceCell<SharedPointers>,
) -> Option<()> {
    let (module, blocks) = (editor.module(), &nesting.blocks);
    let selection = blocks
        .merge_instruction(module, body, header)
        .filter(|&id| module.op(id) == Op::SelectionMerge)?;
    let branch = Some(blocks.terminator(body, header))
        .filter(|&id| module.op(id) == Op::BranchConditional)?;
    let (merge, own_label) = (
        module.get(selection).merge_block(),
        blocks.label(body, header),
    );
    let [condition, then, otherwise] = [Inst::condition, Inst::true_label, Inst::false_label]
        .map(|operand| operand(module.get(branch)));
    let leads_to = |label: Id| {
        let arm = blocks.of_label(label);
        let is_plain = blocks.predecessors(arm) == [header]
            && !nesting.is_merge(arm)
            && nesting.continue_of(arm).is_none();
        let last = module.get(blocks.terminator(body, arm));
        (is_plain && blocks.span(arm).len() == 2 && last.op == Op::Branch && then != otherwise)
            .then(|| last.target_label())
    };
    let loop_merge = nesting
        .innermost_loop(header)
        .and_then(|around| blocks.merge_instruction(module, body, around));
    let loop_exit = loop_merge.map(|id| module.get(id).merge_block());
    let (operand, arm, other, target) = [(1, then, otherwise), (2, otherwise, then)]
        .into_iter()
        .find_map(|(operand, arm, other)| {
            let target = leads_to(arm).filter(|&target| {
                target == merge || (Some(target) == loop_exit && other == merge)
            })?;
            Some((operand, arm, other, target))
        })?;
    let (arm_branch, merge_block) = (
        blocks.terminator(body, blocks.of_label(arm)),
        blocks.of_label(merge),
    );
    let phis = blocks.phis(module, body, merge_block);

    if target != merge {
        // A conditional break needs no construct, except in a switch, where naga would take it for a fall-through.
        let hides_a_pointer = |around| {
            shared
                .get_or_init(|| SharedPointers::find(editor, nesting, body))
                .reach_continue(around, blocks.place(header))
        };
        (blocks.predecessors(merge_block) == [header]
            && !nesting.is_in_switch(header)
            && !nesting.innermost_loop(header).is_some_and(hides_a_pointer))
        .then(|| editor.remove(selection))?;
    } else if other == merge && !phis.is_empty() {
        let can_select = |&phi: &Id| {
            let ty = module.type_of(phi);
            let is_allowed = module.is_scalar_type(ty)
                || (module.header()[1] >= SELECTS_COMPOSITES && module.op(ty) == Op::TypeVector);
            is_allowed && editor.types().is_computable(ty) && module.get(phi).operands().len() == 4
        };
        phis.iter().all(can_select).then_some(())?;
        for &phi in phis {
            let inst = editor.get(phi);
            let input = |is_from_arm| {
                inst.incoming()
                    .find(|&(_, label)| (label == arm) == is_from_arm)
                    .map_or(Id::NONE, |input| input.0)
            };
            let (on_true, on_false) = (input(arm == then), input(arm != then));
            editor.rewrite(
                phi,
                Op::Select,
                inst.result_type(),
                &[condition, on_true, on_false].map(Id::word),
            );
        }
    }
    if target == other {
        editor.remove(selection);
        editor.rewrite(branch, Op::Branch, Id::NONE, &[target.word()]);
    } else {
        editor.set_operand(branch, operand, target);
    }
    editor.remove(arm_branch);
    editor.replace(arm, own_label);
    Some(())
}

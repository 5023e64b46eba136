//! Turns a short `if` whose arms only compute values into `OpSelect`s.
//!
//! Both arms then always run, so they may hold only a few cheap instructions that are defined for any operands. A select
//! moves a value as a phi does. The pass leaves a construct that is marked `DontFlatten`, and one that would not shrink.

use crate::analyses::{Block, Nesting};
use crate::editor::{Editor, Origin};
use crate::spirv::{Id, Op};

const DONT_FLATTEN: u32 = 0x2;
const MAX_SPECULATED: usize = 4;
/// From this version on, one condition can select a whole vector.
const SELECTS_COMPOSITES: u32 = 0x0001_0400;
const VECTOR_TYPE_WORDS: usize = 4;

struct Diamond<'a> {
    header: Block,
    merge: Block,
    /// The blocks of the arms that have one.
    arms: Vec<Block>,
    /// The label from which the merge block is entered if the condition holds.
    true_source: Id,
    phis: &'a [Id],
}

pub fn convert_ifs(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = super::branches::constructs(editor, body) else {
        return;
    };
    for header in nesting.blocks.all() {
        if let Some(diamond) =
            find_diamond(editor, &nesting, body, header).filter(|diamond| pays(editor, diamond))
        {
            flatten(editor, &nesting, body, &diamond);
        }
    }
}

fn can_speculate(editor: &Editor<'_>, id: Id) -> bool {
    let (op, within) = (editor.op(id), |first: Op, last: Op| {
        (first..=last).contains(&editor.op(id))
    });
    let is_cheap = within(Op::VectorShuffle, Op::CompositeInsert)
        || within(Op::SNegate, Op::FMul)
        || within(Op::LogicalEqual, Op::FUnordGreaterThanEqual)
        || within(Op::BitwiseOr, Op::Not)
        || op == Op::VectorTimesScalar;
    let ty = editor.type_of(id);
    // A decoration such as NoSignedWrap could make the instruction undefined for the operands that it now gets.
    is_cheap
        && editor.decorations().allow_replacing(id)
        && editor.types().is_computable(ty)
        && is_small(editor, ty)
        && editor.get(id).ids_from(0).all(|used| {
            !editor
                .types()
                .holds_cooperative_matrix(editor.type_of(used))
        })
}

fn is_small(editor: &Editor<'_>, ty: Id) -> bool {
    editor.is_scalar_type(ty) || editor.op(ty) == Op::TypeVector
}

fn find_diamond<'a>(
    editor: &Editor<'_>,
    nesting: &Nesting,
    body: &'a [Id],
    header: Block,
) -> Option<Diamond<'a>> {
    let blocks = &nesting.blocks;
    let selection = editor.get(blocks.merge_instruction(editor, body, header)?);
    let branch = editor.get(blocks.terminator(body, header));
    let is_if = selection.op == Op::SelectionMerge && branch.op == Op::BranchConditional;
    if !is_if
        || selection.selection_control() & DONT_FLATTEN != 0
        || branch.true_label() == branch.false_label()
    {
        return None;
    }
    let merge = blocks.of_label(selection.merge_block());
    let labels = [branch.true_label(), branch.false_label()];
    let arms: Vec<Block> = labels
        .iter()
        .map(|&label| blocks.of_label(label))
        .filter(|&arm| arm != merge)
        .collect();
    let code = |&arm: &Block| {
        body.get(blocks.span(arm).start + 1..blocks.span(arm).end - 1)
            .unwrap_or_default()
    };
    let is_plain = |&arm: &Block| {
        let last = editor.get(blocks.terminator(body, arm));
        (last.op, last.target_label()) == (Op::Branch, selection.merge_block())
            && blocks.predecessors(arm) == [header]
            && !nesting.is_merge(arm)
            && nesting.continue_of(arm).is_none()
            && (header..merge).contains(&arm)
    };
    let phis = blocks.phis(editor, body, merge);
    let can_select = |&phi: &Id| {
        let ty = editor.type_of(phi);
        editor.get(phi).incoming().count() == 2
            && is_small(editor, ty)
            && editor.types().is_computable(ty)
    };
    let is_fit = !phis.is_empty()
        && arms.iter().all(is_plain)
        && arms.iter().flat_map(code).count() <= MAX_SPECULATED
        && arms
            .iter()
            .flat_map(code)
            .all(|&id| can_speculate(editor, id))
        && phis.iter().all(can_select);
    let true_source = if labels[0] == selection.merge_block() {
        blocks.label(body, header)
    } else {
        labels[0]
    };
    is_fit.then_some(Diamond {
        header,
        merge,
        arms,
        true_source,
        phis,
    })
}

/// The number of lanes that the condition needs to select this phi's value, if it has to be a vector.
fn condition_lanes(editor: &Editor<'_>, phi: Id) -> Option<u32> {
    editor
        .member_count(editor.type_of(phi))
        .filter(|_| editor.header()[1] < SELECTS_COMPOSITES)
}

fn pays(editor: &Editor<'_>, diamond: &Diamond<'_>) -> bool {
    let mut widths: Vec<u32> = diamond
        .phis
        .iter()
        .filter_map(|&phi| condition_lanes(editor, phi))
        .collect();
    widths.sort_unstable();
    widths.dedup();
    // The merge instruction, the branch and the merge block's label go, and each arm's label and branch.
    let saved = 3 + 4 + 2 + 4 * diamond.arms.len() + diamond.phis.len();
    widths
        .into_iter()
        .map(|lanes| 3 + lanes as usize + VECTOR_TYPE_WORDS)
        .sum::<usize>()
        < saved
}

/// Chains the arms one after the other. Joining blocks then makes one of them all.
fn flatten(editor: &mut Editor<'_>, nesting: &Nesting, body: &[Id], diamond: &Diamond<'_>) {
    let blocks = &nesting.blocks;
    let (branch, position) = (
        blocks.terminator(body, diamond.header),
        blocks.span(diamond.header).end - 1,
    );
    let (condition, mut masks) = (editor.get(branch).condition(), Vec::new());
    editor.remove(body[position - 1]);
    for &phi in diamond.phis {
        let mut mask = condition;
        if let Some(lanes) = condition_lanes(editor, phi) {
            mask = masks
                .iter()
                .find(|&&(width, _)| width == lanes)
                .map_or(Id::NONE, |&(_, known)| known);
            if !mask.is_some() {
                let (ty, copies) = (
                    editor.vector_type(editor.type_of(condition), lanes as usize),
                    vec![condition.word(); lanes as usize],
                );
                mask = editor.insert(
                    position,
                    Origin::Serves(branch),
                    Op::CompositeConstruct,
                    ty,
                    &copies,
                );
                masks.push((lanes, mask));
            }
        }
        let inst = editor.get(phi);
        let input = |is_true| {
            inst.incoming()
                .find(|&(_, label)| (label == diamond.true_source) == is_true)
                .unwrap_or_default()
                .0
        };
        editor.rewrite(
            phi,
            Op::Select,
            inst.result_type(),
            &[mask, input(true), input(false)].map(Id::word),
        );
    }
    let mut path = diamond.arms.clone();
    path.sort_unstable();
    for (from, to) in [diamond.header]
        .iter()
        .chain(&path)
        .zip(path.iter().chain([&diamond.merge]))
    {
        editor.rewrite(
            blocks.terminator(body, *from),
            Op::Branch,
            Id::NONE,
            &[blocks.label(body, *to).word()],
        );
    }
}

//! Turns a short `if` whose arms only compute values into `OpSelect`s.
//!
//! Both arms then always run, so they may hold only a few cheap instructions that are defined for
//! any operands. A select moves a value as a phi does. The pass leaves a construct that is marked
//! `DontFlatten`, and one that would not shrink.

use super::branches::{If, constructs, phi_to_select};
use super::values::negated_operand;
use crate::analyses::{Block, Blocks, Nesting};
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::sizes::{
    BRANCH_CONDITIONAL_WORDS, BRANCH_WORDS, CONSTRUCT_WORDS, LABEL_WORDS, SELECTION_MERGE_WORDS,
    VECTOR_TYPE_WORDS,
};
use crate::spirv::{Id, Op};

/// A bit of the selection control.
const DONT_FLATTEN: u32 = 0x2;
/// How many instructions the two arms may hold together.
const MAX_SPECULATED: usize = 4;

/// A select is this much shorter than a phi with two inputs.
const WORDS_SAVED_PER_PHI: usize = 1;

/// An `if` that can be flattened. Each arm is one block, or the edge to the merge block.
struct Diamond<'a> {
    construct: If,
    merge: Block,
    /// The blocks of the arms that have one, in the order of the body.
    arms: Vec<Block>,
    phis: &'a [Id],
}

pub fn convert_ifs(editor: &mut Editor<'_>, body: &[Id]) {
    let Some(nesting) = constructs(editor, body) else {
        return;
    };
    for header in nesting.blocks.all() {
        let Some(diamond) = find_diamond(editor, &nesting, body, header) else {
            continue;
        };
        if saves_words(editor, &diamond) {
            editor.remove(diamond.construct.selection);
            select_values(editor, &nesting.blocks, body, &diamond);
            chain_arms(editor, &nesting.blocks, body, &diamond);
        }
    }
}

fn find_diamond<'a>(
    editor: &Editor<'_>,
    nesting: &Nesting,
    body: &'a [Id],
    header: Block,
) -> Option<Diamond<'a>> {
    let blocks = &nesting.blocks;
    let construct = If::at(editor, blocks, body, header)?;
    if editor.get(construct.selection).selection_control() & DONT_FLATTEN != 0 {
        return None;
    }
    let merge = blocks.of_label(construct.merge_label);
    let phis = blocks.phis(editor, body, merge);
    if phis.is_empty() {
        return None;
    }

    let mut arms = Vec::new();
    let mut speculated = 0;
    for label in [construct.true_label, construct.false_label] {
        let arm = blocks.of_label(label);
        if arm == merge {
            continue;
        }
        let is_between = (header..merge).contains(&arm);
        if !is_between || construct.arm_target(editor, nesting, body, arm)? != construct.merge_label
        {
            return None;
        }

        let span = blocks.span(arm);
        let code = &body[span.start + 1..span.end - 1];
        speculated += code.len();
        if speculated > MAX_SPECULATED || !code.iter().all(|&id| can_speculate(editor, id)) {
            return None;
        }
        arms.push(arm);
    }
    arms.sort_unstable();

    if !phis.iter().all(|&phi| phi_to_select::is_fit(editor, phi)) {
        return None;
    }
    Some(Diamond {
        construct,
        merge,
        arms,
        phis,
    })
}

/// Whether an instruction may run on the path that used to skip it.
fn can_speculate(editor: &Editor<'_>, id: Id) -> bool {
    let inst = editor.get(id);
    // A decoration such as `NoSignedWrap` could make it undefined for the operands of that path.
    if !is_cheap(inst.op) || !editor.decorations().allow_replacing(id) {
        return false;
    }
    let is_cooperative = |used| {
        let ty = editor.type_of(used);
        editor.types().holds_cooperative_matrix(ty)
    };
    phi_to_select::is_selectable_type(editor, inst.result_type())
        && !inst.ids_from(0).any(is_cooperative)
}

fn is_cheap(op: Op) -> bool {
    (Op::VectorShuffle..=Op::CompositeInsert).contains(&op)
        || (Op::SNegate..=Op::FMul).contains(&op)
        || (Op::LogicalEqual..=Op::FUnordGreaterThanEqual).contains(&op)
        || (Op::BitwiseOr..=Op::Not).contains(&op)
        || op == Op::VectorTimesScalar
}

/// Whether the control flow that goes is longer than the vectors of conditions that come.
fn saves_words(editor: &Editor<'_>, diamond: &Diamond<'_>) -> bool {
    let mut lane_counts: Vec<u32> = diamond
        .phis
        .iter()
        .filter_map(|&phi| phi_to_select::condition_lanes(editor, phi))
        .collect();
    lane_counts.sort_unstable();
    lane_counts.dedup();
    let added: usize = lane_counts
        .into_iter()
        .map(|lanes| VECTOR_TYPE_WORDS + CONSTRUCT_WORDS + lanes as usize)
        .sum();

    let construct_words = SELECTION_MERGE_WORDS + BRANCH_CONDITIONAL_WORDS + LABEL_WORDS;
    let arm_words = (LABEL_WORDS + BRANCH_WORDS) * diamond.arms.len();
    added < construct_words + arm_words + WORDS_SAVED_PER_PHI * diamond.phis.len()
}

/// Rewrites the merge block's phis as selects.
fn select_values(editor: &mut Editor<'_>, blocks: &Blocks, body: &[Id], diamond: &Diamond<'_>) {
    let construct = &diamond.construct;
    let true_source = if construct.true_label == construct.merge_label {
        blocks.label(body, construct.header)
    } else {
        construct.true_label
    };

    // `values` would not find a negation inside a vector of conditions.
    let negated = negated_operand(editor, construct.condition);
    let is_negated = negated.is_some();
    let scalar = negated.unwrap_or(construct.condition);

    let mut splats = Map::default();
    for &phi in diamond.phis {
        let condition = match phi_to_select::condition_lanes(editor, phi) {
            Some(lanes) => *splats.entry(lanes).or_insert_with(|| {
                splat_condition(editor, blocks, construct, scalar, lanes as usize)
            }),
            None => scalar,
        };
        let is_true_source = |label| (label == true_source) != is_negated;
        phi_to_select::rewrite(editor, phi, condition, is_true_source);
    }
}

/// Makes a vector with the condition in every lane, at the end of the header.
fn splat_condition(
    editor: &mut Editor<'_>,
    blocks: &Blocks,
    construct: &If,
    condition: Id,
    lanes: usize,
) -> Id {
    let position = blocks.span(construct.header).end - 1;
    let origin = Origin::Serves(construct.branch);
    let ty = editor.vector_type(editor.type_of(condition), lanes);
    let constituents = vec![condition.word(); lanes];
    editor.insert(position, origin, Op::CompositeConstruct, ty, &constituents)
}

/// Has the arms run one after the other. Joining blocks then makes one of them all.
fn chain_arms(editor: &mut Editor<'_>, blocks: &Blocks, body: &[Id], diamond: &Diamond<'_>) {
    let mut previous = diamond.construct.header;
    for &next in diamond.arms.iter().chain([&diamond.merge]) {
        let terminator = blocks.terminator(body, previous);
        let target = blocks.label(body, next);
        editor.rewrite(terminator, Op::Branch, Id::NONE, &[target.word()]);
        previous = next;
    }
}

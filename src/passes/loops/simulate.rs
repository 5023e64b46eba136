//! Runs a loop on what is constant, to learn when it breaks and what unrolling it would take.

use super::shape::{Loop, Test};
use crate::analyses::Block;
use crate::analyses::effects::{Effect, effect};
use crate::editor::Editor;
use crate::hash::{Map, Set};
use crate::passes::values::arithmetic::evaluate;
use crate::spirv::sizes::{BRANCH_WORDS, CONSTANT_WORDS, LABEL_WORDS};
use crate::spirv::{Id, Op};

const MAX_ITERATIONS: usize = 64;

/// A label, and a branch to it.
const BLOCK_WORDS: usize = LABEL_WORDS + BRANCH_WORDS;

/// The iteration in which the test breaks, if the copies up to there would take no more words than
/// the loop.
pub fn last_iteration(
    editor: &Editor<'_>,
    found: &Loop<'_>,
    test: Test,
    code: &[Id],
) -> Option<usize> {
    // The last iteration is priced up to the test, so nothing that runs before it may follow it.
    if has_earlier_block_after(editor, found, test, code) {
        return None;
    }

    let mut budget: usize = code.iter().map(|&id| editor.decorated_word_count(id)).sum();
    let mut simulation = Simulation::new(editor, found);
    while simulation.iteration < MAX_ITERATIONS {
        for &id in code {
            if let Some(bits) = simulation.fold(id) {
                simulation.values.insert(id, bits);
            } else if id == test.branch {
                let condition = simulation.bits(editor.get(id).condition())?;
                let holds = condition == 1;
                if holds != test.stays_if_true {
                    return Some(simulation.iteration);
                }
            } else {
                budget = budget.checked_sub(simulation.copy(id))?;
            }
        }
        simulation.start_next_iteration();
    }
    None
}

/// Whether a block that comes before the test in preorder stands after it in the code.
fn has_earlier_block_after(editor: &Editor<'_>, found: &Loop<'_>, test: Test, code: &[Id]) -> bool {
    let blocks = &found.nesting.blocks;
    code.iter()
        .skip_while(|&&id| id != test.branch)
        .filter(|&&id| editor.op(id) == Op::Label)
        .any(|&label| {
            blocks.preorder_index(blocks.of_label(label)) <= blocks.preorder_index(test.block)
        })
}

struct Simulation<'a> {
    editor: &'a Editor<'a>,
    found: &'a Loop<'a>,
    iteration: usize,
    /// The bits of the loop's values that are constant in this iteration.
    values: Map<Id, u64>,
    previous_values: Map<Id, u64>,
    /// The type and the bits of each constant that has been paid for.
    constants: Set<(Id, u64)>,
    /// Whether the block at hand lies in none of the loop's inner constructs.
    is_at_top_level: bool,
}

impl<'a> Simulation<'a> {
    fn new(editor: &'a Editor<'a>, found: &'a Loop<'a>) -> Self {
        Self {
            editor,
            found,
            iteration: 0,
            values: Map::default(),
            previous_values: Map::default(),
            constants: Set::default(),
            is_at_top_level: true,
        }
    }

    fn start_next_iteration(&mut self) {
        self.iteration += 1;
        self.previous_values = std::mem::take(&mut self.values);
        self.is_at_top_level = true;
    }

    fn bits(&self, value: Id) -> Option<u64> {
        let bits = self.editor.bits(value);
        bits.or_else(|| self.values.get(&value).copied())
    }

    /// An instruction's result, if that is constant in this iteration.
    fn fold(&self, id: Id) -> Option<u64> {
        let editor = self.editor;
        if let Some(carried) = self.found.carried(editor, id) {
            if self.iteration == 0 {
                return editor.bits(carried.start);
            }
            let bits = editor.bits(carried.next);
            return bits.or_else(|| self.previous_values.get(&carried.next).copied());
        }

        let ty = editor.type_of(id);
        if !editor.decorations().allow_replacing(id) || !editor.types().is_computable(ty) {
            return None;
        }
        evaluate(editor, id, |value| self.bits(value))
    }

    /// Passes an instruction that does not fold. Returns the words that its copy would add.
    fn copy(&mut self, id: Id) -> usize {
        if self.editor.op(id) == Op::Label {
            return self.enter_block(self.found.nesting.blocks.of_label(id));
        }
        let constant_words = CONSTANT_WORDS * self.declare_constants(id);
        if self.vanishes(id) {
            return constant_words;
        }
        constant_words + self.editor.decorated_word_count(id)
    }

    /// Returns the words that the block's label and branch would keep once blocks are joined.
    fn enter_block(&mut self, block: Block) -> usize {
        let nesting = self.found.nesting;
        let header = self.found.header;
        self.is_at_top_level = nesting.is_directly_in(block, header);

        let sources = nesting.blocks.predecessors(block);
        let heads_inner_loop = block != header && sources.iter().any(|&source| source >= block);
        let is_joined = self.is_at_top_level && !nesting.is_merge(block) && !heads_inner_loop;
        if is_joined { 0 } else { BLOCK_WORDS }
    }

    /// Notes the constants that an instruction's operands fold to. Returns how many are new.
    fn declare_constants(&mut self, id: Id) -> usize {
        let inst = self.editor.get(id);
        // A constant index of a lane becomes a literal.
        if matches!(inst.op, Op::VectorExtractDynamic | Op::VectorInsertDynamic) {
            return 0;
        }
        let known_before = self.constants.len();
        for used in inst.ids_from(0) {
            if let Some(&bits) = self.values.get(&used) {
                self.constants.insert((self.editor.type_of(used), bits));
            }
        }
        self.constants.len() - known_before
    }

    /// Whether unrolling, or the clean-up after it, leaves no copy of an instruction.
    fn vanishes(&self, id: Id) -> bool {
        id == self.found.merge_instruction
            || self.editor.op(id) == Op::Branch
            || self.found.carried(self.editor, id).is_some()
            || self.repeats_first_iteration(id)
    }

    /// Whether an instruction is loop-invariant, and its first copy dominates this one.
    fn repeats_first_iteration(&self, id: Id) -> bool {
        let inst = self.editor.get(id);
        self.iteration > 0
            && self.is_at_top_level
            && effect(self.editor, inst) == Effect::Pure
            && !inst.ids_from(0).any(|used| self.found.defines(used))
    }
}

//! Unrolls a loop in full, where that makes it smaller.

use super::shape::{Carried, Loop, Test};
use super::simulate::last_iteration;
use crate::analyses::Traits;
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::{Id, Op};

/// A bit of the loop control.
const DONT_UNROLL: u32 = 0x2;

/// Returns whether it has unrolled the loop.
pub fn unroll(editor: &mut Editor<'_>, found: &Loop<'_>) -> bool {
    if !found.has_one_exit || found.has_continues {
        return false;
    }
    let &[test] = &found.tests[..] else {
        return false;
    };
    // Most loops have a bound that is not constant, and this spares them the simulation.
    if !may_fold(editor, found, test) {
        return false;
    }

    let code = found.code();
    let Some(last) = last_iteration(editor, found, test, &code) else {
        return false;
    };
    let loop_control = editor.get(found.merge_instruction).loop_control();
    let is_forbidden = last > 0 && loop_control & DONT_UNROLL != 0;
    if is_forbidden || !code.iter().all(|&id| can_copy(editor, found, id)) {
        return false;
    }

    let last_copies = Unroller::new(editor, found, test, &code).emit_iterations(editor, last);
    replace_loop(editor, found, &code, &last_copies);
    true
}

/// Whether the test's condition may turn out constant in each iteration.
fn may_fold(editor: &Editor<'_>, found: &Loop<'_>, test: Test) -> bool {
    let condition = editor.get(editor.get(test.branch).condition());
    let may_be_known = |value| found.defines(value) || editor.is_fixed_constant(value);
    condition.op == Op::Phi || condition.ids_from(0).all(may_be_known)
}

fn can_copy(editor: &Editor<'_>, found: &Loop<'_>, id: Id) -> bool {
    let decorations = editor.decorations();
    if decorations.traits(id).any(Traits::GROUPED) {
        return false;
    }
    if found.carried(editor, id).is_none() {
        return true;
    }
    // A phi of the header gets no copies: its inputs stand in for it.
    decorations.allow_replacing(id) && editor.types().is_plain(editor.type_of(id))
}

struct Unroller {
    test: Test,
    header: Id,
    merge: Id,
    /// The header's phis, with their inputs.
    phis: Vec<(Id, Carried)>,
    /// The loop's code without its merge instruction.
    region: Vec<Id>,
    /// Where the copies go.
    position: usize,
    origin: Origin,
}

impl Unroller {
    fn new(editor: &Editor<'_>, found: &Loop<'_>, test: Test, code: &[Id]) -> Self {
        let phis = code
            .iter()
            .filter_map(|&id| Some((id, found.carried(editor, id)?)))
            .collect();
        let mut region = code.to_vec();
        region.retain(|&id| id != found.merge_instruction);
        Self {
            test,
            header: code[0],
            merge: found.merge_label(),
            phis,
            region,
            position: found.start_position(),
            origin: Origin::Serves(found.merge_instruction),
        }
    }

    /// Emits iterations 0 to `last`, and returns the copies that the last one has made. The
    /// header's label stays, and leads to the first. The last is whole, with its tail out of reach.
    fn emit_iterations(&self, editor: &mut Editor<'_>, last: usize) -> Map<Id, Id> {
        let mut label = editor.create(self.origin, Op::Label, Id::NONE, &[]);
        self.emit(editor, Op::Branch, &[label.word()]);

        let mut copies = Map::default();
        for iteration in 0..=last {
            let next_label = editor.create(self.origin, Op::Label, Id::NONE, &[]);
            copies = self.phi_values(iteration, &copies);
            copies.insert(self.header, label);

            editor.place(self.position, label);
            for copy in editor.copy_region(&self.region, &mut copies) {
                editor.place(self.position, copy);
                // The back edge leads on to the next iteration.
                if editor.op(copy).ends_block() {
                    editor.map_uses(copy, |used| if used == label { next_label } else { used });
                }
            }

            let branch = copies[&self.test.branch];
            let target = if iteration == last {
                self.merge
            } else if self.test.stays_if_true {
                editor.get(branch).true_label()
            } else {
                editor.get(branch).false_label()
            };
            editor.rewrite(branch, Op::Branch, Id::NONE, &[target.word()]);
            label = next_label;
        }

        editor.place(self.position, label);
        self.emit(editor, Op::Unreachable, &[]);
        copies
    }

    /// What stands in for each of the header's phis, given the previous iteration's copies.
    fn phi_values(&self, iteration: usize, previous: &Map<Id, Id>) -> Map<Id, Id> {
        let mut values = Map::default();
        for &(phi, Carried { start, next }) in &self.phis {
            let value = if iteration == 0 {
                start
            } else {
                previous.get(&next).copied().unwrap_or(next)
            };
            values.insert(phi, value);
        }
        values
    }

    fn emit(&self, editor: &mut Editor<'_>, op: Op, operands: &[u32]) {
        editor.insert(self.position, self.origin, op, Id::NONE, operands);
    }
}

/// Removes the loop's own code. What follows it gets the last iteration's values.
fn replace_loop(editor: &mut Editor<'_>, found: &Loop<'_>, code: &[Id], copies: &Map<Id, Id>) {
    // The header's label stays, so the merge block's phis have to be told of its last copy.
    let header = code[0];
    let last_header = copies[&header];
    for &phi in found.merge_phis(editor) {
        editor.map_uses(phi, |used| if used == header { last_header } else { used });
    }

    for &id in &code[1..] {
        match copies.get(&id) {
            Some(&copy) if editor.has_result(id) => editor.replace(id, copy),
            _ => editor.remove(id),
        }
    }
}

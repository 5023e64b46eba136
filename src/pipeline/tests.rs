use super::step::Work::{EachFunction, Function};
use super::step::{Step, step};
use crate::Options;
use crate::editor::{Changes, Editor};
use crate::spirv::testing::{FREE, INT, ONE, with_code};
use crate::spirv::{Id, Op};
use crate::trace::Trace;

/// Runs a table on a function that has three additions, and returns its opcodes.
fn run(steps: &'static [Step]) -> Vec<Op> {
    let mut module = with_code(
        &[],
        &[
            (Op::Label, &[FREE]),
            (Op::IAdd, &[INT, FREE + 1, ONE, ONE]),
            (Op::IAdd, &[INT, FREE + 2, ONE, ONE]),
            (Op::IAdd, &[INT, FREE + 3, ONE, ONE]),
            (Op::Return, &[]),
        ],
    );
    let options = Options::default();
    let mut editor = Editor::new(&mut module, &options).assuming_valid(true);
    let table = [step("commit", EachFunction(steps), Changes::ANY)];
    super::run(&table, &mut editor, &mut Trace::default()).unwrap();

    let code = &module.sections.functions[0].body;
    let is_arithmetic = |op: &Op| matches!(*op, Op::IAdd | Op::IMul | Op::ISub);
    let opcodes = code.iter().map(|&id| module.op(id));
    opcodes.filter(is_arithmetic).collect()
}

fn turn_first(editor: &mut Editor<'_>, body: &[Id], from: Op, to: Op) {
    if let Some(&id) = body.iter().find(|&&id| editor.op(id) == from) {
        let operands = editor.get(id).operands().to_vec();
        editor.rewrite(id, to, editor.type_of(id), &operands);
    }
}

fn add_to_multiply(editor: &mut Editor<'_>, body: &[Id]) {
    turn_first(editor, body, Op::IAdd, Op::IMul);
}

fn add_to_subtract(editor: &mut Editor<'_>, body: &[Id]) {
    turn_first(editor, body, Op::IAdd, Op::ISub);
}

fn multiply_to_add(editor: &mut Editor<'_>, body: &[Id]) {
    turn_first(editor, body, Op::IMul, Op::IAdd);
}

#[test]
fn the_first_step_that_is_awake_runs_until_none_is() {
    const STEPS: &[Step] = &[
        step("once", Function(add_to_subtract), Changes::NONE),
        step("first", Function(add_to_multiply), Changes::VALUES),
        step("second", Function(add_to_subtract), Changes::VALUES),
    ];
    assert_eq!(run(STEPS), [Op::ISub, Op::IMul, Op::IMul]);
}

#[test]
fn a_step_waits_for_the_opcode_that_it_needs() {
    const STEPS: &[Step] = &[
        step("waits", Function(add_to_subtract), Changes::NONE).needs(&[Op::IMul]),
        step("never", Function(add_to_subtract), Changes::ANY).needs(&[Op::LoopMerge]),
        step("makes", Function(add_to_multiply), Changes::NONE),
    ];
    assert_eq!(run(STEPS), [Op::IMul, Op::ISub, Op::IAdd]);
}

#[cfg(debug_assertions)]
#[test]
#[should_panic(expected = "forgetful has missed a wake-up")]
fn a_missing_wake_up_is_caught() {
    const STEPS: &[Step] = &[step(
        "forgetful",
        Function(add_to_multiply),
        Changes::MEMORY,
    )];
    run(STEPS);
}

#[test]
#[ignore = "slow"]
fn steps_that_undo_each_other_end_with_the_budget() {
    const STEPS: &[Step] = &[
        step("does", Function(add_to_multiply), Changes::VALUES),
        step("undoes", Function(multiply_to_add), Changes::VALUES),
    ];
    assert_eq!(run(STEPS).len(), 3);
}

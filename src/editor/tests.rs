use std::rc::Rc;

use super::{Editor, Origin};
use crate::Options;
use crate::analyses::{Block, Traits};
use crate::spirv::testing::{FREE, INT, ONE, with_code};
use crate::spirv::{Decoration, Id, Op};

/// The position in the body of `a = 1 + 1`, which has fast-math flags.
const A: usize = 2;
/// The position of `b = a * a`.
const B: usize = 3;
const RETURN: usize = 4;

/// Runs a test on a module with one function. The test also gets that function's original body.
fn edit(test: impl FnOnce(&mut Editor<'_>, &[Id])) {
    let label = FREE;
    let a = FREE + 1;
    let b = FREE + 2;
    let mut module = with_code(
        &[(Op::Decorate, &[a, Decoration::FPFastMathMode.0, 0])],
        &[
            (Op::Label, &[label]),
            (Op::IAdd, &[INT, a, ONE, ONE]),
            (Op::IMul, &[INT, b, a, a]),
            (Op::Return, &[]),
        ],
    );
    let body = module.sections.functions[0].body.clone();

    let options = Options::default();
    let mut editor = Editor::new(&mut module, &options).assuming_valid(true);
    test(&mut editor, &body);
}

/// Runs a step on the function. Returns whether it changed anything.
fn on_function(editor: &mut Editor<'_>, step: impl FnMut(&mut Editor<'_>, &[Id])) -> bool {
    editor.edit_module(|editor| editor.edit_functions(step))
}

/// The opcodes that follow the function's label.
fn code(editor: &Editor<'_>) -> Vec<Op> {
    editor
        .sections
        .code()
        .skip(A)
        .map(|id| editor.op(id))
        .collect()
}

/// How many functions the editor takes to have changed since the last call.
fn count_visits(editor: &mut Editor<'_>) -> usize {
    let mut count = 0;
    editor.edit_changed_functions(|_, _| count += 1);
    count
}

#[test]
fn a_step_that_only_looks_changes_nothing_and_keeps_the_analyses() {
    edit(|editor, _| {
        let mut seen = Vec::new();
        for _ in 0..2 {
            let changed = on_function(editor, |editor, body| seen.push(editor.blocks(body)));
            assert!(!changed);
        }
        assert!(Rc::ptr_eq(&seen[0], &seen[1]));
    });
}

#[test]
fn a_replacement_reaches_the_users_when_the_step_ends_and_takes_the_decorations_along() {
    edit(|editor, old| {
        let one = editor.get(old[A]).left();
        assert!(editor.decorations().any_id_has(Traits::FAST_MATH));

        let changed = on_function(editor, |editor, body| {
            editor.replace(body[A], one);
            assert_eq!(editor.get(body[B]).left(), body[A]);
            assert_eq!(editor.replacement(body[A]), one);
        });

        assert!(changed);
        assert_eq!(code(editor), [Op::IMul, Op::Return, Op::FunctionEnd]);
        assert_eq!(editor.get(old[B]).left(), one);
        assert!(editor.sections.annotations.is_empty());
        assert!(!editor.decorations().any_id_has(Traits::FAST_MATH));
    });
}

#[test]
fn new_instructions_keep_their_order_and_inherit_only_from_what_they_compute() {
    edit(|editor, old| {
        let a = old[A];
        let ty = editor.type_of(a);
        let mut computing = Id::NONE;
        let mut serving = Id::NONE;
        on_function(editor, |editor, body| {
            let before = editor.blocks(body);
            computing = editor.insert(RETURN, Origin::Computes(a), Op::Not, ty, &[a.word()]);
            serving = editor.insert(RETURN, Origin::Serves(a), Op::SNegate, ty, &[a.word()]);
            editor.add_local(Origin::Serves(a), ty);
            assert!(Rc::ptr_eq(&before, &editor.blocks(body)));
        });

        assert_eq!(
            code(editor)[..5],
            [Op::Variable, Op::IAdd, Op::IMul, Op::Not, Op::SNegate]
        );
        assert_eq!(editor.decorations().of(computing).count(), 1);
        assert_eq!(editor.decorations().of(serving).count(), 0);
        on_function(editor, |editor, body| {
            assert_eq!(editor.blocks(body).span(Block::ENTRY).len(), 7);
        });
    });
}

#[test]
fn the_analyses_know_a_declaration_at_once_and_forget_a_removed_one() {
    edit(|editor, old| {
        let int = editor.type_of(old[A]);
        let one = editor.get(old[A]).left();
        assert!(editor.types().is_plain(int));
        assert!(editor.is_global(one));

        let vector = editor.vector_type(int, 2);
        let undefined = editor.undef(int);
        assert!(editor.types().is_plain(vector));
        assert!(editor.is_global(undefined));
        assert_eq!(editor.scalar(int, 1), one);
        assert_eq!(editor.vector_type(int, 2), vector);

        editor.edit_module(|editor| editor.remove(vector));
        assert_ne!(editor.vector_type(int, 2), vector);
    });
}

#[test]
fn only_changed_functions_are_visited_again() {
    edit(|editor, old| {
        assert_eq!(count_visits(editor), 1);
        assert_eq!(count_visits(editor), 0);

        let one = editor.get(old[A]).left();
        let two = editor.scalar(editor.type_of(one), 2);
        editor.edit_module(|editor| editor.replace(one, two));
        assert_eq!(count_visits(editor), 1);
        assert_eq!(count_visits(editor), 0);
        assert!(editor.function_refs().of(old[0]).contains(&two));
    });
}

#[cfg(debug_assertions)]
#[test]
#[should_panic(expected = "OpIMul uses a value whose definition does not dominate it")]
fn removing_a_value_that_is_used_is_caught() {
    edit(|editor, _| {
        on_function(editor, |editor, body| editor.remove(body[A]));
    });
}

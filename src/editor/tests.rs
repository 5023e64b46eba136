use std::rc::Rc;

use super::{Changes, Editor, Origin};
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

/// Runs a step on the function, and returns what it has changed there.
fn on_function(editor: &mut Editor<'_>, step: impl FnMut(&mut Editor<'_>, &[Id])) -> Changes {
    editor.edit_module(|editor| editor.edit_functions(step));
    editor.take_changes(Some(0))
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

#[test]
fn a_step_that_only_looks_changes_nothing_and_keeps_the_analyses() {
    edit(|editor, _| {
        let mut seen = Vec::new();
        for _ in 0..2 {
            let changes = on_function(editor, |editor, body| seen.push(editor.blocks(body)));
            assert_eq!(changes, Changes::NONE);
        }
        assert!(Rc::ptr_eq(&seen[0], &seen[1]));
    });
}

#[test]
fn a_replacement_reaches_the_users_when_the_step_ends_and_takes_the_decorations_along() {
    edit(|editor, old| {
        let one = editor.get(old[A]).left();
        assert!(editor.decorations().any_id_has(Traits::FAST_MATH));

        let changes = on_function(editor, |editor, body| {
            editor.replace(body[A], one);
            assert_eq!(editor.get(body[B]).left(), body[A]);
            assert_eq!(editor.replacement(body[A]), one);
        });

        assert!(changes.overlaps(Changes::VALUES));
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
fn an_edit_is_recorded_by_its_kind_and_taken_once() {
    edit(|editor, old| {
        let ty = editor.type_of(old[A]);
        let changes = on_function(editor, |editor, body| editor.remove(body[B]));
        assert_eq!(changes, Changes::VALUES);
        let changes = on_function(editor, |editor, body| {
            editor.add_local(Origin::Serves(body[A]), ty);
        });
        assert_eq!(changes, Changes::MEMORY);
        let changes = on_function(editor, |editor, _| {
            editor.rewrite(old[RETURN], Op::Unreachable, Id::NONE, &[]);
        });
        assert_eq!(changes, Changes::CONTROL_FLOW);

        let all = Changes::VALUES
            .and(Changes::MEMORY)
            .and(Changes::CONTROL_FLOW);
        assert_eq!(editor.take_changes(None), all.and(Changes::DECLARATIONS));
        assert_eq!(editor.take_changes(None), Changes::NONE);
    });
}

#[test]
fn replacing_a_constant_changes_the_functions_that_use_it() {
    edit(|editor, old| {
        let one = editor.get(old[A]).left();
        let two = editor.scalar(editor.type_of(one), 2);
        assert_eq!(editor.take_changes(Some(0)), Changes::NONE);

        editor.edit_module(|editor| editor.replace(one, two));
        assert_eq!(editor.take_changes(Some(0)), Changes::CODE);
        assert!(editor.function_refs().of(old[0]).contains(&two));
    });
}

#[test]
fn every_edit_keeps_the_use_counts_up_and_touches_only_what_it_concerns() {
    edit(|editor, old| {
        let a = old[A];
        let b = old[B];
        let ty = editor.type_of(a);
        on_function(editor, |editor, body| {
            editor.count_uses(body);
            assert_eq!(editor.uses().of(a), 2);
            let since = editor.tick();
            assert!(!editor.uses().is_touched(editor, a, since));

            let not = editor.insert(RETURN, Origin::Serves(b), Op::Not, ty, &[b.word()]);
            assert_eq!(editor.uses().of(b), 1);
            assert!(editor.uses().is_touched(editor, not, since));
            assert!(!editor.uses().is_touched(editor, a, since));

            editor.replace(b, a);
            assert_eq!(editor.uses().of(a), 1);
            assert!(editor.uses().is_touched(editor, a, since));
            editor.remove(not);
            assert_eq!(editor.uses().of(a), 0);
        });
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

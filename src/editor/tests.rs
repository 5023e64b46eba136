use std::rc::Rc;

use super::{Editor, Origin};
use crate::Options;
use crate::analyses::Traits;
use crate::spirv::testing::{FREE, INT, ONE, with_code};
use crate::spirv::{Decoration, Id, Op};

/// The positions in the body of `a = 1 + 1`, which has fast-math flags, of `b = a * a`, and of the return.
const A: usize = 2;
const B: usize = 3;
const RETURN: usize = 4;

fn edit(test: impl FnOnce(&mut Editor<'_>, &[Id])) {
    let (label, a, b) = (FREE, FREE + 1, FREE + 2);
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
    test(
        &mut Editor::new(&mut module, &Options::default()).assuming_valid(true),
        &body,
    );
}

fn on_function(editor: &mut Editor<'_>, step: impl FnMut(&mut Editor<'_>, &[Id])) -> bool {
    editor.edit_module(|editor| editor.edit_functions(step))
}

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
            assert!(!on_function(editor, |editor, body| seen.push(editor.blocks(body))));
        }
        assert!(Rc::ptr_eq(&seen[0], &seen[1]));
    });
}

#[test]
fn a_replacement_reaches_the_users_when_the_step_ends_and_takes_the_decorations_along() {
    edit(|editor, old| {
        let one = editor.get(old[A]).left();
        assert!(editor.decorations().anywhere(Traits::FAST_MATH));
        assert!(on_function(editor, |editor, body| {
            editor.replace(body[A], one);
            assert_eq!(
                (editor.get(body[B]).left(), editor.replacement(body[A])),
                (body[A], one)
            );
        }));
        assert_eq!(
            (code(editor), editor.get(old[B]).left()),
            (vec![Op::IMul, Op::Return, Op::FunctionEnd], one)
        );
        assert!(
            editor.sections.annotations.is_empty()
                && !editor.decorations().anywhere(Traits::FAST_MATH)
        );
    });
}

#[test]
fn new_instructions_keep_their_order_and_inherit_only_from_what_they_compute() {
    edit(|editor, old| {
        let (ty, mut new) = (editor.type_of(old[A]), Vec::new());
        on_function(editor, |editor, body| {
            let before = editor.blocks(body);
            new.push(editor.insert(
                RETURN,
                Origin::Computes(body[A]),
                Op::Not,
                ty,
                &[body[A].word()],
            ));
            new.push(editor.insert(
                RETURN,
                Origin::Serves(body[A]),
                Op::SNegate,
                ty,
                &[body[A].word()],
            ));
            editor.add_local(Origin::Serves(body[A]), ty);
            assert!(Rc::ptr_eq(&before, &editor.blocks(body)));
        });
        assert_eq!(
            code(editor)[..5],
            [Op::Variable, Op::IAdd, Op::IMul, Op::Not, Op::SNegate]
        );
        assert_eq!(
            new.iter()
                .map(|&id| editor.decorations().of(id).count())
                .collect::<Vec<_>>(),
            [1, 0]
        );
        on_function(editor, |editor, body| {
            assert_eq!(editor.blocks(body).span(Default::default()).len(), 7)
        });
    });
}

#[test]
fn the_analyses_know_a_declaration_at_once_and_forget_a_removed_one() {
    edit(|editor, old| {
        let (int, one) = (editor.type_of(old[A]), editor.get(old[A]).left());
        assert!(editor.types().is_plain(int) && editor.is_global(one));
        let (vector, undefined) = (editor.vector_type(int, 2), editor.undef(int));
        assert!(editor.types().is_plain(vector) && editor.is_global(undefined));
        assert_eq!(
            (editor.scalar(int, 1), editor.vector_type(int, 2)),
            (one, vector)
        );
        editor.edit_module(|editor| editor.remove(vector));
        assert_ne!(editor.vector_type(int, 2), vector);
    });
}

#[test]
fn only_changed_functions_are_visited_again() {
    edit(|editor, old| {
        let visits = |editor: &mut Editor<'_>| {
            let mut count = 0;
            editor.edit_changed_functions(|_, _| count += 1);
            count
        };
        assert_eq!([visits(editor), visits(editor)], [1, 0]);
        let (two, one) = (
            editor.scalar(editor.type_of(old[A]), 2),
            editor.get(old[A]).left(),
        );
        editor.edit_module(|editor| editor.replace(one, two));
        assert_eq!([visits(editor), visits(editor)], [1, 0]);
        assert!(editor.function_refs().of(old[0]).contains(&two));
    });
}

#[cfg(debug_assertions)]
#[test]
#[should_panic(expected = "OpIMul uses a value whose definition does not dominate it")]
fn removing_a_value_that_is_used_is_caught() {
    edit(|editor, _| _ = on_function(editor, |editor, body| editor.remove(body[A])));
}

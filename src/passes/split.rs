//! Splits a local struct or array into a variable for each member, if it is only ever accessed by
//! constant member.
//!
//! This is for the aggregates that `memory` has had to leave, typically since one member is indexed
//! dynamically or is passed to a function. The other members can then become values. It is done
//! only where it takes no more words.

use crate::analyses::Traits;
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::sizes::{INDEX_WORDS, POINTER_TYPE_WORDS, VARIABLE_WORDS};
use crate::spirv::{Id, Op};

/// An access chain into a local.
struct Chain {
    id: Id,
    /// The member that its first index picks.
    member: u32,
}

pub fn split_variables(editor: &mut Editor<'_>, body: &[Id]) {
    for (local, mut chains) in splittable_locals(editor, body) {
        chains.sort_by_key(|chain| chain.member);
        if pays(editor, &chains) {
            split(editor, local, &chains);
        }
    }
}

/// The candidates whose every use picks a constant member, in order of first use, with those uses.
fn splittable_locals(editor: &Editor<'_>, body: &[Id]) -> Vec<(Id, Vec<Chain>)> {
    let mut chains_of: Map<Id, Vec<Chain>> = body[..editor.opening_length(body)]
        .iter()
        .filter(|&&id| is_candidate(editor, id))
        .map(|&local| (local, Vec::new()))
        .collect();
    let mut by_first_use = Vec::new();
    for &id in body {
        if chains_of.is_empty() {
            break;
        }
        if editor.op(id).takes_no_pointer() {
            continue;
        }
        for used in editor.get(id).ids_from(0) {
            let Some(chains) = chains_of.get_mut(&used) else {
                continue;
            };
            let Some(member) = picked_member(editor, id, used) else {
                chains_of.remove(&used);
                continue;
            };
            if chains.is_empty() {
                by_first_use.push(used);
            }
            chains.push(Chain { id, member });
        }
    }

    by_first_use
        .into_iter()
        .filter_map(|local| chains_of.remove_entry(&local))
        .collect()
}

fn is_candidate(editor: &Editor<'_>, id: Id) -> bool {
    if editor.op(id) != Op::Variable || editor.is_kernel() {
        return false;
    }
    let ty = editor.pointee_of(id);
    is_splittable_type(editor, ty)
        && editor.get(id).initializer().is_none()
        && editor.decorations().allow_replacing(id)
}

/// A variable would not inherit the decorations of the member that it is made from.
fn is_splittable_type(editor: &Editor<'_>, ty: Id) -> bool {
    let types = editor.types();
    matches!(editor.op(ty), Op::TypeStruct | Op::TypeArray)
        && types.is_computable(ty)
        && !types.traits(ty).any(Traits::VOLATILE | Traits::RELAXED)
}

/// The member of `local` that `user` picks, if it is a plain access chain with a constant first
/// index.
fn picked_member(editor: &Editor<'_>, user: Id, local: Id) -> Option<u32> {
    let inst = editor.get(user);
    if !inst.op.is_access_chain() || !editor.decorations().allow_replacing(user) {
        return None;
    }
    let index = inst.chain_indices().next()?;
    editor.constant_index(editor.pointee_of(local), index)
}

/// Groups chains that are sorted by member.
fn by_member(chains: &[Chain]) -> impl Iterator<Item = &[Chain]> {
    chains.chunk_by(|left, right| left.member == right.member)
}

fn is_whole_member(editor: &Editor<'_>, chain: &Chain) -> bool {
    editor.get(chain.id).chain_indices().count() == 1
}

fn pays(editor: &Editor<'_>, chains: &[Chain]) -> bool {
    let mut saved = VARIABLE_WORDS;
    for chain in chains {
        if is_whole_member(editor, chain) {
            saved += editor.word_count(chain.id);
        } else {
            saved += INDEX_WORDS;
        }
    }

    let mut added = 0;
    for group in by_member(chains) {
        added += VARIABLE_WORDS;
        // A chain to the whole member shows that the new variable's type is declared already.
        if !group.iter().any(|chain| is_whole_member(editor, chain)) {
            added += POINTER_TYPE_WORDS;
        }
    }
    added <= saved
}

fn split(editor: &mut Editor<'_>, local: Id, chains: &[Chain]) {
    for group in by_member(chains) {
        let member_type = editor.member_type(editor.pointee_of(local), group[0].member);
        let variable = editor.add_local(Origin::Computes(local), member_type);
        for chain in group {
            rebase(editor, chain, variable);
        }
    }
    editor.remove(local);
}

/// Has a chain start from the variable that was made for its member.
fn rebase(editor: &mut Editor<'_>, chain: &Chain, variable: Id) {
    let inst = editor.get(chain.id);
    if is_whole_member(editor, chain) && inst.result_type() == editor.type_of(variable) {
        editor.replace(chain.id, variable);
        return;
    }
    let mut operands = vec![variable.word()];
    operands.extend(inst.chain_indices().skip(1).map(Id::word));
    editor.rewrite(chain.id, inst.op, inst.result_type(), &operands);
}

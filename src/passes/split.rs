//! Splits a local struct or array into a variable for each member, if it is only ever accessed by constant member.
//!
//! This is for the aggregates that `memory` has had to leave, typically since one member is indexed dynamically or is
//! passed to a function. The other members can then become values. It is done only where it takes no more words.

use crate::analyses::Traits;
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::{Id, Op};

const VARIABLE_WORDS: usize = 4;
const POINTER_TYPE_WORDS: usize = 4;

/// Each access chain into a variable, with the member that it picks.
type Chains = Vec<(u32, Id)>;

pub fn split_variables(editor: &mut Editor<'_>, body: &[Id]) {
    let locals = body[..editor.opening_length(body)]
        .iter()
        .copied()
        .filter(|&id| is_candidate(editor, id));
    let mut chains: Map<Id, Chains> = locals.map(|local| (local, Vec::new())).collect();
    let mut by_first_use = Vec::new();
    for &id in body {
        if chains.is_empty() {
            return;
        } else if editor.op(id).takes_no_pointer() {
            continue;
        }
        let inst = editor.get(id);
        for used in inst.ids_from(0) {
            let Some(own) = chains.get_mut(&used) else {
                continue;
            };
            let index = inst
                .chain_indices()
                .next()
                .filter(|_| inst.op.is_access_chain() && editor.decorations().allow_replacing(id));
            match index.and_then(|index| editor.constant_index(editor.pointee_of(used), index)) {
                Some(member) => {
                    by_first_use.extend(own.is_empty().then_some(used));
                    own.push((member, id));
                }
                None => _ = chains.remove(&used),
            }
        }
    }
    for local in by_first_use {
        let Some(mut own) = chains.remove(&local) else {
            continue;
        };
        own.sort_by_key(|&(member, _)| member);
        if pays(editor, &own) {
            split(editor, local, &own);
        }
    }
}

fn is_candidate(editor: &Editor<'_>, id: Id) -> bool {
    let ty = if editor.op(id) == Op::Variable {
        editor.pointee_of(id)
    } else {
        return false;
    };
    matches!(editor.op(ty), Op::TypeStruct | Op::TypeArray)
        && !editor.is_kernel()
        && !editor.get(id).initializer().is_some()
        && editor.decorations().allow_replacing(id)
        && editor.types().is_computable(ty)
        && !editor
            .types()
            .traits(ty)
            .any(Traits::VOLATILE | Traits::RELAXED)
}

fn is_whole_member(editor: &Editor<'_>, chain: Id) -> bool {
    editor.get(chain).chain_indices().count() == 1
}

fn pays(editor: &Editor<'_>, chains: &Chains) -> bool {
    let saved = |&(_, chain): &(u32, Id)| {
        if is_whole_member(editor, chain) {
            editor.word_count(chain)
        } else {
            1
        }
    };
    let has_pointer_type = |member: &[(u32, Id)]| {
        member
            .iter()
            .any(|&(_, chain)| is_whole_member(editor, chain))
    };
    let members = chains.chunk_by(|left, right| left.0 == right.0);
    let cost: usize = members
        .map(|member| {
            VARIABLE_WORDS
                + if has_pointer_type(member) {
                    0
                } else {
                    POINTER_TYPE_WORDS
                }
        })
        .sum();
    cost <= VARIABLE_WORDS + chains.iter().map(saved).sum::<usize>()
}

fn split(editor: &mut Editor<'_>, local: Id, chains: &Chains) {
    for member in chains.chunk_by(|left, right| left.0 == right.0) {
        let variable = editor.add_local(
            Origin::Computes(local),
            editor.member_type(editor.pointee_of(local), member[0].0),
        );
        for &(_, chain) in member {
            let inst = editor.get(chain);
            if is_whole_member(editor, chain) && inst.result_type() == editor.type_of(variable) {
                editor.replace(chain, variable);
            } else {
                let operands: Vec<u32> = [variable]
                    .into_iter()
                    .chain(inst.chain_indices().skip(1))
                    .map(Id::word)
                    .collect();
                editor.rewrite(chain, inst.op, inst.result_type(), &operands);
            }
        }
    }
    editor.remove(local);
}

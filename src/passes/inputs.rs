//! Loads an input vector once and extracts its components, where a function loads them one by one.
//!
//! Nothing changes such an input while the shader runs, so the load can stand at the start of the
//! function. An access chain with its load is never smaller than an extract, and it needs a pointer
//! type and a constant besides.

use crate::analyses::{Memory, Traits};
use crate::editor::{Editor, Origin};
use crate::hash::Map;
use crate::spirv::{Id, Op, StorageClass};

/// The component of an input vector that an access chain points at.
#[derive(Clone, Copy)]
struct Component {
    variable: Id,
    index: u32,
}

pub fn load_inputs_whole(editor: &mut Editor<'_>, body: &[Id]) {
    let chains = find_chains(editor, body);
    if chains.is_empty() {
        return;
    }

    let start = editor.first_code_position(body);
    let mut vectors = Map::default();
    for &id in body {
        if chains.contains_key(&id) {
            editor.remove(id);
            continue;
        }
        if editor.op(id) != Op::Load {
            continue;
        }
        let Some(&Component { variable, index }) = chains.get(&editor.get(id).pointer()) else {
            continue;
        };

        let vector = *vectors.entry(variable).or_insert_with(|| {
            let ty = editor.pointee_of(variable);
            editor.insert(start, Origin::Serves(id), Op::Load, ty, &[variable.word()])
        });
        let ty = editor.type_of(id);
        editor.rewrite(id, Op::CompositeExtract, ty, &[vector.word(), index]);
    }
}

/// The access chains that point at a component of an input, and that only plain loads use.
fn find_chains(editor: &Editor<'_>, body: &[Id]) -> Map<Id, Component> {
    let mut chains = Map::default();
    for &id in body {
        if let Some(component) = input_component(editor, id) {
            chains.insert(id, component);
        }
    }
    if chains.is_empty() {
        return chains;
    }

    // A chain with another use, such as an interpolation, has to stay, so nothing would be gained.
    for &id in body {
        let user = editor.get(id);
        let is_plain_load = user.op == Op::Load && !user.is_special_access();
        if !is_plain_load {
            for used in user.ids_from(0) {
                chains.remove(&used);
            }
        }
    }
    chains
}

fn input_component(editor: &Editor<'_>, id: Id) -> Option<Component> {
    if !editor.op(id).is_access_chain() {
        return None;
    }
    let chain = editor.get(id);
    let variable = chain.pointer();
    if chain.chain_indices().count() != 1 || !is_read_only_input_vector(editor, variable) {
        return None;
    }
    if editor.decorations().traits(id).any(Traits::OTHER) {
        return None;
    }

    let index = chain.chain_indices().next()?;
    let index = editor.constant_index(editor.pointee_of(variable), index)?;
    Some(Component { variable, index })
}

fn is_read_only_input_vector(editor: &Editor<'_>, variable: Id) -> bool {
    let inst = editor.get(variable);
    if inst.op != Op::Variable || inst.storage_class() != StorageClass::Input {
        return false;
    }
    let ty = editor.pointee_of(variable);
    editor.op(ty) == Op::TypeVector
        && editor.memory(variable) == Memory::ReadOnly
        && editor.types().is_computable(ty)
}

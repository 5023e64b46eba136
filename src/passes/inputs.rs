//! Loads an input vector once and extracts its components, where a function loads them one by one.
//!
//! Nothing changes such an input while the shader runs, so the load can stand at the start of the function. An access
//! chain with its load is never smaller than an extract, and it needs a pointer type and a constant besides.

use crate::analyses::{Memory, Traits};
use crate::editor::{Editor, Origin};
use crate::hash::{Map, Set};
use crate::spirv::{Id, Op, StorageClass};

pub fn load_inputs_whole(editor: &mut Editor<'_>, body: &[Id]) {
    let mut components: Map<Id, (Id, u32)> = body
        .iter()
        .filter_map(|&id| Some((id, input_component(editor, id)?)))
        .collect();
    if components.is_empty() {
        return;
    }
    // A chain that is passed on, as to an interpolation, has to stay, and then nothing would be gained.
    let others = body
        .iter()
        .map(|&id| editor.get(id))
        .filter(|inst| inst.op != Op::Load || inst.is_special_access());
    let kept: Set<Id> = others
        .flat_map(|inst| inst.ids_from(0))
        .filter(|used| components.contains_key(used))
        .collect();
    components.retain(|chain, _| !kept.contains(chain));

    let (start, mut vectors) = (editor.first_code_position(body), Map::default());
    for &id in body {
        let load = editor.get(id);
        if components.contains_key(&id) {
            editor.remove(id);
        } else if let Some(&(variable, index)) = components
            .get(&load.pointer())
            .filter(|_| load.op == Op::Load)
        {
            let (ty, vector_type) = (load.result_type(), editor.pointee_of(variable));
            let load_whole = || {
                editor.insert(
                    start,
                    Origin::Serves(id),
                    Op::Load,
                    vector_type,
                    &[variable.word()],
                )
            };
            let vector = *vectors.entry(variable).or_insert_with(load_whole);
            editor.rewrite(id, Op::CompositeExtract, ty, &[vector.word(), index]);
        }
    }
}

/// The variable and the index, if `chain` picks one component of an input vector.
fn input_component(editor: &Editor<'_>, chain: Id) -> Option<(Id, u32)> {
    let inst = editor
        .op(chain)
        .is_access_chain()
        .then(|| editor.get(chain))?;
    let variable = Some(inst.pointer())
        .filter(|&base| editor.op(base) == Op::Variable && inst.operands().len() == 2)?;
    let ty = editor.pointee_of(variable);
    let is_fit = editor.get(variable).storage_class() == StorageClass::Input
        && editor.op(ty) == Op::TypeVector
        && editor.memory(variable) == Memory::ReadOnly
        && editor.types().is_computable(ty)
        && !editor.decorations().traits(chain).any(Traits::OTHER);
    Some((
        variable,
        is_fit.then(|| editor.constant_index(ty, inst.chain_indices().next()?))??,
    ))
}

//! Merges functions whose instructions and decorations are the same. Only those that nothing but calls name can go.
//!
//! With variable pointers, the validator traces a pointer parameter to the arguments of every call, and a result back
//! to those. Equal functions that each keep to one buffer would not do so once merged, so they stay apart.

use std::ops::Range;

use crate::analyses::{Calls, Decorations, Traits, Types, contents, only_called};
use crate::editor::Editor;
use crate::hash::{Digest, Map};
use crate::spirv::{Capability, Function, Id, IdMap, IdSet, Module, Op, StorageClass};

pub fn merge_equal_functions(editor: &mut Editor<'_>) {
    let (module, decorations) = (editor.module(), editor.decorations());
    // Few functions have even the type and length of another.
    let outline = |function: &Function| {
        let opening = &function.body[..module.opening_length(&function.body)];
        let locals = opening
            .iter()
            .filter(|&&id| module.op(id).is_variable())
            .count();
        (
            module.get(function.id()).function_type(),
            function.body.len() - locals,
        )
    };
    let outlines: Vec<(Id, usize)> = module.sections.functions.iter().map(outline).collect();
    let mut lookalikes: Map<(Id, usize), usize> = Map::default();
    outlines
        .iter()
        .for_each(|&outline| *lookalikes.entry(outline).or_default() += 1);
    if lookalikes.len() == outlines.len() {
        return;
    }
    let calls = Calls::new(module);
    let only_called = only_called(module, decorations);
    let traced = traced_signatures(module, editor.types());

    let mut firsts: Map<u64, (Id, Range<usize>)> =
        Map::with_capacity_and_hasher(outlines.len(), Default::default());
    let mut describer = Describer {
        ordinals: IdMap::new(module.id_count()),
        ..Describer::default()
    };

    for index in calls.callees_first() {
        let function = &editor.sections.functions[index];
        let (id, outline) = (function.id(), outlines[index]);
        if lookalikes[&outline] == 1
            || traced.contains(outline.0)
            || !only_called.contains(id)
            || !function.prelude.is_empty()
        {
            continue;
        }

        let start = describer.descriptions.len();
        if !describer.describe(editor, editor.decorations(), &function.body) {
            continue;
        }
        let descriptions = &mut describer.descriptions;
        let digest = Digest::of(0u32)
            .with_all(descriptions[start..].iter().copied())
            .finish();
        let (first, description) = firsts
            .entry(digest)
            .or_insert((id, start..descriptions.len()))
            .clone();
        if first != id && descriptions[description] == descriptions[start..] {
            descriptions.truncate(start);
            editor.remove_function(index);
            editor.replace(id, first);
        }
    }
}

/// The function types through which a variable pointer could pass.
fn traced_signatures(module: &Module, types: &Types) -> IdSet {
    let mut traced = IdSet::default();
    if module.has_capability(Capability::VariablePointersStorageBuffer)
        || module.has_capability(Capability::VariablePointers)
    {
        let is_harmless = |id: Id| {
            let ty = module.get(id);
            let is_own = matches!(
                ty.storage_class(),
                StorageClass::Function | StorageClass::Private
            );
            ty.op == Op::TypeVoid
                || types.is_plain(if ty.op == Op::TypePointer && is_own {
                    ty.pointee()
                } else {
                    id
                })
        };
        for (id, signature) in module.with_op(&module.sections.declarations, Op::TypeFunction) {
            if !signature.uses().all(is_harmless) {
                traced.insert(id);
            }
        }
    }
    traced
}

#[derive(Default)]
struct Describer {
    /// The descriptions of all the functions so far, back to back.
    descriptions: Vec<u64>,
    ordinals: IdMap<u64>,
    code: Vec<Id>,
}

impl Describer {
    /// Appends all that a function says, with its own ids as ordinals. A local is described where it is first used, so
    /// that the order of their declarations does not count. False if it cannot be described.
    fn describe(&mut self, module: &Module, decorations: &Decorations, body: &[Id]) -> bool {
        const OWN: u64 = 1 << 32;
        const UNUSED_LOCAL: u64 = u64::MAX;
        let Self {
            descriptions,
            ordinals,
            code,
        } = self;
        code.clear();
        code.extend(body.iter().filter(|&&id| !module.op(id).is_variable()));
        body.iter().for_each(|&id| ordinals[id] = UNUSED_LOCAL);
        code.iter()
            .zip(OWN..)
            .for_each(|(&id, ordinal)| ordinals[id] = ordinal);
        let mut next = 0;
        while let Some(&id) = code
            .get(next)
            .filter(|&&id| !decorations.traits(id).any(Traits::GROUPED))
        {
            let inst = module.get(id);
            descriptions.extend([
                inst.op.0.into(),
                inst.result_type().word().into(),
                inst.operands().len() as u64,
            ]);
            descriptions.extend(inst.operands_with(0, |used| {
                let used = module.replacement(used);
                if ordinals[used] == UNUSED_LOCAL {
                    ordinals[used] = OWN + code.len() as u64;
                    code.push(used);
                }
                ordinals[used].max(used.word().into())
            }));
            if decorations.traits(id) != Traits::NONE {
                for (op, operands) in contents(module, decorations.of(id)) {
                    descriptions.extend(
                        [OWN + u64::from(op.0), operands.len() as u64]
                            .into_iter()
                            .chain(operands),
                    );
                }
            }
            next += 1;
        }
        body.iter().for_each(|&id| ordinals[id] = 0);
        next == code.len()
    }
}

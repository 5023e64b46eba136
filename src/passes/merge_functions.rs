//! Merges functions whose instructions and decorations are the same. Only those that nothing but
//! calls name can go.
//!
//! With variable pointers, the validator traces a pointer parameter to the arguments of every call,
//! and a result back to those. Equal functions that each keep to one buffer would not do so once
//! merged, so they stay apart.

use std::ops::Range;

use crate::analyses::{Calls, Decorations, Traits, Types, only_called, sorted_annotations};
use crate::editor::Editor;
use crate::hash::{Digest, Map};
use crate::spirv::{Capability, Function, Id, IdMap, IdSet, Module, Op, StorageClass};

pub fn merge_equal_functions(editor: &mut Editor<'_>) {
    let functions = editor.sections.functions.iter();
    let outlines: Vec<Outline> = functions
        .map(|function| Outline::of(editor, function))
        .collect();
    let mut outline_counts: Map<Outline, usize> = Map::default();
    for &outline in &outlines {
        *outline_counts.entry(outline).or_default() += 1;
    }
    if outline_counts.len() == outlines.len() {
        return;
    }

    let calls = Calls::new(editor);
    let only_called = only_called(editor, editor.decorations());
    let traced = traced_signatures(editor, editor.types());
    let mut catalog = Catalog::new(editor);
    // Once two callees have merged, their callers may be equal too.
    for index in calls.callees_first() {
        let function = &editor.sections.functions[index];
        let id = function.id();
        let outline = outlines[index];
        let has_lookalike = outline_counts[&outline] > 1;
        let may_go = only_called.contains(id) && function.prelude.is_empty();
        if !has_lookalike || !may_go || traced.contains(outline.function_type) {
            continue;
        }
        if let Some(first) = catalog.earlier_equal(editor, editor.decorations(), function) {
            editor.remove_function(index);
            editor.replace(id, first);
        }
    }
}

/// A quick first test, since few functions have even the type and length of another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Outline {
    function_type: Id,
    length_without_locals: usize,
}

impl Outline {
    fn of(module: &Module, function: &Function) -> Self {
        let opening = &function.body[..module.opening_length(&function.body)];
        let locals = opening.iter().filter(|&&id| module.op(id).is_variable());
        Self {
            function_type: module.get(function.id()).function_type(),
            length_without_locals: function.body.len() - locals.count(),
        }
    }
}

/// The function types through which a variable pointer could pass, for the validator to trace.
fn traced_signatures(module: &Module, types: &Types) -> IdSet {
    let has_variable_pointers = module.has_capability(Capability::VariablePointersStorageBuffer)
        || module.has_capability(Capability::VariablePointers);
    if !has_variable_pointers {
        return IdSet::default();
    }
    let is_suspect = |ty| may_hold_variable_pointer(module, types, ty);
    module
        .with_op(&module.sections.declarations, Op::TypeFunction)
        .filter(|(_, signature)| signature.uses().any(is_suspect))
        .map(|(id, _)| id)
        .collect()
}

fn may_hold_variable_pointer(module: &Module, types: &Types, ty: Id) -> bool {
    let inst = module.get(ty);
    match (inst.op, inst.storage_class()) {
        (Op::TypeVoid, _) => false,
        (Op::TypePointer, StorageClass::Function | StorageClass::Private) => {
            !types.is_plain(inst.pointee())
        }
        _ => !types.is_plain(ty),
    }
}

/// Numbers from here on cannot be taken for a word of the module.
const ABOVE_WORDS: u64 = 1 << 32;
/// The ordinal of a local until its first use.
const UNUSED_LOCAL: u64 = u64::MAX;
/// The ordinal of an id from outside the function.
const GLOBAL: u64 = 0;

/// Numbers a function's instructions in the order in which they are described.
struct Ordinals {
    by_id: IdMap<u64>,
    order: Vec<Id>,
}

impl Ordinals {
    /// Numbers the code. A local waits for its first use, so that the order of their declarations
    /// does not count.
    fn enter_function(&mut self, module: &Module, body: &[Id]) {
        self.order.clear();
        for &id in body {
            if module.op(id).is_variable() {
                self.by_id[id] = UNUSED_LOCAL;
            } else {
                self.push(id);
            }
        }
    }

    fn leave_function(&mut self, body: &[Id]) {
        for &id in body {
            self.by_id[id] = GLOBAL;
        }
    }

    fn push(&mut self, id: Id) {
        self.by_id[id] = ABOVE_WORDS + self.order.len() as u64;
        self.order.push(id);
    }

    /// What stands for an id in a description.
    fn number_of(&mut self, id: Id) -> u64 {
        if self.by_id[id] == UNUSED_LOCAL {
            self.push(id);
        }
        match self.by_id[id] {
            GLOBAL => id.word().into(),
            ordinal => ordinal,
        }
    }
}

struct Described {
    function: Id,
    /// Its part of `Catalog::descriptions`.
    description: Range<usize>,
}

/// The functions so far. A function's description is all that it says, with ordinals in place of
/// its own ids, so equal functions have equal descriptions.
struct Catalog {
    /// Keyed by a digest of the description.
    firsts: Map<u64, Described>,
    descriptions: Vec<u64>,
    ordinals: Ordinals,
}

impl Catalog {
    fn new(module: &Module) -> Self {
        let function_count = module.sections.functions.len();
        Self {
            firsts: Map::with_capacity_and_hasher(function_count, Default::default()),
            descriptions: Vec::new(),
            ordinals: Ordinals {
                by_id: IdMap::new(module.id_count()),
                order: Vec::new(),
            },
        }
    }

    /// The earlier function that is equal to this one. If there is none, this one is recorded.
    fn earlier_equal(
        &mut self,
        module: &Module,
        decorations: &Decorations,
        function: &Function,
    ) -> Option<Id> {
        let start = self.descriptions.len();
        self.ordinals.enter_function(module, &function.body);
        let is_described = self.describe_function(module, decorations);
        self.ordinals.leave_function(&function.body);
        if !is_described {
            return None;
        }

        let description = &self.descriptions[start..];
        let digest = Digest::of(0u32)
            .with_all(description.iter().copied())
            .finish();
        let first = self.firsts.entry(digest).or_insert(Described {
            function: function.id(),
            description: start..self.descriptions.len(),
        });
        let first_description = &self.descriptions[first.description.clone()];
        if first.function == function.id() || first_description != description {
            return None;
        }
        self.descriptions.truncate(start);
        Some(first.function)
    }

    /// Returns false if an instruction is in a decoration group, which cannot be described.
    fn describe_function(&mut self, module: &Module, decorations: &Decorations) -> bool {
        let mut next = 0;
        while let Some(&id) = self.ordinals.order.get(next) {
            let traits = decorations.traits(id);
            if traits.any(Traits::GROUPED) {
                return false;
            }
            self.describe_instruction(module, id);
            if traits != Traits::NONE {
                self.describe_decorations(module, decorations, id);
            }
            next += 1;
        }
        true
    }

    fn describe_instruction(&mut self, module: &Module, id: Id) {
        let inst = module.get(id);
        self.descriptions.extend([
            inst.op.0.into(),
            inst.result_type().word().into(),
            inst.operands().len() as u64,
        ]);
        let number_of = |used| self.ordinals.number_of(module.replacement(used));
        self.descriptions.extend(inst.operands_with(0, number_of));
    }

    fn describe_decorations(&mut self, module: &Module, decorations: &Decorations, id: Id) {
        for (op, operands) in sorted_annotations(module, decorations.of(id)) {
            self.descriptions.push(ABOVE_WORDS + u64::from(op.0));
            self.descriptions.push(operands.len() as u64);
            self.descriptions.extend(operands);
        }
    }
}

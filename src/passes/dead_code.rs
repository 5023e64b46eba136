//! Removes the functions, variables, types and constants that no root reaches.
//!
//! A root is anything that the world outside the module can see or name. A live function is live whole. Names and
//! decorations keep nothing alive by themselves, but a live id's decorations keep their id operands.

use super::keep::is_interface;
use crate::hash::Map;
use crate::maps::{Calls, Decorations, Mentions, Traits};
use crate::spirv::grammar::Class;
use crate::spirv::{Function, Id, IdSet, Module, Op, StorageClass};

/// Which kinds of dead things go. The others count as roots.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub functions: bool,
    pub variables: bool,
    /// Constants and imports too.
    pub types: bool,
    /// Resources, inputs and outputs are roots.
    pub keeps_bindings: bool,
}

/// A quick first sweep, which spares the other passes the functions that are plainly dead.
pub fn remove_uncalled_functions(module: &mut Module, decorations: &Decorations) {
    if module.sections.functions.len() < 2 {
        return;
    } else if module.has_notes() || decorations.name_ids() {
        let mentions = Mentions::gather(module, decorations);
        return remove_dead_code(
            module,
            decorations,
            &mentions,
            Sweep { functions: true, variables: false, types: false, keeps_bindings: true },
        );
    }
    let sections = &module.sections;
    let calls = Calls::new(module);
    let outside = [&sections.preamble, &sections.declarations, &sections.tail].into_iter().flatten();
    let mut roots: Vec<Id> = sections.functions.iter().map(Function::id).collect();
    roots.retain(|&id| decorations.traits(id).any(Traits::EXPOSED));
    outside.filter(|&&id| module.op(id).may_name_a_function()).for_each(|&id| roots.extend(module.get(id).uses()));
    let mut is_called = vec![false; sections.functions.len()];
    calls
        .reached_from(roots.into_iter().filter_map(|id| calls.index(id)))
        .into_iter()
        .for_each(|index| is_called[index] = true);
    remove_functions(module, |index, _| !is_called[index]);
    module.outside_functions(Module::commit_removals);
}

pub fn remove_dead_code(module: &mut Module, decorations: &Decorations, mentions: &Mentions, sweep: Sweep) {
    let functions = module.sections.functions.iter().filter(|_| !sweep.variables);
    let kept_locals =
        functions.map(|function| (function.id(), &function.body[..module.opening_length(&function.body)])).collect();
    let live = IdSet::new(module.id_count());
    let live = Marker {
        module,
        decorations,
        mentions,
        kept_locals,
        sweep,
        live,
        pending: Vec::with_capacity(module.id_count() / 4),
    }
    .mark();
    let sections = std::mem::take(&mut module.sections);
    for &id in sections.preamble.iter().chain(&sections.declarations) {
        if !live.contains(id) && module.has_result(id) {
            module.remove(id);
        }
    }
    module.sections = sections;
    remove_functions(module, |_, id| !live.contains(id));
    if sweep.variables {
        module.edit_bodies(|module, body| {
            let revision = module.revision();
            for &id in &body[..module.opening_length(body)] {
                if !live.contains(id) && module.op(id).is_variable() {
                    module.remove(id);
                }
            }
            if module.revision() != revision {
                module.drop_removed(body);
            }
        });
    }
    module.outside_functions(Module::commit_removals);
    remove_unused_groups(module);
}

fn remove_unused_groups(module: &mut Module) {
    if !module.may_contain(Op::DecorationGroup) {
        return;
    }
    let (mut used, annotations) = (IdSet::default(), module.sections.annotations.clone());
    for &id in annotations.iter().rev() {
        match module.op(id) {
            Op::GroupDecorate | Op::GroupMemberDecorate => _ = used.insert(module.get(id).id(0)),
            Op::DecorationGroup if !used.contains(id) => module.remove(id),
            _ => {}
        }
    }
    module.outside_functions(Module::commit_removals);
}

fn remove_functions(module: &mut Module, is_dead: impl Fn(usize, Id) -> bool) {
    if !module.sections.functions.iter().enumerate().any(|(index, function)| is_dead(index, function.id())) {
        return;
    }
    let mut functions = std::mem::take(&mut module.sections.functions);
    for (_, function) in functions.iter_mut().enumerate().filter(|(index, function)| is_dead(*index, function.id())) {
        function.prelude.retain(|&id| !module.op(id).is_line());
        function.body.drain(..).for_each(|id| module.remove(id));
    }
    // The notes of removed functions go where they would be if the result were read again.
    let (sections, mut notes) = (&mut module.sections, Vec::new());
    for mut function in functions {
        notes.append(&mut function.prelude);
        if !function.body.is_empty() {
            function.prelude.append(&mut notes);
            sections.functions.push(function);
        }
    }
    sections.tail.splice(..0, notes);
    module.settle_leading_notes();
}

struct Marker<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    sweep: Sweep,
    mentions: &'a Mentions,
    /// The locals of each function, if they are not being swept.
    kept_locals: Map<Id, &'a [Id]>,
    live: IdSet,
    pending: Vec<Id>,
}

impl Marker<'_> {
    fn mark(mut self) -> IdSet {
        self.reach_roots();
        self.drain();
        self.reach_annotated_functions();
        self.live
    }

    /// A non-semantic note may name something inside a function that is otherwise dead.
    fn reach_annotated_functions(&mut self) {
        if !self.module.has_notes() {
            return;
        }
        // Notes refer backward, so going that way finds them all.
        for function in self.module.sections.functions.iter().rev() {
            if function.body.iter().any(|&id| self.live.contains(id)) {
                self.reach(function.id());
                self.drain();
            }
        }
    }

    fn reach_roots(&mut self) {
        let sections = &self.module.sections;
        let keep_all = self.module.has_continued_declarations();
        let preludes = sections.functions.iter().flat_map(|function| &function.prelude);
        for &id in sections.preamble.iter().chain(&sections.declarations) {
            if self.module.op(id) != Op::TypeForwardPointer && (keep_all || self.is_root(id)) {
                self.reach(id);
            }
        }
        // What the decorations of a group name, and the alias declarations.
        if self.decorations.name_ids() || self.module.may_contain(Op::AliasDomainDeclINTEL) {
            let others = sections.debug.iter().chain(&sections.annotations);
            others.filter(|&&id| self.module.has_result(id)).for_each(|&id| self.reach(id));
        }
        preludes.chain(&sections.tail).for_each(|&id| self.reach(id));
        for function in &sections.functions {
            if !self.sweep.functions || self.decorations.traits(function.id()).any(Traits::EXPOSED) {
                self.reach(function.id());
            }
        }
    }

    fn is_root(&self, id: Id) -> bool {
        let (inst, traits) = (self.module.get(id), self.decorations.traits(id));
        traits.any(Traits::EXPOSED)
            || match inst.op {
                Op::Variable | Op::UntypedVariableKHR => {
                    !self.sweep.variables
                        || !is_found_by_id(inst.storage_class())
                        || (self.sweep.keeps_bindings && is_interface(inst.storage_class()))
                }
                Op::ExtInstImport | Op::Undef => !self.sweep.types,
                op if op.is_type() => !self.sweep.types,
                op if op.class() == Class::Constant => !self.sweep.types || traits.any(Traits::BUILT_IN),
                _ => true,
            }
    }

    #[inline]
    fn reach(&mut self, id: Id) {
        if !self.live.contains(id) {
            self.live.insert(id);
            self.pending.push(id);
        }
    }

    fn drain(&mut self) {
        let (module, decorations, mentions) = (self.module, self.decorations, self.mentions);
        while let Some(id) = self.pending.pop() {
            module.get(id).uses().for_each(|used| self.reach(used));
            if decorations.name_ids() {
                decorations.named_ids(module, id).for_each(|used| self.reach(used));
            }
            if module.op(id) == Op::Function {
                let locals = self.kept_locals.get(&id).copied().unwrap_or_default();
                mentions.of(id).iter().chain(locals).for_each(|&used| self.reach(used));
            }
        }
    }
}

/// False for storage that instructions can reach without naming the variable, as `OpTraceNV` does by location.
fn is_found_by_id(storage: StorageClass) -> bool {
    storage <= StorageClass::StorageBuffer
}

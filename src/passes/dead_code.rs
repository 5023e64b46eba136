//! Removes the functions, variables, types and constants that no root reaches.
//!
//! A root is anything that the world outside the module can see or name. A live function is live whole. Names and
//! decorations keep nothing alive by themselves, but a live id's decorations keep their id operands.

use crate::hash::Map;
use crate::maps::{Calls, Decorations, Traits};
use crate::spirv::grammar::Class;
use crate::spirv::{Function, Id, IdSet, Module, Op, StorageClass};

/// Which kinds of dead things go. The others count as roots.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub functions: bool,
    pub variables: bool,
    /// Constants and imports too.
    pub types: bool,
}

/// A quick first sweep, which spares the other passes the functions that are plainly dead.
pub fn remove_uncalled_functions(module: &mut Module, decorations: &Decorations) {
        if module.sections.functions.len() < 2 || module.has_notes() || module.may_contain_any(&[Op::DecorateId, Op::MemberDecorateIdEXT]) {
        return;
    }
    let sections = &module.sections;
    let calls = Calls::new(module);
    let outside = [&sections.preamble, &sections.declarations, &sections.tail].into_iter().flatten();
    let mut roots: Vec<Id> = sections.functions.iter().map(Function::id).collect();
    roots.retain(|&id| decorations.traits(id).any(Traits::EXPOSED));
    outside.filter(|&&id| module.op(id).may_name_a_function()).for_each(|&id| roots.extend(module.get(id).uses()));
    let mut is_called = vec![false; sections.functions.len()];
    calls.reached_from(roots.into_iter().filter_map(|id| calls.index(id))).into_iter().for_each(|index| is_called[index] = true);
    remove_functions(module, |index, _| !is_called[index]);
    module.outside_functions(Module::commit_removals);
}

pub fn remove_dead_code(module: &mut Module, decorations: &Decorations, sweep: Sweep) {
    let live = Marker::new(module, decorations, sweep).mark();
    let sections = std::mem::take(&mut module.sections);
    for &id in [&sections.preamble, &sections.annotations, &sections.declarations].into_iter().flatten() {
        if module.has_result(id) && !live.contains(id) {
            module.remove(id);
        }
    }
    module.sections = sections;
    remove_functions(module, |_, id| !live.contains(id));
    module.edit_bodies(|module, body| {
        body.extract_if(.., |id| !live.contains(*id)).for_each(|id| module.remove(id));
    });
    module.outside_functions(Module::commit_removals);
}

fn remove_functions(module: &mut Module, is_dead: impl Fn(usize, Id) -> bool) {
    let mut functions = std::mem::take(&mut module.sections.functions);
    for (_, function) in functions.iter_mut().enumerate().filter(|(index, function)| is_dead(*index, function.id())) {
        function.prelude.retain(|&id| !module.op(id).is_line());
        function.body.drain(..).for_each(|id| module.remove(id));
    }
    functions.retain(|function| !function.body.is_empty() || !function.prelude.is_empty());
    module.sections.functions = functions;
}

struct Marker<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    sweep: Sweep,
    bodies: Map<Id, &'a [Id]>,
    live: IdSet,
    pending: Vec<Id>,
}

impl<'a> Marker<'a> {
    fn new(module: &'a Module, decorations: &'a Decorations, sweep: Sweep) -> Self {
        let bodies = module.sections.functions.iter().map(|function| (function.id(), &function.body[..])).collect();
        Self { module, decorations, sweep, bodies, live: IdSet::new(module.id_count()), pending: Vec::new() }
    }

    fn mark(mut self) -> IdSet {
        self.reach_roots();
        self.drain();
        self.reach_annotated_functions();
        // A group lives if it decorates something that does. It can carry no ids of its own.
        for &id in &self.module.sections.annotations {
            let inst = self.module.get(id);
            let is_application = matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate);
            if is_application && inst.ids_from(1).any(|target| self.live.contains(target)) {
                self.reach(inst.id(0));
            }
        }
        self.drain();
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
        sections.globals().for_each(|id| {
            let op = self.module.op(id);
            let is_reference = op.has_target() || op.class() == Class::Annotation;
            if !is_reference && (keep_all || self.is_root(id)) {
                self.reach(id);
            }
        });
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
                Op::Variable | Op::UntypedVariableKHR => !self.sweep.variables || !is_found_by_id(inst.storage_class()),
                Op::ExtInstImport | Op::Undef => !self.sweep.types,
                op if op.is_type() => !self.sweep.types,
                op if op.class() == Class::Constant => !self.sweep.types || traits.any(Traits::BUILT_IN),
                _ => true,
            }
    }

    #[inline]
    fn reach(&mut self, id: Id) {
        if self.live.insert(id) {
            self.pending.push(id);
        }
    }

    fn drain(&mut self) {
        while let Some(id) = self.pending.pop() {
            self.trace(id);
            if self.module.op(id) != Op::Function {
                continue;
            }
            for &inner in self.bodies.get(&id).copied().unwrap_or_default() {
                let waits_for_a_use = self.sweep.variables && self.module.op(inner).is_variable();
                if !waits_for_a_use && self.live.insert(inner) {
                    self.trace(inner);
                }
            }
        }
    }

    #[inline]
    fn trace(&mut self, id: Id) {
        let (module, decorations) = (self.module, self.decorations);
        module.get(id).uses().for_each(|used| self.reach(used));
        if decorations.traits(id).any(Traits::OTHER) {
            decorations.of(id).flat_map(|decoration| module.get(decoration).ids_from(1)).for_each(|used| self.reach(used));
        }
    }
}

/// False for storage that instructions can reach without naming the variable, as `OpTraceNV` does by location.
fn is_found_by_id(storage: StorageClass) -> bool {
    storage <= StorageClass::StorageBuffer
}

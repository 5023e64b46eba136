//! Removes the functions, variables, types and constants that no root reaches.
//!
//! A root is anything that the world outside the module can see or name. A live function is live whole. Names and
//! decorations keep nothing alive by themselves, but a live id's decorations keep their id operands.

use crate::maps::{Decorations, Traits};
use crate::spirv::grammar::Class;
use crate::spirv::{Id, IdMap, IdSet, Module, Op, StorageClass};

/// Which kinds of dead things go. The others count as roots.
#[derive(Clone, Copy)]
pub struct Sweep {
    pub functions: bool,
    pub variables: bool,
    /// Constants and imports too.
    pub types: bool,
}

pub fn remove_dead_code(module: &mut Module, decorations: &Decorations, sweep: Sweep) {
    let live = Marker::new(module, decorations, sweep).mark();
    let sections = std::mem::take(&mut module.sections);
    let globals = sections.preamble.iter().chain(&sections.declarations).chain(&sections.annotations);
    for &id in globals {
        if module.has_result(id) && !live.contains(id) {
            module.remove(id);
        }
    }
    for function in &sections.functions {
        let is_dead = !live.contains(function.id());
        for &id in &function.prelude {
            if is_dead && module.op(id).is_line() {
                module.remove(id);
            }
        }
        for &id in &function.body {
            if is_dead || (sweep.variables && module.op(id).is_variable() && !live.contains(id)) {
                module.remove(id);
            }
        }
    }
    module.sections = sections;
    module.commit_removals();
}

struct Marker<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    sweep: Sweep,
    /// The body that each id lies in, counted from 1.
    owners: IdMap<u32>,
    live: IdSet,
    pending: Vec<Id>,
}

impl<'a> Marker<'a> {
    fn new(module: &'a Module, decorations: &'a Decorations, sweep: Sweep) -> Self {
        let mut owners = IdMap::new(module.id_count());
        for (index, function) in module.sections.functions.iter().enumerate() {
            function.body.iter().for_each(|&id| owners[id] = index as u32 + 1);
        }
        Self { module, decorations, sweep, owners, live: IdSet::new(module.id_count()), pending: Vec::new() }
    }

    fn mark(mut self) -> IdSet {
        self.reach_roots();
        self.drain();
        // A group lives if it decorates something that does. It can carry no ids of its own.
        for &id in &self.module.sections.annotations {
            let inst = self.module.get(id);
            let is_application = matches!(inst.op, Op::GroupDecorate | Op::GroupMemberDecorate);
            if is_application && inst.ids_from(1).any(|target| self.survives(target)) {
                self.reach(inst.id(0));
            }
        }
        self.drain();
        self.live
    }

    fn survives(&self, id: Id) -> bool {
        match self.body_of(id) {
            Some(body) if !(self.sweep.variables && self.module.op(id).is_variable()) => self.live.contains(body[0]),
            _ => self.live.contains(id),
        }
    }

    fn body_of(&self, id: Id) -> Option<&'a [Id]> {
        let index = self.owners[id].checked_sub(1)?;
        Some(&self.module.sections.functions[index as usize].body)
    }

    fn reach_roots(&mut self) {
        let sections = &self.module.sections;
        let keep_all = self.module.has_continued_declarations();
        let preludes = sections.functions.iter().flat_map(|function| &function.prelude);
        for id in sections.globals() {
            let op = self.module.op(id);
            let is_reference = op.has_target() || op.class() == Class::Annotation;
            if !is_reference && (keep_all || self.is_root(id)) {
                self.reach(id);
            }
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
            let Some(body) = self.body_of(id) else { continue };
            if id != body[0] {
                self.reach(body[0]);
                continue;
            }
            for &inner in &body[1..] {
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

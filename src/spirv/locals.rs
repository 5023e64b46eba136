//! The rule that a function's parameters, labels and values are used only within it.
//!
//! A use elsewhere is *foreign*. A valid module can still have such uses: in names and decorations,
//! in non-semantic instructions, and in blocks that never run. So only code that can run is
//! refused, and `has_cross_function_references` tells of the rest.

use std::ops::Range;

use super::grammar::ExtendedSet;
use super::resolve_ids::Use;
use super::{Function, Id, IdMap, IdSet, Module, Op};
use crate::error::{ErrorKind, Result};

/// The first word of a phi's pairs of a value and the block that it comes from.
const FIRST_PHI_PAIR: usize = 3;

impl Module {
    /// Whether some instructions are free of the rules of scope: those of a non-semantic or
    /// debug-info set, and unreachable ones that name another function's locals.
    pub fn may_name_anything(&self) -> bool {
        self.has_unreachable_foreign_uses || self.imports().any(|(_, set)| set.ignores_scope())
    }

    /// Whether a non-semantic or unreachable instruction names a value of a function that it is not
    /// in. No pass would look there.
    pub fn has_cross_function_references(&self) -> bool {
        if !self.may_name_anything() {
            return false;
        }

        let mut owners: IdMap<Id> = IdMap::new(self.id_count());
        for function in &self.sections.functions {
            for &id in &function.body {
                owners[id] = function.id();
            }
        }
        self.sections
            .all()
            .any(|id| self.has_foreign_use(id, &owners))
    }

    /// `owners` gives the function that each instruction is in.
    #[inline]
    fn has_foreign_use(&self, user: Id, owners: &IdMap<Id>) -> bool {
        let op = self.op(user);
        let is_annotation = owners[user].is_none() && op.precedes_declarations();
        let may_have_one =
            op.is_extended() || (self.has_unreachable_foreign_uses && !is_annotation);
        if !may_have_one {
            return false;
        }

        self.get(user).uses().any(|used| {
            let owner = owners[used];
            let is_local = owner.is_some() && owner != used;
            is_local && owner != owners[user]
        })
    }

    /// Refuses a foreign use in code that can run. `uses` include all that may be foreign.
    ///
    /// Returns whether there is one in an ordinary instruction that never runs.
    pub(super) fn check_locals(&self, uses: &[Use]) -> Result<bool> {
        // Beside unknown instructions, functions are not told apart, and no code is edited.
        if !self.opaque.is_empty() {
            return Ok(false);
        }
        let foreign_uses = self.foreign_uses(uses);
        if foreign_uses.is_empty() {
            return Ok(false);
        }

        let reachable = self.reachable_code();
        for foreign in foreign_uses {
            if self.is_evaluated(foreign, &reachable) {
                let local = self.named_by(foreign);
                let number = self.input_number(local).unwrap_or_default();
                return Err(self.error_at(foreign.user, ErrorKind::ForeignLocal(number)));
            }
        }
        Ok(true)
    }

    /// Those of `uses` that are foreign, apart from annotations and non-semantic instructions.
    fn foreign_uses(&self, uses: &[Use]) -> Vec<Use> {
        let first_function = Id(self.global_id_count() as u32);
        let mut foreign = Vec::new();
        // Most of the uses are branches forward, in runs from one function, so remembering the last
        // owner spares most searches.
        let mut owner = Id::NONE..Id::NONE;

        for &candidate in uses {
            let user = candidate.user;
            let used = self.named_by(candidate);
            let is_global = used < first_function;
            if is_global || (owner.contains(&used) && owner.contains(&user)) {
                continue;
            }
            let is_annotation = user < first_function && self.op(user).precedes_declarations();
            if is_annotation || self.op(used) == Op::Function {
                continue;
            }

            let Some(function) = self.function_around(used) else {
                continue;
            };
            owner = function;
            let set = self.set_of(self.get(user));
            let is_exempt = set.is_some_and(ExtendedSet::ignores_scope);
            if !owner.contains(&user) && !is_exempt {
                foreign.push(candidate);
            }
        }
        foreign
    }

    #[inline]
    fn named_by(&self, Use { user, word }: Use) -> Id {
        let slot = self.slots[user.index()];
        Id(self.words[slot.offset_of(word as usize)])
    }

    /// The ids of the function that holds `id`. Until the module is edited, they are consecutive.
    fn function_around(&self, id: Id) -> Option<Range<Id>> {
        let functions = &self.sections.functions;
        let begun = functions.partition_point(|function| function.id() <= id);
        let function = functions[..begun].last()?;
        let first = function.id();
        let ids = first..Id(first.0 + function.body.len() as u32);
        ids.contains(&id).then_some(ids)
    }

    /// The instructions that control can reach from the start of their function.
    fn reachable_code(&self) -> IdSet {
        let mut reachable = IdSet::new(self.id_count());
        let mut pending: Vec<Id> = self.sections.functions.iter().map(Function::id).collect();
        while let Some(id) = pending.pop() {
            if !reachable.insert(id) {
                continue;
            }
            let inst = self.get(id);
            if inst.op.ends_block() {
                pending.extend(inst.successors());
            } else if inst.op != Op::FunctionEnd {
                pending.push(Id(id.0 + 1));
            }
        }
        reachable
    }

    /// Whether running code can come to read this operand.
    fn is_evaluated(&self, Use { user, word }: Use, reachable: &IdSet) -> bool {
        if !reachable.contains(user) {
            return false;
        }
        if self.op(user) != Op::Phi || !is_phi_value(word as usize) {
            return true;
        }
        // A phi takes a value only when control comes from the block that is paired with it.
        let predecessor = self.named_by(Use {
            user,
            word: word + 1,
        });
        reachable.contains(predecessor)
    }
}

fn is_phi_value(word: usize) -> bool {
    word >= FIRST_PHI_PAIR && (word - FIRST_PHI_PAIR).is_multiple_of(2)
}

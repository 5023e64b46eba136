//! The analyses, each made when it is first asked for and kept until an edit outdates it.
//!
//! Those of declarations are borrowed, and take in what the editor declares. The others come as
//! handles that a step can hold while it edits. They describe the code as it was when they were
//! made.

use std::cell::OnceCell;
use std::rc::Rc;

use super::{Changes, Editor};
use crate::analyses::effects::{Effect, effect, may_be_volatile};
use crate::analyses::{
    Blocks, Constants, Decorations, FunctionRefs, Memory, Nesting, PrivateOwners, Traits, Types,
    UseCounts, global_variables, is_plain_private,
};
use crate::spirv::{Id, IdMap, IdSet, Module, Op};

#[derive(Default)]
pub(super) struct Analyses {
    pub decorations: OnceCell<Decorations>,
    pub types: OnceCell<Types>,
    pub memory: OnceCell<IdMap<Memory>>,
    pub constants: Option<Constants>,
    /// The ids in `Sections::declarations`.
    pub declared: OnceCell<IdSet>,
    pub refs: Rc<FunctionRefs>,
    private_owners: Rc<PrivateOwners>,
    /// The function that the rest describe.
    function: Id,
    blocks: Cached<Blocks>,
    nesting: Cached<Nesting>,
    pub uses: UseCounts,
    pub has_uses: bool,
}

/// An analysis that keeps its buffers when it is outdated.
#[derive(Default)]
struct Cached<T> {
    value: Rc<T>,
    outdated: Outdated,
}

/// How much of an analysis of control flow no longer holds.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Outdated {
    Nothing,
    /// Instructions have moved, but the blocks and edges are the same.
    Positions,
    #[default]
    Graph,
}

impl<T: Clone> Cached<T> {
    fn get(
        &mut self,
        update_positions: impl FnOnce(&mut T),
        analyse: impl FnOnce(&mut T),
    ) -> Rc<T> {
        match self.outdated {
            Outdated::Nothing => {}
            Outdated::Positions => update_positions(Rc::make_mut(&mut self.value)),
            Outdated::Graph => analyse(Rc::make_mut(&mut self.value)),
        }
        self.outdated = Outdated::Nothing;
        Rc::clone(&self.value)
    }
}

impl Analyses {
    pub fn enter_function(&mut self, function: Id) {
        if self.function != function {
            self.function = function;
            self.has_uses = false;
            self.outdate_control_flow(Outdated::Graph);
        }
    }

    pub fn outdate_control_flow(&mut self, outdated: Outdated) {
        if outdated == Outdated::Graph {
            self.uses.touch_all();
        }
        self.blocks.outdated = self.blocks.outdated.max(outdated);
        self.nesting.outdated = self.nesting.outdated.max(outdated);
    }

    #[cfg(debug_assertions)]
    pub fn has_graph_of(&self, function: Id) -> bool {
        self.function == function && self.blocks.outdated != Outdated::Graph
    }

    #[cfg(debug_assertions)]
    pub fn has_uses_of(&self, function: Id) -> bool {
        self.function == function && self.has_uses
    }

    pub fn forget_function(&mut self, function: Id, outdated: Outdated) {
        self.outdate_control_flow(outdated);
        Rc::make_mut(&mut self.refs).forget(function);
    }
}

impl<'a> Editor<'a> {
    #[inline]
    pub fn decorations(&self) -> &Decorations {
        self.analyses
            .decorations
            .get_or_init(|| Decorations::new(self.module))
    }

    #[inline]
    pub fn types(&self) -> &Types {
        self.analyses
            .types
            .get_or_init(|| Types::new(self.module, self.decorations()))
    }

    /// What can change the memory behind a global variable. Any other id counts as `Shared`.
    #[inline]
    pub fn memory(&self, variable: Id) -> Memory {
        let memory = self.analyses.memory.get_or_init(|| self.classify_memory());
        memory[variable]
    }

    fn classify_memory(&self) -> IdMap<Memory> {
        let mut memory = IdMap::default();
        for (variable, kind) in global_variables(self, self.decorations(), self.types()) {
            memory[variable] = kind;
        }
        memory
    }

    /// The words of an instruction and of its decorations.
    pub fn decorated_word_count(&self, id: Id) -> usize {
        let decorations = self.decorations().of(id);
        let decoration_words: usize = decorations.map(|id| self.word_count(id)).sum();
        self.word_count(id) + decoration_words
    }

    /// Whether an instruction may access a variable that a decoration makes volatile.
    #[inline]
    pub fn may_be_volatile(&self, id: Id) -> bool {
        self.decorations().any_id_has(Traits::VOLATILE)
            && may_be_volatile(self, self.decorations(), self.types(), id)
    }

    /// Whether every function can use `value`.
    pub fn is_global(&self, value: Id) -> bool {
        self.analyses
            .declared
            .get_or_init(|| self.sections.declarations.iter().copied().collect())
            .contains(value)
    }

    /// The control flow graph and the dominators of the function at hand.
    pub fn blocks(&mut self, body: &[Id]) -> Rc<Blocks> {
        self.analyses.blocks.get(
            |blocks| blocks.update_spans(self.module, body),
            |blocks| blocks.analyse(self.module, body),
        )
    }

    /// The structured constructs of the function at hand.
    pub fn nesting(&mut self, body: &[Id]) -> Rc<Nesting> {
        self.analyses.nesting.get(
            |nesting| nesting.blocks.update_spans(self.module, body),
            |nesting| nesting.analyse(self.module, body),
        )
    }

    /// What each function refers to. Only for a step on the module, before it edits anything.
    pub fn function_refs(&mut self) -> Rc<FunctionRefs> {
        let decorations = self
            .analyses
            .decorations
            .get_or_init(|| Decorations::new(self.module));
        Rc::make_mut(&mut self.analyses.refs).update(self.module, decorations);
        Rc::clone(&self.analyses.refs)
    }

    /// The `Private` variables that one function has to itself. Only for steps on functions, which
    /// never give a variable another user.
    pub fn private_owners(&self) -> Rc<PrivateOwners> {
        Rc::clone(&self.analyses.private_owners)
    }

    /// A function that has come to own a variable counts as changed, because more can then be done
    /// to it.
    pub fn update_private_owners(&mut self) {
        let is_candidate = |&id: &Id| is_plain_private(self, self.decorations(), id);
        if !self.sections.declarations.iter().any(is_candidate) {
            self.analyses.private_owners = Rc::default();
            return;
        }

        let refs = self.function_refs();
        let owners = PrivateOwners::new(self, self.decorations(), &refs);
        for &(variable, owner) in owners.pairs() {
            if self.analyses.private_owners.owner(variable) != owner {
                self.record.add_to_function(owner, Changes::MEMORY);
            }
        }
        self.analyses.private_owners = Rc::new(owners);
    }

    /// An instruction's effect. Reading memory that is decorated as volatile counts as one.
    #[inline(always)]
    pub fn effect(&self, id: Id) -> Effect {
        match effect(self, self.get(id)) {
            Effect::Observes if self.may_be_volatile(id) => Effect::Unknown,
            effect => effect,
        }
    }

    /// Whether an instruction can go once nothing uses its result. A fence can, though it does not
    /// count as pure.
    #[inline(always)]
    pub fn is_removable(&self, id: Id) -> bool {
        self.op(id) == Op::ArithmeticFenceEXT || self.effect(id) != Effect::Unknown
    }

    /// Ends the editing, and hands over the analyses that writing the module needs.
    pub fn finish(mut self) -> (&'a mut Module, Decorations, Rc<FunctionRefs>) {
        let refs = self.function_refs();
        let decorations = self
            .analyses
            .decorations
            .take()
            .unwrap_or_else(|| Decorations::new(self.module));
        (self.module, decorations, refs)
    }
}

//! The order of types, constants and global variables.

use super::{FirstUses, WorkgroupSizes, sort_ids};
use crate::analyses::{Decorations, Traits};
use crate::canon::Digests;
use crate::spirv::grammar::Class;
use crate::spirv::{Id, IdMap, IdSet, Module, Op};

/// Sorts the declarations by kind and content, and then moves what each needs in front of it.
pub fn sort_declarations(
    module: &mut Module,
    decorations: &Decorations,
    digests: &Digests,
    first_uses: &FirstUses,
    workgroup_sizes: &WorkgroupSizes,
) {
    let declarations = &module.sections.declarations;
    if declarations
        .iter()
        .any(|&id| depends_on_its_place(module, id))
    {
        return;
    }
    let sorter = Sorter {
        module,
        decorations,
        digests,
        first_uses,
        workgroup_sizes,
    };
    let preferred = sorter.preferred_order();
    // If decorations name each other, no order is right, so the input's is as good as any.
    if let Some(order) = sorter.dependencies_first(&preferred) {
        module.sections.declarations = order;
    }
}

fn depends_on_its_place(module: &Module, id: Id) -> bool {
    let inst = module.get(id);
    match inst.op {
        Op::ExtInst => module.set_of(inst).is_none_or(|set| set.debug_info),
        Op::ExtInstWithForwardRefsKHR => true,
        op => op.is_line() || op.is_continuation(),
    }
}

/// The kinds of declaration, in their preferred order.
#[derive(Clone, Copy)]
enum Kind {
    ForwardPointer,
    /// These pointers precede all that is not a type, since only a type may use one before its
    /// declaration.
    ForwardDeclared,
    /// The scalar, vector and matrix types, and after them the workgroup's size.
    Basic,
    Variable,
    Number,
    OtherType,
    Other,
    NonSemantic,
}

/// Compares by its fields, in their order.
struct SortKey {
    kind: Kind,
    content: u64,
    first_use: u32,
}

impl SortKey {
    fn new(kind: Kind, content: u64, first_use: u32) -> Self {
        Self {
            kind,
            content,
            first_use,
        }
    }

    fn packed(self) -> u128 {
        let kind = (self.kind as u128) << (u64::BITS + u32::BITS);
        let content = u128::from(self.content) << u32::BITS;
        kind | content | u128::from(self.first_use)
    }
}

/// How far the depth-first search has got with an id.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    NotADeclaration,
    Waiting,
    Entered,
    Placed,
}

/// An entry of the search's stack.
#[derive(Clone, Copy)]
struct Visit {
    id: Id,
    /// All that the declaration needs has been placed.
    is_ready: bool,
}

impl Visit {
    fn first(id: Id) -> Self {
        Self {
            id,
            is_ready: false,
        }
    }
}

struct Sorter<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    digests: &'a Digests<'a>,
    first_uses: &'a FirstUses,
    workgroup_sizes: &'a WorkgroupSizes,
}

impl Sorter<'_> {
    /// The order by kind and content alone, in which a use may still precede its declaration.
    fn preferred_order(&self) -> Vec<Id> {
        let module = self.module;
        let mode_parameters: IdSet = module
            .with_op(&module.sections.preamble, Op::ExecutionModeId)
            .flat_map(|(_, mode)| mode.ids_from(1))
            .collect();

        let mut order = module.sections.declarations.clone();
        sort_ids(
            &mut order,
            |id| self.key(id, &mode_parameters).packed(),
            |a, b| self.tie_breaker(a).cmp(&self.tie_breaker(b)),
        );
        order
    }

    fn key(&self, id: Id, mode_parameters: &IdSet) -> SortKey {
        let first_use = self.first_uses.rank(id);
        // A cooperative matrix type may depend on the workgroup's size without naming it.
        if mode_parameters.contains(id) || self.is_built_in_constant(id) {
            return SortKey::new(Kind::Basic, u64::MAX, first_use);
        }

        let inst = self.module.get(id);
        match inst.op {
            Op::TypeForwardPointer => self.key_by_content(Kind::ForwardPointer, inst.target()),
            _ if self.digests.is_forward_declared(id) => {
                self.key_by_content(Kind::ForwardDeclared, id)
            }
            Op::TypeVoid
            | Op::TypeBool
            | Op::TypeInt
            | Op::TypeFloat
            | Op::TypeVector
            | Op::TypeMatrix => self.key_by_content(Kind::Basic, id),
            Op::Variable => {
                // These are what its stable number is made from, so its place is as stable.
                let storage = u64::from(inst.storage_class().0) << 48;
                let decorations = self.digests.of_decorations(id) >> 16;
                SortKey::new(Kind::Variable, storage | decorations, first_use)
            }
            Op::Constant => {
                let ty = self.digests.of(inst.result_type()) << 32;
                let low_word = u64::from(inst.value() as u32);
                SortKey::new(Kind::Number, ty | low_word, 0)
            }
            op if op.is_type() => self.key_by_content(Kind::OtherType, id),
            // Non-semantic instructions are roots without a first use, so they keep their order.
            Op::ExtInst => SortKey::new(Kind::NonSemantic, 0, 0),
            _ => SortKey::new(Kind::Other, 0, first_use),
        }
    }

    fn key_by_content(&self, kind: Kind, id: Id) -> SortKey {
        SortKey::new(kind, self.digests.of(id), self.first_uses.rank(id))
    }

    fn is_built_in_constant(&self, id: Id) -> bool {
        self.decorations.traits(id).any(Traits::BUILT_IN)
            && self.module.op(id).class() == Class::Constant
    }

    fn tie_breaker(&self, id: Id) -> u64 {
        if self.module.op(id) == Op::ExtInst {
            0
        } else {
            self.digests.of(id)
        }
    }

    /// A topological sort that stays close to `preferred`. Returns `None` if there is a cycle.
    fn dependencies_first(&self, preferred: &[Id]) -> Option<Vec<Id>> {
        let mut states: IdMap<State> = IdMap::new(self.module.global_id_count());
        for &id in preferred {
            states[id] = State::Waiting;
        }

        let mut order = Vec::with_capacity(preferred.len());
        let mut stack = Vec::with_capacity(64);
        for &root in preferred {
            if states[root] == State::Waiting && self.needs_no_search(root, &states) {
                states[root] = State::Placed;
                order.push(root);
                continue;
            }
            stack.push(Visit::first(root));
            while let Some(Visit { id, is_ready }) = stack.pop() {
                match states[id] {
                    State::Waiting => {
                        states[id] = State::Entered;
                        stack.push(Visit { id, is_ready: true });
                        self.push_dependencies(id, &states, &mut stack);
                    }
                    State::Entered if is_ready => {
                        states[id] = State::Placed;
                        order.push(id);
                    }
                    State::Entered => return None,
                    State::Placed | State::NotADeclaration => {}
                }
            }
        }
        Some(order)
    }

    /// The common case: a declaration needs only its operands, and those are placed already.
    fn needs_no_search(&self, id: Id, states: &IdMap<State>) -> bool {
        if self.decorations.have_id_parameters() || self.workgroup_sizes.before(id).is_some() {
            return false;
        }
        let mut uses = self.module.get(id).uses();
        uses.all(|used| states[used] == State::Placed)
    }

    /// Pushes what has to be declared before `id`. What is pushed last is placed first.
    fn push_dependencies(&self, id: Id, states: &IdMap<State>, stack: &mut Vec<Visit>) {
        if self.decorations.have_id_parameters() {
            let start = stack.len();
            stack.extend(
                self.decorations
                    .named_ids(self.module, id)
                    .map(Visit::first),
            );
            stack[start..].sort_by_key(|&Visit { id: named, .. }| {
                (self.digests.of(named), self.first_uses.rank(named))
            });
        }

        let inst = self.module.get(id);
        let may_follow = |used| self.digests.is_forward_declared(used) && inst.op.is_type();
        let start = stack.len();
        for used in inst.uses() {
            if states[used] != State::Placed && !may_follow(used) {
                stack.push(Visit::first(used));
            }
        }
        stack[start..].reverse();

        if let Some(earlier) = self.workgroup_sizes.before(id) {
            stack.push(Visit::first(earlier));
        }
    }
}

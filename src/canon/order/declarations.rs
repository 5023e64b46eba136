//! The order of types, constants and global variables.

use super::{FirstUses, WorkgroupSizes, sort_ids};
use crate::analyses::{Decorations, Traits};
use crate::canon::Digests;
use crate::spirv::grammar::Class;
use crate::spirv::{Id, IdMap, IdSet, Module, Op};

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum State {
    #[default]
    NotADeclaration,
    Waiting,
    Entered,
    Placed,
}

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
    let mut states: IdMap<State> = IdMap::new(module.global_id_count());
    declarations
        .iter()
        .for_each(|&id| states[id] = State::Waiting);
    // A cooperative matrix type may depend on the workgroup's size without naming it.
    let mut sizes = IdSet::default();
    module
        .with_op(&module.sections.preamble, Op::ExecutionModeId)
        .flat_map(|(_, mode)| mode.ids_from(1))
        .for_each(|id| _ = sizes.insert(id));
    let is_size = |id| {
        sizes.contains(id)
            || (decorations.traits(id).any(Traits::BUILT_IN)
                && module.op(id).class() == Class::Constant)
    };
    let key = |id| {
        let (kind, content, rank) = if is_size(id) {
            (2, u64::MAX, first_uses.rank(id))
        } else {
            sort_key(module, digests, first_uses, id)
        };
        u128::from(kind) << 96 | u128::from(content) << 32 | u128::from(rank)
    };
    let last_resort = |id| {
        if module.op(id) == Op::ExtInst {
            0
        } else {
            digests.of(id)
        }
    };
    let mut preferred = declarations.clone();
    sort_ids(&mut preferred, key, |a, b| {
        last_resort(a).cmp(&last_resort(b))
    });

    let mut order = Vec::with_capacity(preferred.len());
    let mut stack = Vec::with_capacity(64);
    for root in preferred {
        let is_placed = |used| states[used] == State::Placed;
        let needs_only_operands = !decorations.name_ids() && workgroup_sizes.before(root).is_none();
        if states[root] == State::Waiting
            && needs_only_operands
            && module.get(root).uses().all(is_placed)
        {
            states[root] = State::Placed;
            order.push(root);
            continue;
        }
        stack.push((root, false));
        while let Some((id, is_ready)) = stack.pop() {
            match states[id] {
                State::Waiting => {
                    states[id] = State::Entered;
                    stack.push((id, true));
                    let inst = module.get(id);
                    if decorations.name_ids() {
                        let start = stack.len();
                        stack.extend(decorations.named_ids(module, id).map(|used| (used, false)));
                        stack[start..]
                            .sort_by_key(|entry| (digests.of(entry.0), first_uses.rank(entry.0)));
                    }
                    let may_wait = |used| digests.is_forward_declared(used) && inst.op.is_type();
                    let needs = inst
                        .uses()
                        .filter(|&used| states[used] != State::Placed && !may_wait(used));
                    let start = stack.len();
                    stack.extend(needs.map(|used| (used, false)));
                    stack[start..].reverse();
                    stack.extend(workgroup_sizes.before(id).map(|earlier| (earlier, false)));
                }
                State::Entered if is_ready => {
                    states[id] = State::Placed;
                    order.push(id);
                }
                // Decorations that name each other: no order is right, so the input's is as good as any.
                State::Entered => return,
                State::Placed | State::NotADeclaration => {}
            }
        }
    }
    module.sections.declarations = order;
}

fn depends_on_its_place(module: &Module, id: Id) -> bool {
    match module.op(id) {
        Op::ExtInst => module
            .set_of(module.get(id))
            .is_none_or(|set| set.debug_info),
        op => op.is_line() || op.is_continuation() || op == Op::ExtInstWithForwardRefsKHR,
    }
}

fn sort_key(module: &Module, digests: &Digests, first_uses: &FirstUses, id: Id) -> (u8, u64, u32) {
    let inst = module.get(id);
    let by_content = |kind: u8, id: Id| (kind, digests.of(id), first_uses.rank(id));
    match inst.op {
        Op::TypeForwardPointer => by_content(0, inst.target()),
        // These pointers precede all that is not a type, since only a type may use one before its declaration.
        _ if digests.is_forward_declared(id) => by_content(1, id),
        Op::TypeVoid
        | Op::TypeBool
        | Op::TypeInt
        | Op::TypeFloat
        | Op::TypeVector
        | Op::TypeMatrix => by_content(2, id),
        // A variable is sorted by what its stable number is made from, so that its place is as stable.
        Op::Variable => (
            3,
            u64::from(inst.storage_class().0) << 48 | digests.of_decorations(id) >> 16,
            first_uses.rank(id),
        ),
        Op::Constant => (
            4,
            digests.of(inst.result_type()) << 32 | u64::from(inst.value() as u32),
            0,
        ),
        op if op.is_type() => by_content(5, id),
        // Non-semantic instructions are roots without a first use, so they keep their order.
        Op::ExtInst => (7, 0, 0),
        _ => (6, 0, first_uses.rank(id)),
    }
}

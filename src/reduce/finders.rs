//! The ways in which a module can be cut down. Each keeps a valid module valid, for any choice of its opportunities.

use crate::Pass;
use crate::maps::{Decorations, Traits, Types};
use crate::passes::context::Context;
use crate::passes::members::{Liveness, Plan, Reach, remove_members};
use crate::spirv::grammar::Class;
use crate::spirv::{Decoration, Id, IdSet, Insertions, Module, Op};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finder {
    /// Each pass on its own, stripping and dead code among them.
    Passes,
    EntryPoints,
    /// Stores and other effects, calls, and unused values.
    Instructions,
    /// Values become undefined.
    Values,
    /// Branches go the way of this condition.
    Branches(bool),
    /// Loops run once.
    Loops,
    /// Unused functions, variables, types and constants, and what only annotates.
    Globals,
    Members,
}

/// An instruction, and a member or the number of a pass.
pub type Opportunity = (Id, u32);

impl Finder {
    pub const ALL: [Self; 9] = [
        Self::Passes,
        Self::EntryPoints,
        Self::Instructions,
        Self::Loops,
        Self::Branches(true),
        Self::Branches(false),
        Self::Values,
        Self::Globals,
        Self::Members,
    ];

    pub fn find(self, module: &mut Module) -> Vec<Opportunity> {
        let mut decorations = Decorations::new(module);
        if self == Self::Passes {
            return (0..Pass::ALL.len() as u32).map(|number| (Id::NONE, number)).collect();
        } else if !module.opaque.is_empty() || module.has_continued_declarations() {
            return Vec::new();
        } else if self == Self::Members {
            let cx = Context::new(module, &mut decorations);
            return Liveness::find(&cx, Reach::Any).dead_members(cx.module);
        }
        let (module, types, used) = (&*module, Types::new(module, &decorations), used_ids(module));
        let is_computable = |id: Id| types.is_computable(module.type_of(id));
        let is_structure = |op: Op| {
            op.ends_block()
                || matches!(
                    op,
                    Op::Function
                        | Op::FunctionParameter
                        | Op::FunctionEnd
                        | Op::Label
                        | Op::SelectionMerge
                        | Op::LoopMerge
                )
        };
        // These two have to come in pairs.
        let is_optional = |id: Id| {
            !is_structure(module.op(id))
                && !matches!(module.op(id), Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT)
        };
        let found: Vec<Id> = match self {
            Self::EntryPoints => module.entry_points().map(|(id, _)| id).skip(1).collect(),
            Self::Instructions => module.sections.code().filter(|&id| is_optional(id) && !used.contains(id)).collect(),
            Self::Values => module
                .sections
                .code()
                .filter(|&id| is_optional(id) && is_computable(id) && !module.op(id).is_variable())
                .collect(),
            Self::Branches(way) => {
                let mut loop_exits = IdSet::default();
                let loops = module.sections.code().filter(|&id| module.op(id) == Op::LoopMerge);
                loops.for_each(|id| _ = loop_exits.insert(module.get(id).id(0)));
                let can_fold = |&id: &Id| match module.op(id) {
                    // A loop keeps its way out, since an endless one is seldom the smallest and may hang a device.
                    Op::BranchConditional => !loop_exits.contains(module.get(id).id(if way { 2 } else { 1 })),
                    op => op == Op::Switch && is_computable(module.get(id).id(0)),
                };
                module.sections.code().filter(can_fold).collect()
            }
            Self::Loops => module.sections.code().filter(|&id| module.op(id) == Op::LoopMerge).collect(),
            _ => {
                let functions = module.sections.functions.iter().map(|function| function.id());
                module
                    .sections
                    .globals()
                    .chain(functions)
                    .filter(|&id| !used.contains(id) && is_spare(module, &decorations, id))
                    .collect()
            }
        };
        found.into_iter().map(|id| (id, 0)).collect()
    }

    pub fn apply(self, cx: &mut Context<'_>, chosen: &[Opportunity]) {
        let mut is_chosen = IdSet::default();
        chosen.iter().for_each(|&(id, _)| _ = is_chosen.insert(id));
        let ids = chosen.iter().map(|&(id, _)| id);
        match self {
            Self::Passes => {}
            Self::Instructions => ids.for_each(|id| cx.module.remove(id)),
            Self::EntryPoints | Self::Globals => remove_globals(cx.module, &is_chosen),
            Self::Values => {
                for id in ids {
                    let undefined = cx.constants.undef(cx.module, cx.module.type_of(id));
                    cx.module.replace(id, undefined);
                }
            }
            Self::Branches(way) => {
                for id in ids {
                    let constant =
                        cx.constants.scalar(cx.module, cx.module.type_of(cx.module.get(id).id(0)), way.into());
                    cx.module.set_id(id, 0, constant);
                }
            }
            Self::Loops => cx.edit_bodies(|cx, body| run_loops_once(cx, body, &is_chosen)),
            Self::Members => {
                let mut plan = Plan::default();
                for dead in chosen.chunk_by(|a, b| a.0 == b.0) {
                    let mut is_kept = vec![true; cx.module.get(dead[0].0).operands().len()];
                    dead.iter().for_each(|&(_, member)| is_kept[member as usize] = false);
                    plan.insert(dead[0].0, &is_kept);
                }
                remove_members(cx, &plan);
            }
        }
    }

    /// The passes that finish what `apply` began.
    pub fn passes(self, chosen: &[Opportunity]) -> Vec<Pass> {
        match self {
            Self::Passes => chosen.iter().map(|&(_, number)| Pass::ALL[number as usize]).collect(),
            Self::Branches(_) => vec![Pass::Branches],
            Self::Loops => vec![Pass::Branches, Pass::Loops],
            _ => Vec::new(),
        }
    }
}

/// What something needs. Being named, decorated or listed as an interface does not count.
fn used_ids(module: &Module) -> IdSet {
    let mut used = IdSet::new(module.id_count());
    for inst in module.sections.all().map(|id| module.get(id)) {
        let count = if inst.op == Op::EntryPoint { 1 } else { usize::MAX };
        inst.uses().skip(inst.op.has_target().into()).take(count).for_each(|id| _ = used.insert(id));
    }
    used
}

fn is_spare(module: &Module, decorations: &Decorations, id: Id) -> bool {
    let inst = module.get(id);
    match (inst.op, inst.decoration()) {
        (_, Some((decoration, _))) => matches!(
            decoration,
            Decoration::RelaxedPrecision
                | Decoration::SpecId
                | Decoration::NoContraction
                | Decoration::Invariant
                | Decoration::Coherent
        ),
        (Op::Name | Op::MemberName | Op::SourceExtension | Op::ModuleProcessed | Op::Line | Op::NoLine, _) => true,
        // Without a LocalSize mode, the WorkgroupSize constant has to stay.
        (op, _) if op.class() == Class::Constant && decorations.traits(id).any(Traits::BUILT_IN) => {
            const LOCAL_SIZE: u32 = 17;
            let mut modes = module.with_op(&module.sections.preamble, Op::ExecutionMode);
            module.entry_points().count() == 1 && modes.any(|(_, mode)| mode.literal(1) == LOCAL_SIZE)
        }
        _ => module.has_result(id),
    }
}

fn remove_globals(module: &mut Module, doomed: &IdSet) {
    let mut functions = std::mem::take(&mut module.sections.functions);
    for function in functions.extract_if(.., |function| doomed.contains(function.id()) && function.prelude.is_empty()) {
        function.body.into_iter().for_each(|id| module.remove(id));
    }
    module.sections.functions = functions;
    module
        .sections
        .globals()
        .filter(|&id| doomed.contains(id))
        .collect::<Vec<Id>>()
        .into_iter()
        .for_each(|id| module.remove(id));
    for id in module.sections.preamble.clone() {
        let inst = module.get(id);
        let is_entry = |function: Id| module.entry_points().any(|(_, entry)| entry.entry_function() == function);
        match inst.op {
            Op::ExecutionMode | Op::ExecutionModeId if !is_entry(inst.target()) => module.remove(id),
            Op::EntryPoint => module.unlist(id, |variable| doomed.contains(variable)),
            _ => {}
        }
    }
}

/// Has each conditional break of the chosen loops stay in the first iteration and leave in the second.
fn run_loops_once(cx: &mut Context<'_>, body: &mut Vec<Id>, chosen: &IdSet) {
    cx.nesting.analyse(cx.module, body);
    let (blocks, mut insertions) = (&cx.nesting.blocks, Insertions::default());
    for header in blocks.all() {
        let Some(merge_instruction) =
            blocks.merge_instruction(cx.module, body, header).filter(|&id| chosen.contains(id))
        else {
            continue;
        };
        let [merge, continue_target] = [0, 1].map(|operand| cx.module.get(merge_instruction).id(operand));
        cx.module.rewrite(merge_instruction, Op::LoopMerge, Id::NONE, &[merge.word(), continue_target.word(), 0]);
        for exit in cx.nesting.sources(cx.module, body, blocks.of_label(merge)) {
            let branch = cx.module.get(blocks.terminator(body, exit));
            let (ty, stays_if_true) = (cx.module.type_of(branch.id(0)), branch.id(1) != merge);
            if branch.op == Op::BranchConditional {
                let mut operands = Vec::new();
                for &source in blocks.predecessors(header) {
                    let stays = !blocks.dominates(header, source);
                    operands.extend(
                        [
                            cx.constants.scalar(cx.module, ty, (stays == stays_if_true).into()),
                            blocks.label(body, source),
                        ]
                        .map(Id::word),
                    );
                }
                let condition = cx.module.create(Op::Phi, ty, &operands);
                insertions.before(blocks.span(header).start + 1, condition);
                cx.module.set_id(blocks.terminator(body, exit), 0, condition);
            }
        }
    }
    insertions.apply(cx.module, body);
}

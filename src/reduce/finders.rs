//! The ways in which a module can be cut down. Each keeps a valid module valid, for any choice of its opportunities.

use crate::analyses::{Decorations, Traits};
use crate::editor::{Editor, Origin};
use crate::passes::members::{Liveness, Plan, Reach, remove_members};
use crate::spirv::grammar::Class;
use crate::spirv::{Decoration, ExecutionMode, Id, IdSet, Module, Op};
use crate::{Options, Pass};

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
        let options = Options::default();
        let editor = Editor::new(module, &options);
        let module = editor.module();
        if self == Self::Passes {
            return (0..Pass::ALL.len() as u32)
                .map(|number| (Id::NONE, number))
                .collect();
        } else if !module.opaque.is_empty() || module.has_continued_declarations() {
            return Vec::new();
        } else if self == Self::Members {
            return Liveness::find(&editor, Reach::Any).dead_members(module);
        }
        let (types, used) = (editor.types(), used_ids(module));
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
                && !matches!(
                    module.op(id),
                    Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT
                )
        };
        let found: Vec<Id> = match self {
            Self::EntryPoints => module.entry_points().map(|(id, _)| id).skip(1).collect(),
            Self::Instructions => module
                .sections
                .code()
                .filter(|&id| is_optional(id) && !used.contains(id))
                .collect(),
            Self::Values => module
                .sections
                .code()
                .filter(|&id| is_optional(id) && is_computable(id) && !module.op(id).is_variable())
                .collect(),
            Self::Branches(way) => {
                let mut loop_exits = IdSet::default();
                let loops = module
                    .sections
                    .code()
                    .filter(|&id| module.op(id) == Op::LoopMerge);
                loops.for_each(|id| _ = loop_exits.insert(module.get(id).merge_block()));
                let can_fold = |&id: &Id| match module.op(id) {
                    // A loop keeps its way out, since an endless one is seldom the smallest and may hang a device.
                    Op::BranchConditional => !loop_exits.contains(if way {
                        module.get(id).false_label()
                    } else {
                        module.get(id).true_label()
                    }),
                    op => op == Op::Switch && is_computable(module.get(id).condition()),
                };
                module.sections.code().filter(can_fold).collect()
            }
            Self::Loops => module
                .sections
                .code()
                .filter(|&id| module.op(id) == Op::LoopMerge)
                .collect(),
            _ => {
                let functions = module
                    .sections
                    .functions
                    .iter()
                    .map(|function| function.id());
                module
                    .sections
                    .globals()
                    .chain(functions)
                    .filter(|&id| {
                        !used.contains(id) && is_optional_global(module, editor.decorations(), id)
                    })
                    .collect()
            }
        };
        found.into_iter().map(|id| (id, 0)).collect()
    }

    pub fn apply(self, editor: &mut Editor<'_>, chosen: &[Opportunity]) {
        let mut is_chosen = IdSet::default();
        chosen.iter().for_each(|&(id, _)| _ = is_chosen.insert(id));
        let ids = chosen.iter().map(|&(id, _)| id);
        match self {
            Self::Passes => {}
            Self::Instructions => ids.for_each(|id| editor.remove(id)),
            Self::EntryPoints | Self::Globals => remove_globals(editor, &is_chosen),
            Self::Values => {
                for id in ids {
                    let undefined = editor.undef(editor.type_of(id));
                    editor.replace(id, undefined);
                }
            }
            Self::Branches(way) => {
                for id in ids {
                    let constant =
                        editor.scalar(editor.type_of(editor.get(id).condition()), way.into());
                    editor.set_operand(id, 0, constant);
                }
            }
            Self::Loops => {
                editor.edit_functions(|editor, body| run_loops_once(editor, body, &is_chosen))
            }
            Self::Members => {
                let mut plan = Plan::default();
                for dead in chosen.chunk_by(|a, b| a.0 == b.0) {
                    let mut is_kept = vec![true; editor.get(dead[0].0).operands().len()];
                    dead.iter()
                        .for_each(|&(_, member)| is_kept[member as usize] = false);
                    plan.insert(dead[0].0, &is_kept);
                }
                remove_members(editor, &plan);
            }
        }
    }

    /// The passes that finish what `apply` began.
    pub fn passes(self, chosen: &[Opportunity]) -> Vec<Pass> {
        match self {
            Self::Passes => chosen
                .iter()
                .map(|&(_, number)| Pass::ALL[number as usize])
                .collect(),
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
        let count = if inst.op == Op::EntryPoint {
            1
        } else {
            usize::MAX
        };
        inst.uses()
            .skip(inst.op.has_target().into())
            .take(count)
            .for_each(|id| _ = used.insert(id));
    }
    used
}

fn is_optional_global(module: &Module, decorations: &Decorations, id: Id) -> bool {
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
        (
            Op::Name
            | Op::MemberName
            | Op::SourceExtension
            | Op::ModuleProcessed
            | Op::Line
            | Op::NoLine,
            _,
        ) => true,
        // Without a LocalSize mode, the WorkgroupSize constant has to stay.
        (op, _)
            if op.class() == Class::Constant && decorations.traits(id).any(Traits::BUILT_IN) =>
        {
            let mut modes = module.with_op(&module.sections.preamble, Op::ExecutionMode);
            module.entry_points().count() == 1
                && modes.any(|(_, mode)| mode.execution_mode() == ExecutionMode::LocalSize)
        }
        _ => module.has_result(id),
    }
}

fn remove_globals(editor: &mut Editor<'_>, chosen: &IdSet) {
    for index in 0..editor.sections.functions.len() {
        let function = &editor.sections.functions[index];
        if chosen.contains(function.id()) && function.prelude.is_empty() {
            editor.remove_function(index);
        }
    }
    let globals: Vec<Id> = editor
        .sections
        .globals()
        .filter(|&id| chosen.contains(id))
        .collect();
    globals.into_iter().for_each(|id| editor.remove(id));
    for id in editor.sections.preamble.clone() {
        let inst = editor.get(id);
        let is_entry = |function: Id| {
            editor
                .entry_points()
                .any(|(_, entry)| entry.entry_function() == function)
        };
        match inst.op {
            Op::ExecutionMode | Op::ExecutionModeId if !is_entry(inst.target()) => {
                editor.remove(id)
            }
            Op::EntryPoint => editor.unlist(id, |variable| chosen.contains(variable)),
            _ => {}
        }
    }
}

/// Has each conditional break of the chosen loops stay in the first iteration and leave in the second.
fn run_loops_once(editor: &mut Editor<'_>, body: &[Id], chosen: &IdSet) {
    let nesting = editor.nesting(body);
    let blocks = &nesting.blocks;
    for header in blocks.all() {
        let Some(merge_instruction) = blocks
            .merge_instruction(editor, body, header)
            .filter(|&id| chosen.contains(id))
        else {
            continue;
        };
        let (merge, continue_target) = (
            editor.get(merge_instruction).merge_block(),
            editor.get(merge_instruction).continue_target(),
        );
        editor.rewrite(
            merge_instruction,
            Op::LoopMerge,
            Id::NONE,
            &[merge.word(), continue_target.word(), 0],
        );
        for exit in nesting.sources(editor, body, blocks.of_label(merge)) {
            let branch = editor.get(blocks.terminator(body, exit));
            let (ty, stays_if_true) = (
                editor.type_of(branch.condition()),
                branch.true_label() != merge,
            );
            if branch.op == Op::BranchConditional {
                let mut operands = Vec::new();
                for &source in blocks.predecessors(header) {
                    let stays = !blocks.dominates(header, source);
                    operands.extend(
                        [
                            editor.scalar(ty, (stays == stays_if_true).into()),
                            blocks.label(body, source),
                        ]
                        .map(Id::word),
                    );
                }
                let position = blocks.span(header).start + 1;
                let condition = editor.insert(
                    position,
                    Origin::Serves(merge_instruction),
                    Op::Phi,
                    ty,
                    &operands,
                );
                editor.set_operand(blocks.terminator(body, exit), 0, condition);
            }
        }
    }
}

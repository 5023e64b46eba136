//! What each finder could remove or simplify, in the module's order.

use crate::Pass;
use crate::analyses::Traits;
use crate::editor::Editor;
use crate::passes::members::{Liveness, Reach};
use crate::spirv::grammar::Class;
use crate::spirv::{Decoration, ExecutionMode, Id, IdSet, Module, Op};

#[derive(Clone, Copy)]
pub struct Opportunity {
    /// The instruction, or `Id::NONE` for a pass.
    pub id: Id,
    /// Which member of a struct it is, or which of `Pass::ALL`.
    pub index: usize,
}

impl Opportunity {
    fn at(id: Id) -> Self {
        Self { id, index: 0 }
    }
}

pub fn passes() -> Vec<Opportunity> {
    (0..Pass::ALL.len())
        .map(|index| Opportunity {
            id: Id::NONE,
            index,
        })
        .collect()
}

/// The first entry point always stays.
pub fn later_entry_points(module: &Module) -> Vec<Opportunity> {
    let later = module.entry_points().skip(1);
    later.map(|(id, _)| Opportunity::at(id)).collect()
}

pub fn unused_instructions(module: &Module) -> Vec<Opportunity> {
    let used = used_ids(module);
    in_code(module, |id| {
        is_optional(module.op(id)) && !used.contains(id)
    })
}

pub fn computed_values(editor: &Editor<'_>) -> Vec<Opportunity> {
    in_code(editor, |id| {
        let op = editor.op(id);
        is_optional(op) && !op.is_variable() && has_computable_type(editor, id)
    })
}

/// The branches whose condition or selector can be made `condition`. A loop keeps its way out,
/// since an endless one is seldom the smallest and may hang a device.
pub fn foldable_branches(editor: &Editor<'_>, condition: bool) -> Vec<Opportunity> {
    let mut loop_exits = IdSet::default();
    for id in editor.sections.code() {
        if editor.op(id) == Op::LoopMerge {
            loop_exits.insert(editor.get(id).merge_block());
        }
    }

    in_code(editor, |id| {
        let branch = editor.get(id);
        match branch.op {
            Op::BranchConditional if condition => !loop_exits.contains(branch.false_label()),
            Op::BranchConditional => !loop_exits.contains(branch.true_label()),
            Op::Switch => has_computable_type(editor, branch.condition()),
            _ => false,
        }
    })
}

pub fn loops(module: &Module) -> Vec<Opportunity> {
    in_code(module, |id| module.op(id) == Op::LoopMerge)
}

pub fn unused_globals(editor: &Editor<'_>) -> Vec<Opportunity> {
    let used = used_ids(editor);
    let sections = &editor.sections;
    let functions = sections.functions.iter().map(|function| function.id());
    sections
        .globals()
        .chain(functions)
        .filter(|&id| !used.contains(id) && is_optional_global(editor, id))
        .map(Opportunity::at)
        .collect()
}

pub fn dead_members(editor: &Editor<'_>) -> Vec<Opportunity> {
    let liveness = Liveness::find(editor, Reach::Any);
    let dead = liveness.dead_members(editor.module());
    dead.into_iter()
        .map(|(id, member)| Opportunity {
            id,
            index: member as usize,
        })
        .collect()
}

fn in_code(module: &Module, is_suitable: impl Fn(Id) -> bool) -> Vec<Opportunity> {
    let suitable = module.sections.code().filter(|&id| is_suitable(id));
    suitable.map(Opportunity::at).collect()
}

fn has_computable_type(editor: &Editor<'_>, id: Id) -> bool {
    editor.types().is_computable(editor.type_of(id))
}

/// What something needs. Being named, decorated or listed as an interface does not count.
fn used_ids(module: &Module) -> IdSet {
    let mut used = IdSet::new(module.id_count());
    for id in module.sections.all() {
        let inst = module.get(id);
        if inst.op == Op::EntryPoint {
            used.insert(inst.entry_function());
            continue;
        }
        let targets = usize::from(inst.op.has_target());
        for operand in inst.uses().skip(targets) {
            used.insert(operand);
        }
    }
    used
}

/// Whether a function is still well formed without such an instruction.
fn is_optional(op: Op) -> bool {
    match op {
        Op::Function | Op::FunctionParameter | Op::FunctionEnd => false,
        Op::Label | Op::SelectionMerge | Op::LoopMerge => false,
        // These two have to come in pairs.
        Op::BeginInvocationInterlockEXT | Op::EndInvocationInterlockEXT => false,
        _ => !op.ends_block(),
    }
}

fn is_optional_global(editor: &Editor<'_>, id: Id) -> bool {
    let inst = editor.get(id);
    if let Some((decoration, _)) = inst.decoration() {
        return is_optional_decoration(decoration);
    }
    match inst.op {
        Op::Name | Op::MemberName | Op::SourceExtension | Op::ModuleProcessed => true,
        Op::Line | Op::NoLine => true,
        // Without a LocalSize mode, the WorkgroupSize constant has to stay.
        _ if is_built_in_constant(editor, id) => has_sole_entry_point_with_local_size(editor),
        _ => editor.has_result(id),
    }
}

fn is_optional_decoration(decoration: Decoration) -> bool {
    matches!(
        decoration,
        Decoration::RelaxedPrecision
            | Decoration::SpecId
            | Decoration::NoContraction
            | Decoration::Invariant
            | Decoration::Coherent
    )
}

fn is_built_in_constant(editor: &Editor<'_>, id: Id) -> bool {
    let is_constant = editor.op(id).class() == Class::Constant;
    is_constant && editor.decorations().traits(id).any(Traits::BUILT_IN)
}

fn has_sole_entry_point_with_local_size(module: &Module) -> bool {
    let mut modes = module.with_op(&module.sections.preamble, Op::ExecutionMode);
    module.entry_points().count() == 1
        && modes.any(|(_, mode)| mode.execution_mode() == ExecutionMode::LocalSize)
}

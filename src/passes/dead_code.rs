//! Removes the functions, variables, types and constants that no root reaches.
//!
//! A root is anything that the world outside the module can see or name. A live function is live whole. Names and
//! decorations keep nothing alive by themselves, but a live id's decorations keep their id operands.

use super::keep::is_interface;
use crate::analyses::{Calls, Decorations, FunctionRefs, Traits};
use crate::editor::Editor;
use crate::hash::Map;
use crate::options::Pass;
use crate::spirv::grammar::Class;
use crate::spirv::{Function, Id, IdSet, Module, Op, StorageClass};

/// Which kinds of dead things go. The others count as roots.
#[derive(Clone, Copy)]
struct Sweep {
    functions: bool,
    variables: bool,
    /// Constants and imports go with the types.
    types: bool,
    /// Resources, inputs and outputs are roots.
    keeps_bindings: bool,
    /// Payloads, hit attributes and the like are roots, though nothing names them.
    keeps_stage_storage: bool,
}

/// Removes the functions that no call reaches, before their contents can hinder or slow a later pass.
pub fn remove_uncalled_functions(editor: &mut Editor<'_>) {
    if editor.sections.functions.len() < 2 {
        return;
    } else if editor.may_name_anything() || editor.decorations().name_ids() {
        // Calls are then not all that can name a function.
        let only_functions = Sweep {
            functions: true,
            variables: false,
            types: false,
            keeps_bindings: true,
            keeps_stage_storage: true,
        };
        return sweep(editor, only_functions);
    }
    let (sections, calls) = (&editor.sections, Calls::new(editor));
    let outside = [&sections.preamble, &sections.declarations, &sections.tail]
        .into_iter()
        .flatten();
    let mut roots: Vec<Id> = sections.functions.iter().map(Function::id).collect();
    roots.retain(|&id| editor.decorations().traits(id).any(Traits::EXPOSED));
    outside
        .filter(|&&id| editor.op(id).may_name_a_function())
        .for_each(|&id| roots.extend(editor.get(id).uses()));
    let mut is_called = vec![false; sections.functions.len()];
    for index in calls.reached_from(roots.into_iter().filter_map(|id| calls.index(id))) {
        is_called[index] = true;
    }
    (0..is_called.len())
        .filter(|&index| !is_called[index])
        .for_each(|index| editor.remove_function(index));
}

pub fn remove_dead_code(editor: &mut Editor<'_>) {
    let [functions, variables, types] =
        [Pass::DeadFunctions, Pass::DeadVariables, Pass::DeadTypes].map(|pass| editor.runs(pass));
    let keeps_bindings = editor.options().keep.bindings;
    let keeps_stage_storage =
        editor.options().entry_point.is_none() || finds_variables_by_location(editor);
    sweep(
        editor,
        Sweep {
            functions,
            variables,
            types,
            keeps_bindings,
            keeps_stage_storage,
        },
    );
}

fn finds_variables_by_location(module: &Module) -> bool {
    const FINDERS: [Op; 3] = [Op::TraceNV, Op::TraceMotionNV, Op::ExecuteCallableNV];
    module.may_contain_any(&FINDERS)
        && module
            .sections
            .code()
            .any(|id| FINDERS.contains(&module.op(id)))
}

fn sweep(editor: &mut Editor<'_>, sweep: Sweep) {
    let refs = editor.function_refs();
    let (module, sections) = (editor.module(), &editor.sections);
    let opening = |function: &Function| 0..module.opening_length(&function.body);
    let with_kept_locals = sections.functions.iter().filter(|_| !sweep.variables);
    let marker = Marker {
        module,
        decorations: editor.decorations(),
        refs: &refs,
        kept_locals: with_kept_locals
            .map(|function| (function.id(), &function.body[opening(function)]))
            .collect(),
        sweep,
        live: IdSet::new(module.id_count()),
        pending: Vec::with_capacity(module.id_count() / 4),
    };
    let live = marker.mark();
    let globals = sections
        .preamble
        .iter()
        .chain(&sections.declarations)
        .copied();
    let mut dead: Vec<Id> = globals
        .filter(|&id| !live.contains(id) && module.has_result(id))
        .collect();
    for function in sections
        .functions
        .iter()
        .filter(|function| sweep.variables && live.contains(function.id()))
    {
        dead.extend(
            function.body[opening(function)]
                .iter()
                .filter(|&&id| !live.contains(id) && module.op(id).is_variable()),
        );
    }
    dead.into_iter().for_each(|id| editor.remove(id));
    for index in 0..editor.sections.functions.len() {
        if !live.contains(editor.sections.functions[index].id()) {
            editor.remove_function(index);
        }
    }
    remove_unused_groups(editor);
}

/// Removes the decoration groups that no surviving target has.
fn remove_unused_groups(editor: &mut Editor<'_>) {
    if !editor.may_contain(Op::DecorationGroup) {
        return;
    }
    let mut used = IdSet::default();
    for id in editor.sections.annotations.clone().into_iter().rev() {
        let inst = editor.get(id);
        match inst.op {
            Op::GroupDecorate | Op::GroupMemberDecorate
                if inst.ids_from(1).any(|target| !editor.is_removed(target)) =>
            {
                used.insert(inst.group());
            }
            Op::DecorationGroup if !used.contains(id) => editor.remove(id),
            _ => {}
        }
    }
}

struct Marker<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    sweep: Sweep,
    refs: &'a FunctionRefs,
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

    /// A non-semantic instruction may name something inside a function that is otherwise dead.
    fn reach_annotated_functions(&mut self) {
        if !self.module.may_name_anything() {
            return;
        }
        // Such instructions refer backward, so one walk from the last function finds them all.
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
        let preludes = sections
            .functions
            .iter()
            .flat_map(|function| &function.prelude);
        for &id in sections.preamble.iter().chain(&sections.declarations) {
            if self.module.op(id) != Op::TypeForwardPointer && (keep_all || self.is_root(id)) {
                self.reach(id);
            }
        }
        // Decoration groups and alias declarations are roots, since they can name other ids.
        if self.decorations.name_ids() || self.module.may_contain(Op::AliasDomainDeclINTEL) {
            let others = sections.debug.iter().chain(&sections.annotations);
            others
                .filter(|&&id| self.module.has_result(id))
                .for_each(|&id| self.reach(id));
        }
        preludes
            .chain(&sections.tail)
            .for_each(|&id| self.reach(id));
        for function in &sections.functions {
            if !self.sweep.functions || self.decorations.traits(function.id()).any(Traits::EXPOSED)
            {
                self.reach(function.id());
            }
        }
    }

    fn is_root(&self, id: Id) -> bool {
        let (inst, traits) = (self.module.get(id), self.decorations.traits(id));
        traits.any(Traits::EXPOSED)
            || match inst.op {
                Op::Variable | Op::UntypedVariableKHR => {
                    self.keeps_variables_in(inst.storage_class())
                }
                Op::ExtInstImport | Op::Undef => !self.sweep.types,
                op if op.is_type() => !self.sweep.types,
                op if op.class() == Class::Constant => {
                    !self.sweep.types || traits.any(Traits::BUILT_IN)
                }
                _ => true,
            }
    }

    fn keeps_variables_in(&self, storage: StorageClass) -> bool {
        if !self.sweep.variables || (self.sweep.keeps_bindings && is_interface(storage)) {
            return true;
        }
        if is_stage_storage(storage) {
            return self.sweep.keeps_stage_storage;
        }
        // An instruction might reach a vendor's storage without naming the variable.
        storage > StorageClass::StorageBuffer
    }

    #[inline]
    fn reach(&mut self, id: Id) {
        if !self.live.contains(id) {
            self.live.insert(id);
            self.pending.push(id);
        }
    }

    fn drain(&mut self) {
        let (module, decorations, refs) = (self.module, self.decorations, self.refs);
        while let Some(id) = self.pending.pop() {
            module.get(id).uses().for_each(|used| self.reach(used));
            if decorations.name_ids() {
                decorations
                    .named_ids(module, id)
                    .for_each(|used| self.reach(used));
            }
            if module.op(id) == Op::Function {
                let locals = self.kept_locals.get(&id).copied().unwrap_or_default();
                refs.of(id)
                    .iter()
                    .chain(locals)
                    .for_each(|&used| self.reach(used));
            }
        }
    }
}

/// The storage classes that only certain stages may have.
fn is_stage_storage(storage: StorageClass) -> bool {
    matches!(
        storage,
        StorageClass::TaskPayloadWorkgroupEXT
            | StorageClass::RayPayloadKHR
            | StorageClass::IncomingRayPayloadKHR
            | StorageClass::CallableDataKHR
            | StorageClass::IncomingCallableDataKHR
            | StorageClass::HitAttributeKHR
            | StorageClass::HitObjectAttributeNV
            | StorageClass::HitObjectAttributeEXT
            | StorageClass::ShaderRecordBufferKHR
            | StorageClass::TileImageEXT
            | StorageClass::TileAttachmentQCOM
            | StorageClass::NodePayloadAMDX
    )
}

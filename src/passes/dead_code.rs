//! Removes the functions, variables, types and constants that no root reaches.
//!
//! A root is anything that the world outside the module can see or name. A live function is live
//! whole. Names and decorations keep nothing alive by themselves, but a live id's decorations keep
//! their id operands.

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

impl Sweep {
    const ONLY_FUNCTIONS: Self = Self {
        functions: true,
        variables: false,
        types: false,
        keeps_bindings: true,
        keeps_stage_storage: true,
    };
}

/// Removes the functions that no call reaches, before their contents can hinder or slow a later
/// pass.
pub fn remove_uncalled_functions(editor: &mut Editor<'_>) {
    if editor.sections.functions.len() < 2 {
        return;
    }
    // Calls are then not all that can name a function.
    if editor.may_name_anything() || editor.decorations().have_id_parameters() {
        remove_unreached(editor, Sweep::ONLY_FUNCTIONS);
        return;
    }

    let calls = Calls::new(editor);
    let roots = root_functions(editor, &calls);
    let mut is_called = vec![false; editor.sections.functions.len()];
    for index in calls.reached_from(roots.into_iter()) {
        is_called[index] = true;
    }
    for (index, is_called) in is_called.into_iter().enumerate() {
        if !is_called {
            editor.remove_function(index);
        }
    }
}

/// The indices of the functions that are exported, or named outside all functions.
fn root_functions(editor: &Editor<'_>, calls: &Calls) -> Vec<usize> {
    let sections = &editor.sections;
    let mut roots = Vec::new();
    for (index, function) in sections.functions.iter().enumerate() {
        let traits = editor.decorations().traits(function.id());
        if traits.any(Traits::EXPOSED) {
            roots.push(index);
        }
    }
    for list in [&sections.preamble, &sections.declarations, &sections.tail] {
        for &id in list {
            if editor.op(id).may_name_a_function() {
                roots.extend(editor.get(id).uses().filter_map(|used| calls.index(used)));
            }
        }
    }
    roots
}

pub fn remove_dead_code(editor: &mut Editor<'_>) {
    let options = editor.options();
    let sweep = Sweep {
        functions: editor.runs(Pass::DeadFunctions),
        variables: editor.runs(Pass::DeadVariables),
        types: editor.runs(Pass::DeadTypes),
        keeps_bindings: options.keep.bindings,
        keeps_stage_storage: options.entry_point.is_none() || finds_variables_by_location(editor),
    };
    remove_unreached(editor, sweep);
}

fn finds_variables_by_location(module: &Module) -> bool {
    const FINDERS: [Op; 3] = [Op::TraceNV, Op::TraceMotionNV, Op::ExecuteCallableNV];

    let is_finder = |id| FINDERS.contains(&module.op(id));
    module.may_contain_any(&FINDERS) && module.sections.code().any(is_finder)
}

fn remove_unreached(editor: &mut Editor<'_>, sweep: Sweep) {
    let refs = editor.function_refs();
    let live = Marker::new(editor.module(), editor.decorations(), &refs, sweep).mark();

    for id in dead_declarations(editor, &live, sweep) {
        editor.remove(id);
    }
    for index in 0..editor.sections.functions.len() {
        if !live.contains(editor.sections.functions[index].id()) {
            editor.remove_function(index);
        }
    }
    remove_unused_groups(editor);
}

/// The dead globals, and the dead locals of live functions.
fn dead_declarations(module: &Module, live: &IdSet, sweep: Sweep) -> Vec<Id> {
    let sections = &module.sections;
    let globals = sections.preamble.iter().chain(&sections.declarations);
    let mut dead: Vec<Id> = globals
        .copied()
        .filter(|&id| !live.contains(id) && module.has_result(id))
        .collect();
    if !sweep.variables {
        return dead;
    }

    let is_dead_local = |&id: &Id| !live.contains(id) && module.op(id).is_variable();
    for function in &sections.functions {
        if live.contains(function.id()) {
            dead.extend(
                opening(module, function)
                    .iter()
                    .copied()
                    .filter(is_dead_local),
            );
        }
    }
    dead
}

/// The instructions before a function's code proper. The locals are among them.
fn opening<'a>(module: &Module, function: &'a Function) -> &'a [Id] {
    &function.body[..module.opening_length(&function.body)]
}

/// Removes the decoration groups that no surviving target has.
fn remove_unused_groups(editor: &mut Editor<'_>) {
    if !editor.may_contain(Op::DecorationGroup) {
        return;
    }

    // A group precedes its uses, so going backward meets them first.
    let mut used = IdSet::default();
    for id in editor.sections.annotations.clone().into_iter().rev() {
        let inst = editor.get(id);
        match inst.op {
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                let mut targets = inst.ids_from(1);
                if targets.any(|target| !editor.is_removed(target)) {
                    used.insert(inst.group());
                }
            }
            Op::DecorationGroup if !used.contains(id) => editor.remove(id),
            _ => {}
        }
    }
}

/// Finds all that the roots reach.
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

impl<'a> Marker<'a> {
    fn new(
        module: &'a Module,
        decorations: &'a Decorations,
        refs: &'a FunctionRefs,
        sweep: Sweep,
    ) -> Self {
        let mut kept_locals = Map::default();
        if !sweep.variables {
            for function in &module.sections.functions {
                kept_locals.insert(function.id(), opening(module, function));
            }
        }
        Self {
            module,
            decorations,
            sweep,
            refs,
            kept_locals,
            live: IdSet::new(module.id_count()),
            pending: Vec::with_capacity(module.id_count() / 4),
        }
    }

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
        let module = self.module;
        let sections = &module.sections;
        let keeps_all = module.has_continued_declarations();
        for &id in sections.preamble.iter().chain(&sections.declarations) {
            if module.op(id) != Op::TypeForwardPointer && (keeps_all || self.is_root(id)) {
                self.reach(id);
            }
        }

        // Decoration groups and alias declarations are roots, since they can name other ids.
        if self.decorations.have_id_parameters() || module.may_contain(Op::AliasDomainDeclINTEL) {
            for &id in sections.debug.iter().chain(&sections.annotations) {
                if module.has_result(id) {
                    self.reach(id);
                }
            }
        }

        for function in &sections.functions {
            self.reach_all(&function.prelude);
            if !self.sweep.functions || self.is_exposed(function.id()) {
                self.reach(function.id());
            }
        }
        self.reach_all(&sections.tail);
    }

    fn is_exposed(&self, id: Id) -> bool {
        self.decorations.traits(id).any(Traits::EXPOSED)
    }

    fn is_root(&self, id: Id) -> bool {
        if self.is_exposed(id) {
            return true;
        }
        let inst = self.module.get(id);
        match inst.op {
            Op::Variable | Op::UntypedVariableKHR => self.keeps_variables_in(inst.storage_class()),
            Op::ExtInstImport | Op::Undef => !self.sweep.types,
            op if op.is_type() => !self.sweep.types,
            op if op.class() == Class::Constant => {
                !self.sweep.types || self.decorations.traits(id).any(Traits::BUILT_IN)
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

    #[inline]
    fn reach_all(&mut self, ids: &[Id]) {
        for &id in ids {
            self.reach(id);
        }
    }

    /// Reaches all that the pending ids need, until none is left.
    fn drain(&mut self) {
        let module = self.module;
        let decorations = self.decorations;
        while let Some(id) = self.pending.pop() {
            for used in module.get(id).uses() {
                self.reach(used);
            }
            if decorations.have_id_parameters() {
                for named in decorations.named_ids(module, id) {
                    self.reach(named);
                }
            }
            if module.op(id) == Op::Function {
                self.reach_all(self.refs.of(id));
                if let Some(&locals) = self.kept_locals.get(&id) {
                    self.reach_all(locals);
                }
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

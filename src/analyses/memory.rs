//! What can change the memory behind each global variable.

use super::{Decorations, Traits, Types};
use crate::spirv::{ExecutionModel, Id, Module, Op, StorageClass};

/// Who can write a variable, and so for how long a value that is loaded from it stays true.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Memory {
    /// Other invocations may write it, or we cannot tell.
    #[default]
    Shared,
    /// Nothing changes it while the shader runs.
    ReadOnly,
    /// Only this invocation writes it, though perhaps in a call or through another pointer.
    PerInvocation,
    /// A local that is only ever loaded, stored and indexed, so every access is in plain sight.
    /// No global is of this kind: the `forward` pass gives it to the locals that it surveys.
    NonEscaping,
}

/// The stages in which each invocation has outputs of its own.
const STAGES_WITH_OWN_OUTPUTS: &[ExecutionModel] = &[
    ExecutionModel::Vertex,
    ExecutionModel::TessellationEvaluation,
    ExecutionModel::Geometry,
    ExecutionModel::Fragment,
];

/// The other stages outside ray tracing. A stage in neither list gets the most cautious answers.
const STAGES_WITH_SHARED_OUTPUTS: &[ExecutionModel] = &[
    ExecutionModel::TessellationControl,
    ExecutionModel::GLCompute,
    ExecutionModel::Kernel,
    ExecutionModel::TaskEXT,
    ExecutionModel::MeshEXT,
    ExecutionModel::TaskNV,
    ExecutionModel::MeshNV,
];

/// Each global variable, with the kind of its memory.
pub fn global_variables<'a>(
    module: &'a Module,
    decorations: &'a Decorations,
    types: &'a Types,
) -> impl Iterator<Item = (Id, Memory)> {
    let classifier = Classifier {
        module,
        decorations,
        types,
        outputs_are_private: all_stages(module, has_own_outputs),
        built_ins_are_constant: all_stages(module, has_constant_built_ins),
    };
    module
        .with_op(&module.sections.declarations, Op::Variable)
        .map(move |(id, _)| (id, classifier.memory_of(id)))
}

/// False for a module without entry points, whose code could be linked into any stage.
fn all_stages(module: &Module, test: fn(ExecutionModel) -> bool) -> bool {
    let mut entries = module.entry_points().peekable();
    entries.peek().is_some() && entries.all(|(_, entry)| test(entry.execution_model()))
}

fn has_own_outputs(stage: ExecutionModel) -> bool {
    STAGES_WITH_OWN_OUTPUTS.contains(&stage)
}

/// In ray tracing, a trace or a reported hit changes some built-in inputs.
fn has_constant_built_ins(stage: ExecutionModel) -> bool {
    has_own_outputs(stage) || STAGES_WITH_SHARED_OUTPUTS.contains(&stage)
}

struct Classifier<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    types: &'a Types,
    outputs_are_private: bool,
    built_ins_are_constant: bool,
}

impl Classifier<'_> {
    fn memory_of(&self, variable: Id) -> Memory {
        let storage = self.module.get(variable).storage_class();
        let pointee = self.module.pointee_of(variable);
        let traits = self.decorations.traits(variable) | self.types.traits(pointee);
        // A `BufferBlock` is writable, though its storage class is `Uniform`.
        if pointee.is_none() || traits.any(Traits::VOLATILE | Traits::BUFFER_BLOCK) {
            return Memory::Shared;
        }
        if self.is_read_only(storage, traits) {
            return Memory::ReadOnly;
        }

        // Linking may turn two exported or imported variables into one.
        let is_linked = traits.any(Traits::EXPOSED | Traits::IMPORTED);
        if is_linked || !self.types.is_plain(pointee) {
            return Memory::Shared;
        }
        match storage {
            StorageClass::Private => Memory::PerInvocation,
            StorageClass::Output if self.outputs_are_private => Memory::PerInvocation,
            _ => Memory::Shared,
        }
    }

    fn is_read_only(&self, storage: StorageClass, traits: Traits) -> bool {
        match storage {
            StorageClass::Input => self.built_ins_are_constant || !traits.any(Traits::BUILT_IN),
            StorageClass::Uniform | StorageClass::UniformConstant | StorageClass::PushConstant => {
                true
            }
            _ => false,
        }
    }
}

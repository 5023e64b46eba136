//! What can change the memory behind each global variable.

use super::{Decorations, Traits, Types};
use crate::spirv::{ExecutionModel, Id, Module, Op, StorageClass};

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
    NonEscaping,
}

pub fn global_variables(
    module: &Module,
    decorations: &Decorations,
    types: &Types,
) -> impl Iterator<Item = (Id, Memory)> {
    use ExecutionModel as Stage;
    let all_stages = |allowed: &[Stage]| {
        let mut stages = module
            .entry_points()
            .map(|(_, entry)| entry.execution_model())
            .peekable();
        stages.peek().is_some() && stages.all(|stage| allowed.contains(&stage))
    };
    let own_outputs = [
        Stage::Vertex,
        Stage::TessellationEvaluation,
        Stage::Geometry,
        Stage::Fragment,
    ];
    let shared_outputs = [
        Stage::TessellationControl,
        Stage::GLCompute,
        Stage::Kernel,
        Stage::TaskEXT,
        Stage::MeshEXT,
        Stage::TaskNV,
        Stage::MeshNV,
    ];
    let outputs_are_private = all_stages(&own_outputs);
    // In ray tracing, a trace or a reported hit changes some built-in inputs.
    let built_ins_are_constant = all_stages(&[&own_outputs[..], &shared_outputs].concat());

    module
        .with_op(&module.sections.declarations, Op::Variable)
        .map(move |(id, variable)| {
            let pointee = module.pointee_of(id);
            let traits = decorations.traits(id) | types.traits(pointee);
            let memory = match variable.storage_class() {
                _ if !pointee.is_some() || traits.any(Traits::VOLATILE | Traits::BUFFER_BLOCK) => {
                    Memory::Shared
                }
                StorageClass::Input if built_ins_are_constant || !traits.any(Traits::BUILT_IN) => {
                    Memory::ReadOnly
                }
                StorageClass::Uniform
                | StorageClass::UniformConstant
                | StorageClass::PushConstant => Memory::ReadOnly,
                // Linking may turn two of these into one.
                _ if traits.any(Traits::EXPOSED | Traits::IMPORTED) || !types.is_plain(pointee) => {
                    Memory::Shared
                }
                StorageClass::Private => Memory::PerInvocation,
                StorageClass::Output if outputs_are_private => Memory::PerInvocation,
                _ => Memory::Shared,
            };
            (id, memory)
        })
}

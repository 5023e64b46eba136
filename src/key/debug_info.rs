//! The instructions that a key leaves out wherever they stand.

use std::collections::HashMap;

use crate::spirv::{Id, IdSet, Inst, Module, Op};

const DEBUG_SETS: [&[u8]; 2] = [b"DebugInfo", b"OpenCL.DebugInfo.100"];
const DEBUG_SET_PREFIXES: [&[u8]; 2] = [
    b"NonSemantic.Shader.DebugInfo.",
    b"NonSemantic.Graph.DebugInfo.",
];
/// These only permit non-semantic instructions, and the ones that matter count by themselves.
const DEBUG_EXTENSIONS: [&[u8]; 2] = [
    b"SPV_KHR_non_semantic_info",
    b"SPV_KHR_relaxed_extended_instruction",
];

/// Strings and imports are not among them: those drop out by being unreachable.
pub fn find(module: &Module) -> IdSet {
    let (mut debug_sets, mut non_semantic_sets) = (IdSet::default(), IdSet::default());
    let mut pending = Vec::new();
    let mut notes_about: HashMap<Id, Vec<Id>> = HashMap::new();
    for id in module.ids() {
        let inst = module.get(id);
        match inst.op {
            Op::ExtInstImport if is_debug_set(&inst.text(0)) => _ = debug_sets.insert(id),
            Op::ExtInstImport if inst.text(0).starts_with(b"NonSemantic.") => {
                _ = non_semantic_sets.insert(id)
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR if debug_sets.contains(inst.import()) => {
                pending.push(id)
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR
                if non_semantic_sets.contains(inst.import()) =>
            {
                inst.uses()
                    .for_each(|used| notes_about.entry(used).or_default().push(id));
            }
            _ if is_core_debug_info(inst) => pending.push(id),
            _ => {}
        }
    }
    // A note about debug info cannot outlive it.
    let mut found = IdSet::new(module.id_count());
    while let Some(id) = pending.pop() {
        found.insert(id);
        pending.extend(notes_about.remove(&id).unwrap_or_default());
    }
    found
}

fn is_debug_set(name: &[u8]) -> bool {
    DEBUG_SETS.contains(&name)
        || DEBUG_SET_PREFIXES
            .iter()
            .any(|prefix| name.starts_with(prefix))
}

fn is_core_debug_info(inst: Inst<'_>) -> bool {
    match inst.op {
        Op::Source | Op::SourceContinued | Op::SourceExtension | Op::ModuleProcessed => true,
        Op::Name | Op::MemberName | Op::Line | Op::NoLine => true,
        Op::Extension => DEBUG_EXTENSIONS.contains(&&inst.text(0)[..]),
        _ => false,
    }
}

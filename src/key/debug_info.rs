//! The instructions that a key leaves out wherever they stand.

use std::collections::HashMap;

use crate::spirv::{Id, IdSet, Inst, Module, Op};

const DEBUG_SETS: [&[u8]; 2] = [b"DebugInfo", b"OpenCL.DebugInfo.100"];
const DEBUG_SET_PREFIXES: [&[u8]; 2] = [
    b"NonSemantic.Shader.DebugInfo.",
    b"NonSemantic.Graph.DebugInfo.",
];
/// These extensions only permit non-semantic instructions, and the instructions that matter count
/// by themselves.
const DEBUG_EXTENSIONS: [&[u8]; 2] = [
    b"SPV_KHR_non_semantic_info",
    b"SPV_KHR_relaxed_extended_instruction",
];

/// Strings and imports are not in the result: they drop out by being unreachable.
pub fn find(module: &Module) -> IdSet {
    let mut debug_sets = IdSet::default();
    let mut non_semantic_sets = IdSet::default();
    let mut pending = Vec::new();
    // For each id, the instructions of the other non-semantic sets that use it.
    let mut non_semantic_users: HashMap<Id, Vec<Id>> = HashMap::new();

    for id in module.ids() {
        let inst = module.get(id);
        match inst.op {
            Op::ExtInstImport => {
                let name = inst.text(0);
                if is_debug_set(&name) {
                    debug_sets.insert(id);
                } else if name.starts_with(b"NonSemantic.") {
                    non_semantic_sets.insert(id);
                }
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                if debug_sets.contains(inst.import()) {
                    pending.push(id);
                } else if non_semantic_sets.contains(inst.import()) {
                    for used in inst.uses() {
                        non_semantic_users.entry(used).or_default().push(id);
                    }
                }
            }
            _ if is_core_debug_info(inst) => pending.push(id),
            _ => {}
        }
    }

    // A non-semantic instruction cannot outlive the debug info that it uses.
    let mut found = IdSet::new(module.id_count());
    while let Some(id) = pending.pop() {
        found.insert(id);
        if let Some(users) = non_semantic_users.remove(&id) {
            pending.extend(users);
        }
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
        Op::Extension => DEBUG_EXTENSIONS.contains(&inst.text(0).as_slice()),
        _ => false,
    }
}

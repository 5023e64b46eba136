//! Removes the capabilities of the features and stages that specializing or choosing an entry point
//! has taken out.
//!
//! A device refuses a module for any capability that it lacks, used or not. Only optional
//! capabilities go, and one stays while the grammar names it for anything in the module. What a
//! removed capability implied is declared instead.

use std::collections::BTreeSet;

use crate::editor::Editor;
use crate::spirv::requirements::{opcode_enablers, operand_enablers};
use crate::spirv::{Capability, Id, Inst, Module, Op};

type Capabilities = BTreeSet<Capability>;

pub fn remove_optional_capabilities(editor: &mut Editor<'_>) {
    let declarations: Vec<(Id, Capability)> = editor
        .with_op(&editor.sections.preamble, Op::Capability)
        .map(|(id, inst)| (id, inst.capability()))
        .collect();
    let declared: Capabilities = declarations
        .iter()
        .map(|&(_, capability)| capability)
        .collect();
    let available = with_implied(&declared);
    if !is_understood(editor, &available) {
        return;
    }

    let kept = with_implied(&needed(editor, &available));
    for (id, capability) in declarations {
        if !kept.contains(&capability) {
            editor.remove(id);
        }
    }
    declare_missing(editor, &declared, &kept);

    let unneeded_extensions = &extensions_of(&available) - &extensions_of(&kept);
    remove_extensions(editor, &unneeded_extensions);
}

/// A capability that the tables lack may build on any other.
fn is_understood(module: &Module, available: &Capabilities) -> bool {
    let is_known = |capability: &Capability| capability.info().is_some();
    available.contains(&Capability::Shader)
        && available.iter().all(is_known)
        && !module.may_contain(Op::ConditionalCapabilityINTEL)
}

fn implied_by(capability: Capability) -> &'static [Capability] {
    capability.info().map_or(&[], |info| info.implies)
}

fn with_implied(capabilities: &Capabilities) -> Capabilities {
    let mut all = Capabilities::new();
    let mut pending: Vec<Capability> = capabilities.iter().copied().collect();
    while let Some(capability) = pending.pop() {
        if all.insert(capability) {
            pending.extend(implied_by(capability));
        }
    }
    all
}

/// The available capabilities that are not optional, or that some instruction may depend on.
fn needed(module: &Module, available: &Capabilities) -> Capabilities {
    let mut needed = available.clone();
    needed.retain(|capability| capability.info().is_some_and(|info| !info.is_optional));

    let mut shared_opcodes = Vec::new();
    for id in module.sections.all() {
        let inst = module.get(id);
        if is_shared_by_ray_features(inst.op) {
            shared_opcodes.push(inst);
        } else {
            needed.extend(dependencies(module, inst, available));
        }
    }

    let needed_elsewhere = needed.clone();
    for inst in shared_opcodes {
        let alternatives = dependencies(module, inst, available);
        let is_enabled = alternatives
            .iter()
            .any(|capability| needed_elsewhere.contains(capability));
        if !is_enabled {
            needed.extend(alternatives);
        }
    }
    needed
}

/// Ray queries and ray-tracing stages share these, and either one's capability will do.
fn is_shared_by_ray_features(op: Op) -> bool {
    matches!(
        op,
        Op::TypeAccelerationStructureKHR | Op::ConvertUToAccelerationStructureKHR
    )
}

/// The available capabilities that may be what allows an instruction.
fn dependencies(module: &Module, inst: Inst<'_>, available: &Capabilities) -> Vec<Capability> {
    let applies = |capability: &Capability| {
        available.contains(capability) && suits_width(module, inst, *capability)
    };
    let of_opcode: Vec<Capability> = opcode_enablers(module, inst)
        .iter()
        .copied()
        .filter(applies)
        .collect();
    let of_operands: Vec<Capability> = operand_enablers(inst).into_iter().filter(applies).collect();

    // A group operation and its opcode each allow several capabilities. The one that they share is
    // meant.
    let shared = of_opcode
        .iter()
        .find(|capability| of_operands.contains(capability));
    if let Some(&shared) = shared {
        return vec![shared];
    }
    [of_opcode, of_operands].concat()
}

/// The capabilities for atomics are each for numbers of one width, which the grammar does not
/// record.
fn suits_width(module: &Module, inst: Inst<'_>, capability: Capability) -> bool {
    let width = match capability {
        Capability::AtomicFloat16AddEXT | Capability::AtomicFloat16MinMaxEXT => 16,
        Capability::AtomicFloat32AddEXT | Capability::AtomicFloat32MinMaxEXT => 32,
        Capability::AtomicFloat64AddEXT
        | Capability::AtomicFloat64MinMaxEXT
        | Capability::Int64Atomics => 64,
        _ => return true,
    };
    let ty = if inst.op == Op::AtomicStore {
        module.type_of(inst.atomically_stored_value())
    } else {
        inst.result_type()
    };
    module.get(module.lane_type(ty)).bit_width() == width
}

/// Declares the kept capabilities that only a removed one implied.
fn declare_missing(editor: &mut Editor<'_>, declared: &Capabilities, kept: &Capabilities) {
    let implied: Capabilities = kept
        .iter()
        .flat_map(|&capability| implied_by(capability))
        .copied()
        .collect();
    for &capability in kept.iter().rev() {
        if !declared.contains(&capability) && !implied.contains(&capability) {
            editor.add_capability(capability);
        }
    }
}

fn extensions_of(capabilities: &Capabilities) -> BTreeSet<&'static [u8]> {
    let infos = capabilities
        .iter()
        .filter_map(|capability| capability.info());
    infos
        .flat_map(|info| info.extensions)
        .map(|name| name.as_bytes())
        .collect()
}

fn remove_extensions(editor: &mut Editor<'_>, names: &BTreeSet<&[u8]>) {
    for id in editor.sections.preamble.clone() {
        let inst = editor.get(id);
        if inst.op == Op::Extension && names.contains(&inst.text(0)[..]) {
            editor.remove(id);
        }
    }
}

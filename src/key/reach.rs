//! Which items count: the roots, and all that they refer to.

use super::items::{Attachment, Items, Operand, interface};
use crate::error::{Error, ErrorKind, Result};
use crate::spirv::{Decoration, Id, IdMap, IdSet, Inst, Op, StorageClass};

const IMPORT_LINKAGE: u32 = 1;

/// How far a decoration makes its target act without being referred to.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Exposure {
    #[default]
    Hidden,
    /// A built-in variable acts through an entry point's interface, but a `WorkgroupSize` constant
    /// by being there.
    UnlessAVariable,
    Always,
}

/// The items that can act, or be named from outside, though no instruction refers to them.
pub fn roots(items: &Items<'_>) -> Vec<Id> {
    let module = items.module;
    let mut interface_variables = IdSet::default();
    let mut own_exposures: IdMap<Exposure> = IdMap::default();
    for &item in &items.all {
        for variable in interface(module.get(item)) {
            interface_variables.insert(variable);
        }
        let exposures = items.attachments[item].iter().map(exposure_by);
        own_exposures[item] = exposures.max().unwrap_or_default();
    }

    let mut roots = Vec::new();
    for &item in &items.all {
        let mut exposure = own_exposures[item];
        for group in decoration_groups(items, item) {
            exposure = exposure.max(own_exposures[group]);
        }
        let is_in_interface = interface_variables.contains(item);
        if is_root(module.get(item), exposure, is_in_interface) {
            roots.push(item);
        }
    }
    roots
}

/// The groups that `OpGroupDecorate` applies to an item's first instruction.
fn decoration_groups(items: &Items<'_>, item: Id) -> impl Iterator<Item = Id> {
    items.attachments[item]
        .iter()
        .filter(|attachment| attachment.op == Op::GroupDecorate)
        .flat_map(Attachment::ids)
}

/// `first` is the item's first instruction.
fn is_root(first: Inst<'_>, exposure: Exposure, is_in_interface: bool) -> bool {
    match first.op {
        Op::DecorationGroup => false,
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => true,
        Op::Variable | Op::UntypedVariableKHR => {
            // In the later storage classes, an instruction may find a variable by its location, as
            // `OpTraceNV` does.
            let may_be_found_by_location = first.storage_class() > StorageClass::StorageBuffer;
            is_in_interface || may_be_found_by_location || exposure == Exposure::Always
        }
        _ => !first.has_result() || exposure != Exposure::Hidden,
    }
}

fn exposure_by(attachment: &Attachment) -> Exposure {
    let decorates_whole_target = matches!(
        attachment.op,
        Op::Decorate | Op::DecorateId | Op::DecorateString
    );
    if !decorates_whole_target {
        return Exposure::Hidden;
    }
    let [Operand::Literal(decoration), parameters @ ..] = &attachment.operands[..] else {
        return Exposure::Hidden;
    };

    match Decoration(*decoration) {
        Decoration::LinkageAttributes => match parameters.last() {
            Some(Operand::Literal(IMPORT_LINKAGE)) => Exposure::Hidden,
            _ => Exposure::Always,
        },
        Decoration::SpecId
        | Decoration::ReferencedIndirectlyINTEL
        | Decoration::HostAccessINTEL => Exposure::Always,
        Decoration::BuiltIn => Exposure::UnlessAVariable,
        _ => Exposure::Hidden,
    }
}

/// The roots and the items that they reach, in the module's order. Every id that these items use is
/// in one of them.
pub fn reachable(items: &Items<'_>, roots: &[Id]) -> Result<Vec<Id>> {
    let mut reached: IdSet = roots.iter().copied().collect();
    let mut pending = roots.to_vec();
    while let Some(item) = pending.pop() {
        for &id in &items.instructions[item] {
            let inst = items.module.get(id);
            let attached_ids = items.attachments[id].iter().flat_map(Attachment::ids);
            for used in inst.uses().chain(attached_ids) {
                let Some(used_item) = items.locations[used].item.some() else {
                    return Err(Error::new(ErrorKind::Misplaced {
                        what: inst.op.name(),
                        place: "with debug info as an operand",
                    }));
                };
                if reached.insert(used_item) {
                    pending.push(used_item);
                }
            }
        }
    }

    let all = items.all.iter().copied();
    Ok(all.filter(|&item| reached.contains(item)).collect())
}

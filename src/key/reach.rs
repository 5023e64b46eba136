//! Which items count: the roots, and all that they refer to.

use super::items::{Attachment, Items, Operand, interface};
use crate::error::{Error, ErrorKind, Result};
use crate::spirv::{Decoration, Id, IdMap, IdSet, Op, StorageClass};

/// The linkage type.
const IMPORT: u32 = 1;

/// How far a decoration makes its target act without being referred to.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Exposure {
    #[default]
    Hidden,
    /// A built-in variable acts through an entry point's interface, but a `WorkgroupSize` constant by being there.
    UnlessAVariable,
    Always,
}

/// The items that can act, or be named from outside, though no instruction refers to them.
pub fn roots(items: &Items<'_>) -> Vec<Id> {
    let module = items.module;
    let (mut listed, mut own) = (IdSet::default(), IdMap::<Exposure>::default());
    for &item in &items.all {
        interface(module.get(item)).for_each(|variable| _ = listed.insert(variable));
        own[item] = items.attachments[item]
            .iter()
            .map(exposure)
            .max()
            .unwrap_or_default();
    }
    let is_root = |&item: &Id| {
        let groups = items.attachments[item]
            .iter()
            .filter(|attachment| attachment.op == Op::GroupDecorate);
        let groups = groups
            .flat_map(|attachment| &attachment.operands)
            .filter_map(|group| group.id());
        let exposure = groups
            .map(|group| own[group])
            .fold(own[item], Exposure::max);
        let inst = module.get(item);
        match inst.op {
            Op::DecorationGroup => false,
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => true,
            // In the later storage classes, an instruction may find a variable by its location, as `OpTraceNV` does.
            Op::Variable | Op::UntypedVariableKHR => {
                listed.contains(item)
                    || inst.storage_class() > StorageClass::StorageBuffer
                    || exposure == Exposure::Always
            }
            _ => !inst.has_result() || exposure != Exposure::Hidden,
        }
    };
    items.all.iter().copied().filter(is_root).collect()
}

fn exposure(attachment: &Attachment) -> Exposure {
    let (
        Op::Decorate | Op::DecorateId | Op::DecorateString,
        [Operand::Literal(decoration), parameters @ ..],
    ) = (attachment.op, &attachment.operands[..])
    else {
        return Exposure::Hidden;
    };
    match (Decoration(*decoration), parameters) {
        (Decoration::LinkageAttributes, [.., Operand::Literal(IMPORT)]) => Exposure::Hidden,
        (Decoration::LinkageAttributes | Decoration::SpecId, _) => Exposure::Always,
        (Decoration::ReferencedIndirectlyINTEL | Decoration::HostAccessINTEL, _) => {
            Exposure::Always
        }
        (Decoration::BuiltIn, _) => Exposure::UnlessAVariable,
        _ => Exposure::Hidden,
    }
}

/// In the module's order. Every id that these items use is in one of them.
pub fn reachable(items: &Items<'_>, roots: &[Id]) -> Result<Vec<Id>> {
    let (mut reached, mut pending) = (IdSet::default(), roots.to_vec());
    roots.iter().for_each(|&root| _ = reached.insert(root));
    while let Some(item) = pending.pop() {
        for &id in &items.instructions[item] {
            let attached = items.attachments[id]
                .iter()
                .flat_map(|attachment| &attachment.operands);
            for used in items
                .module
                .get(id)
                .uses()
                .chain(attached.filter_map(|operand| operand.id()))
            {
                let what = items.module.op(id).name();
                let misplaced = || {
                    Error::new(ErrorKind::Misplaced {
                        what,
                        place: "with debug info as an operand",
                    })
                };
                let item = items.places[used].item.some().ok_or_else(misplaced)?;
                pending.extend(reached.insert(item).then_some(item));
            }
        }
    }
    Ok(items
        .all
        .iter()
        .copied()
        .filter(|&item| reached.contains(item))
        .collect())
}

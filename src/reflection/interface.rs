//! What the host binds or sets, and what passes between stages. Built-ins are none of it.

use std::fmt;

use super::annotations::{self, Applied, Target};
use super::members::{self, Member};
use super::{Context, globals, spelling};
use crate::hash::Digest;
use crate::spirv::grammar::Class;
use crate::spirv::{Decoration, Id, IdSet, Inst, Op, StorageClass};

/// How the outside addresses a variable.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Slot {
    Descriptor {
        set: u32,
        binding: u32,
    },
    PushConstants,
    /// A shader record, a payload or hit attributes, which have no number.
    Class(StorageClass),
    Location {
        class: StorageClass,
        location: u32,
    },
    SpecId(u32),
}

impl Slot {
    /// The first slot of its kind. A variable can move only within a kind.
    pub fn kind(self) -> Self {
        match self {
            Self::Descriptor { .. } => Self::Descriptor { set: 0, binding: 0 },
            Self::PushConstants | Self::Class(_) => self,
            Self::Location { class, .. } => Self::Location { class, location: 0 },
            Self::SpecId(_) => Self::SpecId(0),
        }
    }
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Descriptor { set, binding } => write!(f, "set {set}, binding {binding}"),
            Self::PushConstants => write!(f, "push constants"),
            Self::Class(class) => write!(f, "{class}"),
            Self::Location { class, location } => write!(f, "{class} location {location}"),
            Self::SpecId(id) => write!(f, "SpecId {id}"),
        }
    }
}

/// A variable, or a specialization constant.
pub struct Variable {
    pub id: Id,
    pub slot: Slot,
    pub name: Option<String>,
    /// Its type and qualifiers, without its members.
    pub description: String,
    /// A hash of all that the outside has to agree with, apart from the slot.
    pub layout: u64,
    pub members: Vec<Member>,
    /// The value of a specialization constant that the host does not set.
    pub default: Option<String>,
    pub is_used: bool,
}

/// In order of slot.
pub fn find(context: &Context<'_>) -> Vec<Variable> {
    let used = used_ids(context);
    let mut member_budget = members::Budget::default();
    let mut variables = Vec::new();
    for (id, inst) in globals(context.module) {
        let ty = data_type(context, inst);
        let Some(slot) = slot_of(context, id, ty) else {
            continue;
        };

        let block = members::without_arrays(context.module, ty);
        let annotations = &context.annotations;
        let mut variable = Variable {
            id,
            slot,
            name: annotations.name(id).or_else(|| annotations.name(block)),
            description: description(context, id, ty),
            layout: layout(context, id, ty),
            members: members::find(context, block, &mut member_budget),
            default: None,
            is_used: used.contains(id),
        };
        if let Slot::SpecId(_) = slot {
            let default = spelling::of_constant(context.module, &context.declarations, inst);
            variable.default = Some(default);
        }
        variables.push(variable);
    }
    variables.sort_by_key(|variable| variable.slot);
    variables
}

/// What code or a declaration refers to.
fn used_ids(context: &Context<'_>) -> IdSet {
    let module = context.module;
    let mut used = IdSet::new(module.id_count());
    for id in module.ids() {
        let inst = module.get(id);
        let only_mentions = inst.op == Op::EntryPoint
            || inst.op.class() == Class::Annotation
            || context.debug_info.contains(id);
        if !only_mentions {
            inst.for_each_use(|id| {
                used.insert(id);
            });
        }
    }
    used
}

fn data_type(context: &Context<'_>, inst: Inst<'_>) -> Id {
    match inst.op {
        Op::Variable => context.module.get(inst.result_type()).pointee(),
        Op::UntypedVariableKHR => inst.id(1),
        _ => inst.result_type(),
    }
}

fn slot_of(context: &Context<'_>, id: Id, ty: Id) -> Option<Slot> {
    let number = |decoration| context.annotations.number(id, decoration);
    let inst = context.module.get(id);
    if inst.op.class() == Class::Constant {
        return number(Decoration::SpecId).map(Slot::SpecId);
    }
    if !inst.op.is_variable() {
        return None;
    }

    let class = inst.storage_class();
    if class == StorageClass::PushConstant {
        return Some(Slot::PushConstants);
    }
    if needs_no_number(class) && number(Decoration::Location).is_none() {
        return Some(Slot::Class(class));
    }
    if let Some(binding) = number(Decoration::Binding) {
        let set = number(Decoration::DescriptorSet).unwrap_or(0);
        return Some(Slot::Descriptor { set, binding });
    }
    // A block may leave its locations to its members.
    let first_member = Target::member(members::without_arrays(context.module, ty), 0);
    let location = number(Decoration::Location).or_else(|| {
        context
            .annotations
            .number(first_member, Decoration::Location)
    })?;
    Some(Slot::Location { class, location })
}

fn needs_no_number(class: StorageClass) -> bool {
    matches!(
        class,
        StorageClass::ShaderRecordBufferKHR
            | StorageClass::RayPayloadKHR
            | StorageClass::IncomingRayPayloadKHR
            | StorageClass::CallableDataKHR
            | StorageClass::IncomingCallableDataKHR
            | StorageClass::HitAttributeKHR
            | StorageClass::TaskPayloadWorkgroupEXT
    )
}

/// The variable's qualifiers, apart from the one in its slot.
fn qualifiers<'a>(context: &'a Context<'_>, id: Id) -> impl Iterator<Item = Applied<'a>> {
    let qualifiers = context.annotations.qualifiers(id);
    qualifiers.filter(|&(decoration, _)| decoration != Decoration::Location)
}

fn description(context: &Context<'_>, id: Id, ty: Id) -> String {
    let mut description = context.declarations.get(ty).text.to_string();
    if let Some(class) = buffer_class(context, id) {
        description = format!("{class} {description}");
    }
    let block = members::without_arrays(context.module, ty);
    for qualifier in qualifiers(context, id).chain(context.annotations.qualifiers(block)) {
        description += &format!(", {}", spelling::of_decoration(qualifier));
    }
    description
}

fn buffer_class(context: &Context<'_>, id: Id) -> Option<StorageClass> {
    let inst = context.module.get(id);
    if !inst.op.is_variable() {
        return None;
    }
    let class = inst.storage_class();
    matches!(class, StorageClass::Uniform | StorageClass::StorageBuffer).then_some(class)
}

fn layout(context: &Context<'_>, id: Id, ty: Id) -> u64 {
    Digest::of(context.declarations.get(ty).layout)
        .with_all(buffer_class(context, id).map(|class| class.0))
        .with(annotations::digest(qualifiers(context, id)))
        .finish()
}

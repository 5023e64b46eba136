//! What the grammar says about capabilities. `tools/grammar_capabilities.py` lists those that count
//! as optional.

use super::generated::capabilities::{BUILT_IN, CAPABILITIES, GLSL, OPCODE, OPERANDS};
use super::{Capability, Decoration, Inst, Module};

pub struct CapabilityInfo {
    pub capability: Capability,
    /// Whether the capability only permits features, so that a module that uses none can drop it.
    pub is_optional: bool,
    /// The capabilities that it declares implicitly.
    pub implies: &'static [Capability],
    /// The removable extensions that have to stay as long as the capability does.
    pub extensions: &'static [&'static str],
}

pub const fn optional(
    capability: Capability,
    implies: &'static [Capability],
    extensions: &'static [&'static str],
) -> CapabilityInfo {
    CapabilityInfo {
        capability,
        is_optional: true,
        implies,
        extensions,
    }
}

pub const fn fixed(
    capability: Capability,
    implies: &'static [Capability],
    extensions: &'static [&'static str],
) -> CapabilityInfo {
    CapabilityInfo {
        capability,
        is_optional: false,
        implies,
        extensions,
    }
}

impl Capability {
    /// Returns `None` for a capability that is newer than the tables.
    pub fn info(self) -> Option<&'static CapabilityInfo> {
        let row = CAPABILITIES
            .binary_search_by_key(&self, |info| info.capability)
            .ok()?;
        Some(&CAPABILITIES[row])
    }
}

/// For opcodes or enumerants, sorted by number: the optional capabilities that each may depend on.
pub struct Enablers {
    pub is_mask: bool,
    pub values: &'static [(u32, &'static [Capability])],
}

impl Enablers {
    fn of(&self, value: u32) -> &'static [Capability] {
        match self
            .values
            .binary_search_by_key(&value, |&(number, _)| number)
        {
            Ok(row) => self.values[row].1,
            Err(_) => &[],
        }
    }

    fn add_to(&self, enablers: &mut Vec<Capability>, operand: u32) {
        if !self.is_mask {
            enablers.extend(self.of(operand));
            return;
        }
        for &(bit, capabilities) in self.values {
            if operand & bit != 0 {
                enablers.extend(capabilities);
            }
        }
    }
}

/// The optional capabilities that an instruction's opcode may depend on.
pub fn opcode_enablers(module: &Module, inst: Inst<'_>) -> &'static [Capability] {
    if module.set_of(inst).is_some_and(|set| set.glsl) {
        return GLSL.of(inst.instruction_number());
    }
    let (op, _) = inst.operation();
    OPCODE.of(op.0.into())
}

/// The optional capabilities that the enumerants among an instruction's operands may depend on.
pub fn operand_enablers(inst: Inst<'_>) -> Vec<Capability> {
    let mut enablers = Vec::new();
    let first_row = OPERANDS.partition_point(|&(op, ..)| op < inst.op);
    for &(op, place, kind) in &OPERANDS[first_row..] {
        if op != inst.op {
            break;
        }
        if let Some(&operand) = inst.operands().get(place) {
            kind.add_to(&mut enablers, operand);
        }
    }

    if let Some((Decoration::BuiltIn, &[built_in])) = inst.decoration() {
        BUILT_IN.add_to(&mut enablers, built_in);
    }
    enablers
}

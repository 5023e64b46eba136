//! What an instruction without an `FPFastMathMode` decoration assumes about its floats.
//!
//! The flags apply even to instructions that only move a value, such as a phi or a construct. So
//! where the default rules out NaN, infinity or the sign of zero, a new instruction could lose a
//! value that the old ones took care to keep.

use super::{Decorations, Traits};
use crate::spirv::{Capability, ExecutionMode, Id, Module, Op};

const NOT_NAN: u64 = 0x1;
const NOT_INF: u64 = 0x2;
const NO_SIGNED_ZERO: u64 = 0x4;
const FAST: u64 = 0x10;

#[derive(Default)]
pub struct FastMath {
    /// The widths of the float types that an `FPFastMathDefault` assumes something about, sorted.
    widths: Vec<u32>,
    /// Some instructions opt out of the client's default, which assumes everything.
    opts_out_of_client_default: bool,
}

impl FastMath {
    pub fn new(module: &Module, decorations: &Decorations) -> Self {
        if !module.has_capability(Capability::FloatControls2) {
            return Self::default();
        }

        let mut widths = Vec::new();
        let mut with_own_default = Vec::new();
        for (_, mode) in module.with_op(&module.sections.preamble, Op::ExecutionModeId) {
            let mut parameters = mode.ids_from(1);
            if mode.execution_mode() == ExecutionMode::FPFastMathDefault
                && let Some(target_type) = parameters.next()
                && let Some(flags) = parameters.next()
            {
                if may_rule_out_values(module, flags) {
                    widths.push(module.get(target_type).bit_width());
                }
                with_own_default.push(mode.target());
            }
        }
        widths.sort_unstable();
        with_own_default.sort_unstable();

        let uses_client_default = module
            .entry_points()
            .map(|(_, entry)| entry.entry_function())
            .any(|function| with_own_default.binary_search(&function).is_err());
        let has_flags = decorations.any_id_has(Traits::FAST_MATH);
        Self {
            widths,
            opts_out_of_client_default: uses_client_default && has_flags,
        }
    }

    pub fn assumes_values_of(&self, module: &Module, ty: Id) -> bool {
        if module.op(ty) != Op::TypeFloat {
            return false;
        }
        let width = module.get(ty).bit_width();
        self.opts_out_of_client_default || self.widths.binary_search(&width).is_ok()
    }
}

/// `flags` is a constant. One that can be specialized may come to have any flag.
fn may_rule_out_values(module: &Module, flags: Id) -> bool {
    match module.bits(flags) {
        Some(flags) => flags & (NOT_NAN | NOT_INF | NO_SIGNED_ZERO | FAST) != 0,
        None => true,
    }
}

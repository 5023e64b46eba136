//! The bits of glslang's `spirvbin_t::Options`, and the options that they stand for.

use super::{Ids, Options, Pass, StableIds};

pub const STRIP: u32 = 1 << 0;
pub const MAP_TYPES: u32 = 1 << 1;
pub const MAP_NAMES: u32 = 1 << 2;
pub const MAP_FUNCS: u32 = 1 << 3;
pub const DCE_FUNCS: u32 = 1 << 4;
pub const DCE_VARS: u32 = 1 << 5;
pub const DCE_TYPES: u32 = 1 << 6;
pub const OPT_LOADSTORE: u32 = 1 << 7;

const PASSES_BY_REMAP_BIT: [(u32, Pass); 7] = [
    (STRIP, Pass::Strip),
    (MAP_TYPES, Pass::Order),
    (DCE_FUNCS, Pass::DeadFunctions),
    (DCE_VARS, Pass::DeadVariables),
    (DCE_TYPES, Pass::DeadTypes),
    (DCE_TYPES, Pass::Merge),
    (OPT_LOADSTORE, Pass::Forward),
];

impl Options {
    /// What `spirv-remap` does for these bits of glslang's `spirvbin_t::Options`. `0xFF` is
    /// `--do-everything`.
    pub fn from_remap_bits(bits: u32) -> Self {
        let is_set = |bit: u32| bits & bit != 0;

        let passes = PASSES_BY_REMAP_BIT
            .into_iter()
            .filter(|&(bit, _)| is_set(bit))
            .map(|(_, pass)| pass);
        let mut options = Self::only(passes);

        options.stable_ids = StableIds {
            declarations: is_set(MAP_TYPES),
            names: is_set(MAP_NAMES),
            functions: is_set(MAP_FUNCS),
        };
        if is_set(MAP_TYPES) || is_set(MAP_NAMES) || is_set(MAP_FUNCS) {
            options.ids = Ids::Stable;
        }
        options
    }
}

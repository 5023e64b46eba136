//! Keeps the driver's own optimiser from blurring a comparison. Both sides get the same treatment.

use crate::support::words::{HEADER, instructions};

const OP_EXT_INST: u32 = 12;
const OP_DECORATE: u32 = 71;
const OP_LOOP_MERGE: u32 = 246;
const TYPES: std::ops::RangeInclusive<u32> = 19..=39;
/// From `OpFNegate` to `OpDot`.
const ARITHMETIC: std::ops::RangeInclusive<u32> = 127..=148;
const NO_CONTRACTION: u32 = 42;
const UNROLL: u32 = 1;
const DONT_UNROLL: u32 = 2;

/// Forbids fusing and reordering arithmetic, which the driver does differently to equivalent modules, and unrolling,
/// for which Mesa miscounts some loops whose counter wraps.
pub fn taken_literally(words: &[u32]) -> Vec<u32> {
    let opcode = |instruction: &[u32]| instruction[0] & 0xFFFF;
    let is_arithmetic =
        |instruction: &&[u32]| ARITHMETIC.contains(&opcode(instruction)) || opcode(instruction) == OP_EXT_INST;
    let results = instructions(words).filter(is_arithmetic).map(|instruction| instruction[2]);
    let mut decorations: Vec<u32> =
        results.flat_map(|result| [3 << 16 | OP_DECORATE, result, NO_CONTRACTION]).collect();
    let mut output = words[..HEADER].to_vec();
    for instruction in instructions(words) {
        if TYPES.contains(&opcode(instruction)) {
            output.append(&mut decorations);
        }
        let start = output.len();
        output.extend(instruction);
        if opcode(instruction) == OP_LOOP_MERGE {
            output[start + 3] = output[start + 3] & !UNROLL | DONT_UNROLL;
        }
    }
    output
}

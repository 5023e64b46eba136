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
    let words = without_contraction(words, |op| ARITHMETIC.contains(&op) || op == OP_EXT_INST);
    let mut output = words[..HEADER].to_vec();
    for instruction in instructions(&words) {
        let start = output.len();
        output.extend(instruction);
        if opcode(instruction) == OP_LOOP_MERGE {
            output[start + 3] = output[start + 3] & !UNROLL | DONT_UNROLL;
        }
    }
    output
}

/// Puts `NoContraction` on the results of these opcodes.
pub fn without_contraction(words: &[u32], is_wanted: impl Fn(u32) -> bool) -> Vec<u32> {
    let wanted = instructions(words).filter(|instruction| is_wanted(opcode(instruction)));
    let decorations: Vec<u32> = wanted
        .flat_map(|instruction| [3 << 16 | OP_DECORATE, instruction[2], NO_CONTRACTION])
        .collect();
    let before_types =
        instructions(words).take_while(|instruction| !TYPES.contains(&opcode(instruction)));
    let start = HEADER + before_types.map(<[u32]>::len).sum::<usize>();
    [&words[..start], &decorations, &words[start..]].concat()
}

fn opcode(instruction: &[u32]) -> u32 {
    instruction[0] & 0xFFFF
}

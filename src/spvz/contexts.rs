//! Where each group of contexts starts among the distributions, and among the flags. All are frozen
//! with the format.

use std::ops::Range;

/// The buckets whose digits can have a distribution.
pub const SHORT_DIGITS: Range<u32> = 4..12;
/// An exact number has a context for the digits of each of those buckets.
pub const DIGIT_CONTEXTS: usize = 8;
/// The classes of the latest unused value, with one for the end of a block.
pub const SHAPE_CLASSES: usize = 8;
/// The sizes of a list that a rank's context tells apart.
pub const RANK_SIZES: u32 = 6;
/// The ways in which the last two results can each have had the next free id, or not.
pub const RESULT_HISTORIES: usize = 4;
const RESULT_ROLES: usize = 8;
pub const TRUST_LEVELS: usize = 64;

// The contexts that have followers come first.
/// By the previous shape. The commonest have one for each class of the latest unused value.
pub const SHAPE: usize = 0;
/// How many shapes count as the commonest.
pub const SPLIT_SHAPES: usize = 12;
pub const SHAPE_CONTEXTS: usize = 200;
/// By the previous character.
pub const CHARACTER: usize = SHAPE + SHAPE_CONTEXTS;
/// How many contexts have followers.
pub const FOLLOWERS: usize = CHARACTER + 72;

/// A shape that is no follower: in declarations, and in code; and the digits of either.
pub const RARE_SHAPE: usize = FOLLOWERS;
pub const RARE_SHAPE_DIGITS: usize = RARE_SHAPE + 2;
/// A character that is no follower: its high half, and its low half by that.
pub const RARE_CHARACTER: usize = RARE_SHAPE_DIGITS + 2 * DIGIT_CONTEXTS;
/// A copy's distance and length.
pub const COPY: usize = RARE_CHARACTER + 9;
pub const LONG_NUMBER: usize = COPY + 2;
/// The module's version, generator, generator's version, schema and bound.
pub const HEADER: usize = LONG_NUMBER + 1;
/// A new shape's opcode, form and fixed literal.
pub const NEW_SHAPE: usize = HEADER + 5;
/// A new shape's kinds, by the kind before.
pub const KIND: usize = NEW_SHAPE + 3;
/// The kinds after `Kind::Open`, by the kind before the last.
pub const OPEN_KIND: usize = KIND + 10;
/// The four highest nibbles of a word, all but the first by the one before.
pub const NIBBLE: usize = OPEN_KIND + 10;
/// The digits of a literal, of a step and of a target.
pub const LITERAL_DIGITS: usize = NIBBLE + 49;
pub const STEP_DIGITS: usize = LITERAL_DIGITS + DIGIT_CONTEXTS;
pub const TARGET_DIGITS: usize = STEP_DIGITS + DIGIT_CONTEXTS;
/// An id's list, if it is a rare one: in declarations, and in code.
pub const RARE_SOURCE: usize = TARGET_DIGITS + DIGIT_CONTEXTS;
/// By list, and by its length.
pub const RANK: usize = RARE_SOURCE + 2;
/// An id in no list: a label or not, in a dense module or not.
pub const STEP: usize = RANK + 21 * RANK_SIZES as usize;
/// By the kind of instruction, and by how the last result was coded.
pub const RESULT: usize = STEP + 4;
pub const RESULT_NUMBER: usize = RESULT + RESULT_ROLES * RESULT_HISTORIES;
/// For shapes that have no sites of their own: two for each kind of operand, and the result type.
pub const SHARED_SITES: usize = RESULT_NUMBER + 3;
#[cfg(feature = "training")]
pub const OWN_SITES: usize = SHARED_SITES + 20;
pub const DISTRIBUTIONS: usize = 1088;

/// Whether the prediction holds, by the trust in it: for a shape, three classes of id, and a
/// literal.
pub const SHAPE_HIT: usize = 0;
pub const ID_HIT: usize = SHAPE_HIT + TRUST_LEVELS;
pub const LITERAL_HIT: usize = ID_HIT + 3 * TRUST_LEVELS;
/// Whether a word's low half is zero.
pub const ROUND: usize = LITERAL_HIT + TRUST_LEVELS;
/// Whether a result has the next free id, in the same contexts as `RESULT`.
pub const IS_NEXT_FREE: usize = ROUND + 1;
pub const FLAGS: usize = IS_NEXT_FREE + RESULT_ROLES * RESULT_HISTORIES;

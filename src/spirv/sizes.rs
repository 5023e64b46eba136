//! The sizes of instructions in words, by which passes price a change before they make it.

/// What stands before a value's operands: the opcode, the result type and the result id.
pub const BASE_WORDS: usize = 3;

// Decorations and declarations

/// A `RelaxedPrecision` decoration.
pub const RELAXED_WORDS: usize = 3;
pub const VECTOR_TYPE_WORDS: usize = 4;
pub const POINTER_TYPE_WORDS: usize = 4;
/// An `OpTypeFunction` without its parameters' types.
pub const FUNCTION_TYPE_WORDS: usize = 3;
/// An `OpConstant` of up to 32 bits.
pub const CONSTANT_WORDS: usize = BASE_WORDS + 1;
pub const NULL_WORDS: usize = BASE_WORDS;

// Memory

/// An `OpVariable` without an initializer.
pub const VARIABLE_WORDS: usize = BASE_WORDS + 1;
pub const LOAD_WORDS: usize = BASE_WORDS + 1;
pub const STORE_WORDS: usize = 3;
/// One index of an access chain, an extract or an insert.
pub const INDEX_WORDS: usize = 1;

// Values

pub const COPY_WORDS: usize = BASE_WORDS + 1;
pub const BINARY_OP_WORDS: usize = BASE_WORDS + 2;
/// An `OpCompositeConstruct` without its constituents.
pub const CONSTRUCT_WORDS: usize = BASE_WORDS;
/// An `OpVectorShuffle` without its components.
pub const SHUFFLE_WORDS: usize = BASE_WORDS + 2;
/// An `OpCompositeExtract` without its indices.
pub const EXTRACT_WORDS: usize = BASE_WORDS + 1;
/// An `OpCompositeExtract` with one index.
pub const MEMBER_EXTRACT_WORDS: usize = EXTRACT_WORDS + INDEX_WORDS;
/// An `OpCompositeInsert` without its indices.
pub const INSERT_WORDS: usize = BASE_WORDS + 2;
pub const DYNAMIC_EXTRACT_WORDS: usize = BASE_WORDS + 2;
pub const DYNAMIC_INSERT_WORDS: usize = BASE_WORDS + 3;

// Control flow

pub const LABEL_WORDS: usize = 2;
pub const BRANCH_WORDS: usize = 2;
pub const BRANCH_CONDITIONAL_WORDS: usize = 4;
pub const SELECTION_MERGE_WORDS: usize = 3;
/// An `OpSwitch` with only a default.
pub const SWITCH_WORDS: usize = 3;
/// An `OpPhi` without its inputs.
pub const PHI_WORDS: usize = BASE_WORDS;
pub const PHI_INPUT_WORDS: usize = 2;

// Functions

pub const FUNCTION_WORDS: usize = BASE_WORDS + 2;
pub const FUNCTION_END_WORDS: usize = 1;
pub const PARAMETER_WORDS: usize = BASE_WORDS;
/// An `OpFunctionCall` without its arguments.
pub const CALL_WORDS: usize = BASE_WORDS + 1;
pub const RETURN_WORDS: usize = 1;

//! An instruction's operands, by the names that the specification gives them.
//!
//! None of these checks the opcode. On an instruction without such an operand, each gives
//! `Id::NONE`, 0 or nothing.

use super::inst::{Inst, Uses};
use super::{Capability, Decoration, ExecutionMode, ExecutionModel, Id, Op, StorageClass};

// The bits of a mask of memory operands.
const VOLATILE: u32 = 0x1;
const ALIGNED: u32 = 0x2;
const NONTEMPORAL: u32 = 0x4;

/// Defines accessors for the operands that are one id at a fixed place.
macro_rules! id_operands {
    ($($(#[$doc:meta])* $name:ident = $operand:literal;)*) => {
        $($(#[$doc])*
        #[inline]
        pub fn $name(self) -> Id {
            self.id($operand)
        })*
    };
}

/// The instructions before the declarations.
impl<'a> Inst<'a> {
    id_operands! {
        /// What a name, decoration, execution mode or forward pointer is about.
        target = 0;
        /// The decoration group that an `OpGroupDecorate` or `OpGroupMemberDecorate` applies.
        group = 0;
        entry_function = 1;
    }

    pub fn capability(self) -> Capability {
        Capability(self.literal(0))
    }

    pub fn execution_model(self) -> ExecutionModel {
        ExecutionModel(self.literal(0))
    }

    pub fn execution_mode(self) -> ExecutionMode {
        ExecutionMode(self.literal(1))
    }

    pub fn entry_name(self) -> Vec<u8> {
        self.text(2)
    }

    /// The variables that an `OpEntryPoint` lists.
    pub fn interface(self) -> Uses<'a> {
        self.ids_from(2)
    }

    /// The member that a name or decoration is about, if it is about one.
    pub fn member(self) -> Option<u32> {
        match self.op {
            Op::MemberName
            | Op::MemberDecorate
            | Op::MemberDecorateString
            | Op::MemberDecorateIdEXT => Some(self.literal(1)),
            _ => None,
        }
    }

    /// The decoration that this instruction applies, and its parameters. Groups give `None`.
    pub fn decoration(self) -> Option<(Decoration, &'a [u32])> {
        let operand = match self.op {
            Op::Decorate | Op::DecorateId | Op::DecorateString => 1,
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => 2,
            _ => return None,
        };
        let parameters = self.operands().get(operand + 1..)?;
        Some((Decoration(self.literal(operand)), parameters))
    }
}

/// Types, constants and variables.
impl Inst<'_> {
    id_operands! {
        /// The component, column or element type, or the type of a struct's first member.
        element_type = 0;
        array_length = 1;
        /// The type that an `OpTypePointer` points at.
        pointee = 1;
        initializer = 1;
    }

    /// The width of an integer or float type.
    pub fn bit_width(self) -> u32 {
        self.literal(0)
    }

    pub fn is_signed(self) -> bool {
        self.literal(1) != 0
    }

    /// The number of a vector type's components, or of a matrix type's columns.
    pub fn component_count(self) -> u32 {
        self.literal(1)
    }

    /// The value of an `OpConstant`, or the default of an `OpSpecConstant`, as far as 64 bits.
    pub fn value(self) -> u64 {
        let low = u64::from(self.literal(0));
        let high = u64::from(self.literal(1));
        (high << 32) | low
    }

    /// The storage class of a variable or of a pointer type.
    pub fn storage_class(self) -> StorageClass {
        StorageClass(self.literal(0))
    }

    /// The opcode, or the one inside an `OpSpecConstantOp`, and the place of that opcode's first
    /// operand.
    pub fn operation(self) -> (Op, usize) {
        if self.op == Op::SpecConstantOp {
            (Op(self.literal(0) as u16), 1)
        } else {
            (self.op, 0)
        }
    }
}

/// Memory and values.
impl<'a> Inst<'a> {
    id_operands! {
        /// The address of a load or store, or the base of an access chain.
        pointer = 0;
        stored_value = 1;
        atomically_stored_value = 3;
        /// The only operand of a copy, a conversion or a negation, or the image that an instruction
        /// reads.
        operand = 0;
        left = 0;
        right = 1;
        /// The object that an `OpSelect` gives if its condition holds.
        true_value = 1;
        false_value = 2;
        /// The set of an extended instruction.
        import = 0;
    }

    /// The number of an extended instruction within its set.
    pub fn instruction_number(self) -> u32 {
        self.literal(1)
    }

    /// The first operand that an extended instruction's own definition lists.
    pub fn first_argument(self) -> Id {
        self.id(2)
    }

    /// Whether a load or store has a memory operand beyond an alignment or a caching hint.
    pub fn is_special_access(self) -> bool {
        let mask_operand = if self.op == Op::Store { 2 } else { 1 };
        self.literal(mask_operand) & !(ALIGNED | NONTEMPORAL) != 0
    }

    pub fn is_volatile_store(self) -> bool {
        self.literal(2) & VOLATILE != 0
    }

    /// The mask of image operands of a sample, fetch, gather or read. It is their only literal.
    pub fn image_operands(self) -> u32 {
        // The mask follows the coordinate, or else a depth reference or a component.
        for operand in [2, 3] {
            if self.id(operand).is_none() {
                return self.literal(operand);
            }
        }
        0
    }

    /// The indices of an `OpAccessChain` or `OpInBoundsAccessChain`.
    pub fn chain_indices(self) -> Uses<'a> {
        self.ids_from(1)
    }

    /// What an extract reads or an insert starts from, whether its index is a literal or dynamic.
    #[inline]
    pub fn composite(self) -> Id {
        let operand = if self.op == Op::CompositeInsert { 1 } else { 0 };
        self.id(operand)
    }

    /// What an insert puts in, whether its index is a literal or dynamic.
    #[inline]
    pub fn object(self) -> Id {
        let operand = match self.op {
            Op::VectorInsertDynamic => 1,
            _ => 0,
        };
        self.id(operand)
    }

    /// The literal indices of an `OpCompositeExtract` or `OpCompositeInsert`.
    #[inline]
    pub fn indices(self) -> &'a [u32] {
        let first = self.first_index_operand();
        self.operands().get(first..).unwrap_or_default()
    }

    #[inline]
    pub fn first_index(self) -> u32 {
        self.literal(self.first_index_operand())
    }

    #[inline(always)]
    fn first_index_operand(self) -> usize {
        if self.op == Op::CompositeInsert { 2 } else { 1 }
    }

    /// The index of an `OpVectorExtractDynamic` or `OpVectorInsertDynamic`.
    pub fn dynamic_index(self) -> Id {
        let operand = match self.op {
            Op::VectorInsertDynamic => 2,
            _ => 1,
        };
        self.id(operand)
    }

    /// The components that an `OpVectorShuffle` picks from its `left` and `right` vectors.
    pub fn components(self) -> &'a [u32] {
        self.operands().get(2..).unwrap_or_default()
    }
}

/// Functions and control flow.
impl<'a> Inst<'a> {
    id_operands! {
        function_type = 1;
        callee = 0;
        returned_value = 0;
        merge_block = 0;
        continue_target = 1;
        /// The label that an `OpBranch` leads to.
        target_label = 0;
        /// The condition of a branch or of an `OpSelect`, or the selector of an `OpSwitch`.
        condition = 0;
        true_label = 1;
        false_label = 2;
    }

    pub fn function_control(self) -> u32 {
        self.literal(0)
    }

    pub fn selection_control(self) -> u32 {
        self.literal(1)
    }

    pub fn loop_control(self) -> u32 {
        self.literal(2)
    }

    /// The arguments of an `OpFunctionCall`.
    pub fn arguments(self) -> Uses<'a> {
        self.ids_from(1)
    }

    /// The pairs of value and predecessor's label in an `OpPhi`.
    pub fn incoming(self) -> impl Iterator<Item = (Id, Id)> + Clone + use<'a> {
        self.operands()
            .chunks_exact(2)
            .map(|pair| (Id(pair[0]), Id(pair[1])))
    }

    /// The value that an `OpPhi` takes from its first predecessor.
    pub fn first_input(self) -> Id {
        self.id(0)
    }

    /// The labels to which a block's last instruction may branch.
    pub fn successors(self) -> Uses<'a> {
        let first_label = match self.op {
            Op::Branch => 0,
            Op::BranchConditional | Op::Switch => 1,
            // This is past the last operand, so there are none.
            _ => self.slot.len.into(),
        };
        self.ids_from(first_label)
    }
}

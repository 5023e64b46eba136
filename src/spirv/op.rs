//! The families of opcodes that the grammar does not name.

use super::Op;
use super::grammar::Class;

impl Op {
    /// The lowest opcode of an extension.
    pub const FIRST_VENDOR: u16 = 4096;

    pub fn is_type(self) -> bool {
        self.class() == Class::Type
    }

    pub fn is_extended(self) -> bool {
        matches!(self, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }

    pub fn is_variable(self) -> bool {
        matches!(self, Op::Variable | Op::UntypedVariableKHR)
    }

    pub fn is_line(self) -> bool {
        matches!(self, Op::Line | Op::NoLine)
    }

    pub fn is_merge(self) -> bool {
        matches!(self, Op::SelectionMerge | Op::LoopMerge)
    }

    /// Control flow that neither loops nor leaves the function.
    pub fn is_plain_control_flow(self) -> bool {
        matches!(
            self,
            Op::Label | Op::Branch | Op::BranchConditional | Op::Switch | Op::SelectionMerge
        )
    }

    /// True for arithmetic and shuffles, which lets a search for pointers skip much of a function.
    pub fn takes_no_pointer(self) -> bool {
        (Op::SNegate..=Op::LogicalNot).contains(&self)
            || matches!(self, Op::VectorShuffle | Op::CompositeExtract)
    }

    /// An access chain whose operands are a base and plain indices.
    pub fn is_access_chain(self) -> bool {
        matches!(self, Op::AccessChain | Op::InBoundsAccessChain)
    }

    /// Whether an operand may be a function. Names, decorations and non-semantic instructions do
    /// not count. Every opcode from `OpEnqueueKernel` on does.
    #[inline]
    pub fn may_name_a_function(self) -> bool {
        // One test of a range settles most code.
        if (Op::Variable..Op::EnqueueKernel).contains(&self) {
            return false;
        }
        self >= Op::EnqueueKernel
            || matches!(self, Op::FunctionCall | Op::EntryPoint | Op::ExecutionMode)
    }

    /// Whether an operand of an instruction in a function may be a label. Every opcode from `OpPhi`
    /// on counts.
    #[inline]
    pub fn may_name_a_label(self) -> bool {
        self >= Op::Phi || self.is_extended()
    }

    /// The instructions that hold more operands for the instruction before them.
    pub const CONTINUATIONS: [Op; 4] = [
        Op::TypeStructContinuedINTEL,
        Op::ConstantCompositeContinuedINTEL,
        Op::SpecConstantCompositeContinuedINTEL,
        Op::CompositeConstructContinuedINTEL,
    ];

    pub fn is_continuation(self) -> bool {
        Self::CONTINUATIONS.contains(&self)
    }

    #[inline]
    pub fn ends_block(self) -> bool {
        // One comparison settles most code.
        if self < Op::Branch {
            return false;
        }
        matches!(
            self,
            Op::Branch
                | Op::BranchConditional
                | Op::Switch
                | Op::Return
                | Op::ReturnValue
                | Op::Kill
                | Op::Unreachable
                | Op::TerminateInvocation
                | Op::IgnoreIntersectionKHR
                | Op::TerminateRayKHR
                | Op::EmitMeshTasksEXT
                | Op::AbortKHR
        )
    }

    /// A label, a merge instruction or a terminator.
    #[inline]
    pub fn shapes_graph(self) -> bool {
        (Op::LoopMerge..=Op::Label).contains(&self) || self.ends_block()
    }

    /// An instruction that only says something about its first operand, and does not keep that
    /// alive.
    pub fn has_target(self) -> bool {
        matches!(
            self,
            Op::Name
                | Op::MemberName
                | Op::Decorate
                | Op::DecorateId
                | Op::DecorateString
                | Op::MemberDecorate
                | Op::MemberDecorateString
                | Op::MemberDecorateIdEXT
                | Op::TypeForwardPointer
        )
    }
}

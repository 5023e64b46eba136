//! The passes feed each other, so they repeat until nothing changes. Real shaders take a few rounds. A budget of
//! instructions visited keeps the time linear for contrived ones, which a second run could then shrink further.

use crate::spirv::Module;

pub struct Budget(usize);

impl Budget {
    const ROUNDS: usize = 32;
    /// This gives a module of ordinary size hundreds of rounds more.
    const MINIMUM: usize = 1 << 20;

    pub fn new(module: &Module) -> Self {
        Self(Self::MINIMUM + Self::ROUNDS * module.sections.instruction_count())
    }

    /// Returns false once the budget has run out.
    pub fn spend(&mut self, instructions: usize) -> bool {
        self.0 = self.0.saturating_sub(instructions);
        self.0 > 0
    }
}

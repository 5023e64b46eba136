//! The passes feed each other, so they repeat until nothing changes. Real shaders take a few rounds. Rationing the
//! instructions visited keeps the time linear for contrived ones, which a second run could then shrink further.

use crate::spirv::Module;

pub struct Fuel(usize);

impl Fuel {
    const ROUNDS: usize = 32;
    /// Hundreds of rounds more for a module of ordinary size.
    const SPARE: usize = 1 << 22;

    pub fn new(module: &Module) -> Self {
        Self(Self::SPARE + Self::ROUNDS * module.sections.instruction_count())
    }

    /// False once it has run out.
    pub fn spend(&mut self, instructions: usize) -> bool {
        self.0 = self.0.saturating_sub(instructions);
        self.0 > 0
    }
}

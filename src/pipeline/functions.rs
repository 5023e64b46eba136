//! The passes that work on one function at a time.

use super::fuel::Fuel;
use crate::hash::{Digest, Map};
use crate::maps::Traits;
use crate::options::{Pass, Passes};
use crate::passes::context::Context;
use crate::passes::{branches, loops, memory, values};
use crate::spirv::{Id, Op};

/// The tables are sized by the module, so they are made once rather than for each function.
#[derive(Default)]
pub struct FunctionPasses {
    /// The state in which these passes last left each function. Most are still in it a round later.
    settled: Map<Id, u64>,
    owners: memory::PrivateOwners,
    places: memory::Places,
    values: values::ValueTables,
    demands: values::Demands,
    homes: loops::Homes,
}

impl FunctionPasses {
    pub fn run(&mut self, cx: &mut Context<'_>, owners: memory::PrivateOwners, passes: Passes, fuel: &mut Fuel) {
        self.owners = owners;
        // The context does not know what is declared during the round, so code that may use it gets another look.
        let (mut declared, mut has_unknowns) = (cx.module.sections.declarations.len(), false);
        cx.edit_bodies(|cx, body| {
            if self.settled.get(&body[0]).is_some_and(|&settled| settled == self.state(cx, body, passes)) {
                return;
            }
            let revision = cx.module.revision();
            self.simplify(cx, body, passes, fuel);
            let declarations = &cx.module.sections.declarations;
            let new = &declarations[std::mem::replace(&mut declared, declarations.len())..];
            has_unknowns |= new.iter().any(|&id| !cx.module.is_fixed(id));
            if !has_unknowns || cx.module.revision() == revision {
                self.settled.insert(body[0], self.state(cx, body, passes));
            }
        });
    }

    /// For when a type has changed under the code that uses it.
    pub fn unsettle(&mut self) {
        self.settled.clear();
    }

    /// A hash of all that the passes see of a function, but for the declarations that it names.
    fn state(&self, cx: &Context<'_>, body: &[Id], passes: Passes) -> u64 {
        let restrictions = [Traits::INVARIANT, Traits::FAST_MATH].map(|traits| cx.decorations.anywhere(traits));
        let start = Digest::of(passes.contains(Pass::Memory))
            .with(self.owners.digest(body[0]).unwrap_or(0))
            .with_all(restrictions);
        let with_instruction = |digest: Digest, &id: &Id| {
            let inst = cx.module.get(id);
            digest
                .with(u64::from(id.word()) << 32 | u64::from(inst.result_type().word()))
                .with(inst.op.0)
                .with_all(inst.operands().iter().copied())
        };
        body.iter().fold(start, with_instruction).finish()
    }

    fn simplify(&mut self, cx: &mut Context<'_>, body: &mut Vec<Id>, passes: Passes, fuel: &mut Fuel) {
        let runs = |pass| passes.contains(pass);
        // An invariant expression has to keep one shape in every shader, and vectorising depends on its other uses.
        let vectors = runs(Pass::Vectorise) && !cx.decorations.anywhere(Traits::INVARIANT);
        let (has_values, has_loops) = (runs(Pass::Values), runs(Pass::Loops));
        let mut loops_need_tidying = false;
        loop {
            let revision = cx.module.revision();
            if runs(Pass::Branches) || loops_need_tidying {
                branches::simplify_branches(cx, body);
            }
            if runs(Pass::Memory) {
                memory::promote_variables(cx, body, &self.owners, &mut self.places);
            }
            if has_values || vectors || loops_need_tidying {
                values::simplify_values(
                    cx,
                    body,
                    &mut self.values,
                    values::Scope { values: has_values || loops_need_tidying, vectors },
                );
                values::remove_dead_values(cx, body, &mut self.demands);
            }
            // Loops are judged by their size, so they wait until nothing else can shrink them.
            if cx.module.revision() == revision
                && (has_loops || vectors)
                && body.iter().any(|&id| cx.module.op(id) == Op::LoopMerge)
            {
                loops::simplify_loops(cx, body, &mut self.homes, loops::Scope { loops: has_loops, vectors });
                if cx.module.revision() != revision {
                    loops_need_tidying = true;
                    branches::simplify_branches(cx, body);
                }
            }
            if cx.module.revision() == revision || !fuel.spend(body.len()) {
                break;
            }
        }
    }
}

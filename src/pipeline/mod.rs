//! The order in which the passes run.

mod fuel;
mod functions;

use crate::maps::{Decorations, Mentions};
use crate::options::{Options, Pass, Passes};
use crate::passes::constant_operands::{lift_guards, place_guards};
use crate::passes::context::Context;
use crate::passes::dead_code::{Sweep, remove_dead_code, remove_uncalled_functions};
use crate::passes::refused_constants::RefusedConstants;
use crate::passes::stray_operands::StrayOperands;
use crate::passes::strip::{strip_leftovers, strip_stale_names};
use crate::passes::{forward, members, memory, merge, parameters, twin_functions};
use crate::spirv::{Id, Module, Op};
use fuel::Fuel;
use functions::FunctionPasses;

pub struct Pipeline<'a> {
    pub module: &'a mut Module,
    pub decorations: Decorations,
    options: &'a Options,
    has_unmerged_twins: bool,
}

impl<'a> Pipeline<'a> {
    pub fn new(module: &'a mut Module, options: &'a Options) -> Self {
        Self { decorations: Decorations::new(module), module, options, has_unmerged_twins: false }
    }

    fn runs(&self, pass: Pass) -> bool {
        self.options.passes.contains(pass)
    }

    /// Runs all but `Strip` and `Order`.
    pub fn run(&mut self) -> Mentions {
        loop {
            let mentions = self.run_once();
            // Dead code may have been all that kept a name, or kept two types apart.
            let revision = self.module.revision();
            if self.runs(Pass::Strip) {
                strip_stale_names(self.module, self.options);
            }
            if self.has_unmerged_twins {
                self.merge();
            }
            if self.module.revision() == revision {
                return mentions;
            }
        }
    }

    fn run_once(&mut self) -> Mentions {
        let asks_for_deep_passes = Passes::DEEP.into_iter().any(|pass| self.runs(pass));
        // Where what a dead function holds cannot hinder a pass, the last sweep is soon enough.
        let may_hinder = asks_for_deep_passes || self.module.has_notes();
        if self.runs(Pass::DeadFunctions) && (may_hinder || !self.runs(Pass::DeadTypes)) {
            remove_uncalled_functions(self.module, &self.decorations);
        }
        self.merge();
        let goes_deep = asks_for_deep_passes && allows_deep_passes(self.module);
        if (self.runs(Pass::Forward) || goes_deep) && !self.module.notes_reach_into_functions() {
            let refused = RefusedConstants::in_input(self.module, &self.decorations);
            let strays = StrayOperands::in_input(self.module);
            place_guards(self.module);
            let (mut fuel, mut functions) = (Fuel::new(self.module), FunctionPasses::default());
            while fuel.spend(self.module.sections.instruction_count()) {
                let revision = self.module.revision();
                if self.runs(Pass::Forward) {
                    forward::forward_loads_and_stores(self.module, &self.decorations);
                }
                if goes_deep {
                    self.deep_round(&mut functions, &mut fuel);
                }
                if !goes_deep || self.module.revision() == revision {
                    break;
                }
            }
            lift_guards(self.module);
            refused.hide_new_ones(self.module, &self.decorations);
            strays.copy_new_ones(self.module);
        }
        let mentions = self.sweep();
        if self.runs(Pass::Strip) {
            strip_leftovers(self.module);
        }
        mentions
    }

    fn merge(&mut self) {
        if self.runs(Pass::Merge) {
            self.has_unmerged_twins = merge::merge_duplicates(self.module, &self.decorations);
        }
    }

    /// Also commits all that is pending.
    fn sweep(&mut self) -> Mentions {
        let mentions = Mentions::gather(self.module, &self.decorations);
        let [functions, variables, types] =
            [Pass::DeadFunctions, Pass::DeadVariables, Pass::DeadTypes].map(|pass| self.runs(pass));
        if functions || variables || types {
            remove_dead_code(
                self.module,
                &self.decorations,
                &mentions,
                Sweep { functions, variables, types, keeps_bindings: self.options.keep.bindings },
            );
        } else {
            self.module.outside_functions(Module::commit_removals);
        }
        mentions
    }

    fn deep_round(&mut self, functions: &mut FunctionPasses, fuel: &mut Fuel) {
        let passes = self.options.passes;
        let mentions = self.sweep();
        let owners = memory::PrivateOwners::new(self.module, &self.decorations, &mentions);
        let mut cx = Context::new(self.module, &mut self.decorations);
        let revision = cx.module.revision();
        if passes.contains(Pass::Parameters) {
            parameters::simplify_parameters(&mut cx);
        }
        // Passing by value pays only once the callers' temporaries are gone.
        let passes = if cx.module.revision() == revision { passes } else { passes.with(Pass::Memory) };
        functions.run(&mut cx, owners, passes, fuel);
        cx.module.outside_functions(Module::commit_removals);
        if passes.contains(Pass::DeadMembers) && !self.options.keep.members {
            let revision = cx.module.revision();
            members::remove_dead_members(&mut cx, self.options.dead_block_members);
            if cx.module.revision() != revision {
                functions.unsettle();
            }
        }
        self.decorations = Decorations::new(self.module);
        if self.runs(Pass::Memory) {
            memory::unlist_unused_privates(self.module, &self.decorations);
        }
        self.merge();
        if passes.contains(Pass::MergeFunctions) && self.module.sections.functions.len() > 2 {
            twin_functions::merge_twin_functions(self.module, &self.decorations);
        }
    }
}

/// Debug info describes code as it was written, and these passes would not keep it true.
fn allows_deep_passes(module: &Module) -> bool {
    let has_lines =
        module.may_contain_any(&[Op::Line, Op::NoLine]) && module.sections.code().any(|id| module.op(id).is_line());
    let has_stray_notes = || {
        let is_stray = |pair: &[Id]| {
            let (before, after) = (module.op(pair[0]), module.op(pair[1]));
            let is_between_blocks = before.ends_block() || matches!(before, Op::Function | Op::FunctionParameter);
            (is_between_blocks && after.is_extended())
                || (before.is_extended() && (after == Op::Phi || after.is_variable()))
        };
        module.sections.functions.iter().any(|function| function.body.windows(2).any(is_stray))
    };
    let unfamiliar = [Op::CompositeConstructContinuedINTEL, Op::ConditionalCopyObjectINTEL, Op::LoopControlINTEL];
    !(has_lines
        || module.imports().any(|(_, set)| set.debug_info)
        || (module.has_notes() && has_stray_notes())
        || module.has_continued_declarations()
        || module.may_contain_any(&unfamiliar))
}

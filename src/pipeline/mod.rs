//! The order in which the stages run, and how often. `pass_table.rs` says which steps each stage has.

mod budget;
mod preconditions;
mod stages;

use crate::editor::Editor;
use crate::error::Result;
use crate::options::{Pass, Passes, Precondition};
use crate::passes::legalize::{self, ReadInput};
use crate::passes::{capabilities, entry_point, specialize};
use budget::Budget;
use stages::{FunctionStage, ModuleStage, Progress};

/// Runs the steps that come before all others.
pub fn prepare(editor: &mut Editor<'_>) {
    ModuleStage::Input.run(editor, &mut Progress::default());
}

/// Runs the remaining steps that are safe in a module with unknown instructions.
pub fn finish_opaque(editor: &mut Editor<'_>) {
    ModuleStage::Leftovers.run(editor, &mut Progress::default());
}

/// Runs all the remaining steps. Returns the ids of the specialization constants that were frozen.
pub fn optimise(editor: &mut Editor<'_>, read_input: ReadInput<'_>) -> Result<Vec<u32>> {
    let (options, requested, mut frozen) = (editor.options(), editor.passes(), Vec::new());
    if let Some(name) = &options.entry_point {
        editor.try_edit_module(|editor| entry_point::keep_only(editor, name))?;
    }
    let (mut specializes, progress) =
        (!options.specialization.is_empty(), &mut Progress::default());
    loop {
        ModuleStage::Start.run(editor, progress);
        let allowed = preconditions::allowed(editor, requested);
        if specializes
            || allowed
                .iter()
                .any(|pass| pass.precondition() > Precondition::Nothing)
        {
            legalize::before_passes(editor);
            if std::mem::take(&mut specializes) {
                frozen = specialize::specialize(editor)?;
            }
            run_rounds(editor, allowed, progress);
            legalize::after_passes(editor, read_input);
        }
        editor.set_passes(requested);
        if !options.specialization.is_empty() && editor.runs(Pass::DeadVariables) {
            editor.edit_module(specialize::unlist_unused_variables);
        }
        ModuleStage::DeadCode.run(editor, progress);
        ModuleStage::Leftovers.run(editor, progress);
        if !ModuleStage::Retry.run(editor, progress) {
            break;
        }
    }
    if !options.specialization.is_empty() {
        specialize::check_lengths(editor)?;
    }
    let removes_features = options.entry_point.is_some() || !options.specialization.is_empty();
    if removes_features && editor.runs(Pass::Capabilities) {
        editor.edit_module(capabilities::remove_optional_capabilities);
        editor.edit_module(capabilities::remove_unused_capabilities);
    }
    Ok(frozen)
}

fn run_rounds(editor: &mut Editor<'_>, passes: Passes, progress: &mut Progress) {
    let (mut budget, is_deep) = (Budget::new(editor), passes.overlaps(Passes::deep()));
    while budget.spend(editor.sections.instruction_count()) {
        editor.set_passes(passes);
        let mut changed = ModuleStage::Forwarding.run(editor, progress);
        // Forwarding finds all that it can in one run, unless a deep pass gives it more.
        if !is_deep {
            return;
        }
        changed |= ModuleStage::DeadCode.run(editor, progress)
            | ModuleStage::Inlining.run(editor, progress)
            | ModuleStage::Calls.run(editor, progress);
        changed |= editor
            .edit_changed_functions(|editor, index| simplify_function(editor, index, &mut budget));
        for stage in [
            ModuleStage::Types,
            ModuleStage::Globals,
            ModuleStage::Duplicates,
        ] {
            changed |= stage.run(editor, progress);
        }
        if !changed {
            return;
        }
    }
}

fn simplify_function(editor: &mut Editor<'_>, index: usize, budget: &mut Budget) {
    use FunctionStage::{Conditionals, ControlFlow, Expressions, Late, Variables};
    let (passes, mut progress) = (editor.passes(), Progress::default());
    loop {
        let size = editor.sections.functions[index].body.len();
        let mut run = |stage: FunctionStage| stage.run(editor, index, &mut progress);
        let mut changed = run(ControlFlow);
        while run(Conditionals) && budget.spend(size) {
            changed = true;
            run(ControlFlow);
        }
        changed |= run(Variables) | run(Expressions);
        if !changed && run(Late) {
            changed = true;
            run(ControlFlow);
        }
        if !changed || !budget.spend(editor.sections.functions[index].body.len()) {
            break;
        }
    }
    editor.set_passes(passes);
}

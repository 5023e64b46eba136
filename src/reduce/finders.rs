//! The ways in which a module can be cut down. Each keeps a valid module valid, for any choice of
//! its opportunities.

use super::edits;
use super::opportunities::{self, Opportunity};
use crate::editor::Editor;
use crate::spirv::Module;
use crate::{Options, Pass};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finder {
    /// Each pass on its own, stripping and dead code among them.
    Passes,
    EntryPoints,
    /// Stores and other effects, calls, and unused values.
    Instructions,
    /// Values become undefined.
    Values,
    /// Branches go the way of this condition.
    Branches(bool),
    /// Loops run once.
    Loops,
    /// Unused functions, variables, types and constants, and what only annotates.
    Globals,
    Members,
}

impl Finder {
    pub const ALL: [Self; 9] = [
        Self::Passes,
        Self::EntryPoints,
        Self::Instructions,
        Self::Loops,
        Self::Branches(true),
        Self::Branches(false),
        Self::Values,
        Self::Globals,
        Self::Members,
    ];

    pub fn find(self, module: &mut Module) -> Vec<Opportunity> {
        let options = Options::default();
        let editor = Editor::new(module, &options);
        let is_editable = editor.opaque.is_empty() && !editor.has_continued_declarations();
        match self {
            Self::Passes => opportunities::passes(),
            _ if !is_editable => Vec::new(),
            Self::EntryPoints => opportunities::later_entry_points(&editor),
            Self::Instructions => opportunities::unused_instructions(&editor),
            Self::Values => opportunities::computed_values(&editor),
            Self::Branches(condition) => opportunities::foldable_branches(&editor, condition),
            Self::Loops => opportunities::loops(&editor),
            Self::Globals => opportunities::unused_globals(&editor),
            Self::Members => opportunities::dead_members(&editor),
        }
    }

    pub fn apply(self, editor: &mut Editor<'_>, chosen: &[Opportunity]) {
        match self {
            Self::Passes => {}
            Self::EntryPoints | Self::Globals => edits::remove_globals(editor, chosen),
            Self::Instructions => edits::remove_instructions(editor, chosen),
            Self::Values => edits::make_undefined(editor, chosen),
            Self::Branches(condition) => edits::fix_conditions(editor, chosen, condition),
            Self::Loops => edits::run_loops_once(editor, chosen),
            Self::Members => edits::remove_dead_members(editor, chosen),
        }
    }

    /// The passes that finish what `apply` began.
    pub fn passes(self, chosen: &[Opportunity]) -> Vec<Pass> {
        match self {
            Self::Passes => chosen
                .iter()
                .map(|opportunity| Pass::ALL[opportunity.index])
                .collect(),
            Self::Branches(_) => vec![Pass::Branches],
            Self::Loops => vec![Pass::Branches, Pass::Loops],
            _ => Vec::new(),
        }
    }
}

//! Chooses the variables whose promotion takes no more words than it saves.

use super::flow::{Content, Flow, Node, Step};
use super::parts::written_in_part;
use super::variables::{Access, AccessKind, Survey, VariableId};
use crate::editor::Editor;
use crate::spirv::sizes::{
    COPY_WORDS, DYNAMIC_EXTRACT_WORDS, DYNAMIC_INSERT_WORDS, EXTRACT_WORDS, INSERT_WORDS,
    LOAD_WORDS, NULL_WORDS, PHI_INPUT_WORDS, PHI_WORDS, RELAXED_WORDS, STORE_WORDS,
};

/// A phi's operands have to fit in one instruction.
const MAX_PHI_INPUTS: usize = 32_000;

/// Returns whether each variable is to be promoted.
pub fn choose_variables(editor: &Editor<'_>, survey: &Survey, flow: &Flow) -> Vec<bool> {
    let mut ledger = Ledger::new(editor, survey);
    for &variable in &flow.abandoned {
        ledger.rule_out(variable);
    }
    for variable in written_in_part(editor, survey, flow) {
        ledger.rule_out(variable);
    }
    for (_, node) in flow.live_nodes() {
        match node_words(editor, survey, node) {
            Some(words) => ledger.charge(node.variable, words),
            None => ledger.rule_out(node.variable),
        }
    }
    for step in &flow.steps {
        let variable = survey.accesses[step.access].variable;
        ledger.charge(variable, step_words(editor, survey, flow, step));
    }

    (0..survey.variables.len())
        .map(|variable| ledger.pays(variable))
        .collect()
}

/// What promotion would gain. The parts of a variable share the account of the whole.
struct Ledger<'a, 'm> {
    editor: &'a Editor<'m>,
    survey: &'a Survey,
    /// The words that each variable still saves, or `None` once it is ruled out or makes a loss.
    gains: Vec<Option<usize>>,
}

impl<'a, 'm> Ledger<'a, 'm> {
    fn new(editor: &'a Editor<'m>, survey: &'a Survey) -> Self {
        let variables = survey.variables.iter();
        Self {
            editor,
            survey,
            gains: variables
                .map(|variable| Some(variable.words_saved))
                .collect(),
        }
    }

    fn rule_out(&mut self, variable: VariableId) {
        self.gains[self.survey.variables[variable].whole] = None;
    }

    /// Accounts for new instructions of so many words.
    fn charge(&mut self, variable: VariableId, words: usize) {
        if words == 0 {
            return;
        }
        // Nothing here knows where all invocations are active, so a cooperative matrix gets no new
        // instruction.
        let ty = self.survey.variables[variable].ty;
        if self.editor.types().holds_cooperative_matrix(ty) {
            self.rule_out(variable);
            return;
        }
        let gain = &mut self.gains[self.survey.variables[variable].whole];
        *gain = gain.and_then(|gain| gain.checked_sub(words));
    }

    fn pays(&self, variable: VariableId) -> bool {
        let variable = &self.survey.variables[variable];
        let Some(gain) = self.gains[variable.whole] else {
            return false;
        };
        // A variable that escapes survives its promotion, which would repeat for ever if it could
        // gain nothing.
        variable.is_promotable && (gain > 0 || !variable.escapes)
    }
}

/// The words that make a content into a value. Returns `None` if it cannot be made.
fn node_words(editor: &Editor<'_>, survey: &Survey, node: &Node) -> Option<usize> {
    let variable = &survey.variables[node.variable];
    let decoration_words = if variable.is_relaxed {
        RELAXED_WORDS
    } else {
        0
    };
    match &node.content {
        Content::Undefined if editor.can_make_null(variable.ty) => Some(NULL_WORDS),
        Content::Undefined => None,
        Content::Reloaded => Some(LOAD_WORDS),
        Content::Phi { inputs, .. } if inputs.len() > MAX_PHI_INPUTS => None,
        Content::Phi { inputs, .. } => {
            Some(PHI_WORDS + PHI_INPUT_WORDS * inputs.len() + decoration_words)
        }
        Content::Insert { access, .. } => {
            Some(partial_store_words(survey, &survey.accesses[*access]) + decoration_words)
        }
        Content::Value(_) | Content::Same(_) => Some(0),
    }
}

/// The words that take the place of a store to a part of a variable.
fn partial_store_words(survey: &Survey, store: &Access) -> usize {
    let indices = survey.path(store).len();
    let mut words = insert_words(indices);
    if store.picks_lane() {
        words += extract_words(indices) + DYNAMIC_INSERT_WORDS;
    }
    words
}

/// The words with which an access reads the content before it.
fn step_words(editor: &Editor<'_>, survey: &Survey, flow: &Flow, step: &Step) -> usize {
    let access = &survey.accesses[step.access];
    match access.kind {
        AccessKind::Load => load_words(editor, access, survey.path(access).len() - step.depth),
        kind if kind.is_escape() && flow.is_dirty(step.before) => STORE_WORDS,
        _ => 0,
    }
}

/// The words that take the place of a load, whose value lies `indices` deep in what is known.
fn load_words(editor: &Editor<'_>, load: &Access, indices: usize) -> usize {
    let mut words = if load.picks_lane() {
        extract_words(indices) + DYNAMIC_EXTRACT_WORDS
    } else if indices > 0 {
        extract_words(indices)
    } else if !editor.decorations().allow_replacing(load.id) {
        COPY_WORDS
    } else {
        return 0;
    };
    if editor.decorations().is_relaxed(load.id) {
        words += RELAXED_WORDS;
    }
    words
}

/// Without indices, no extract is needed.
fn extract_words(indices: usize) -> usize {
    if indices == 0 {
        0
    } else {
        EXTRACT_WORDS + indices
    }
}

/// Without indices, no insert is needed.
fn insert_words(indices: usize) -> usize {
    if indices == 0 {
        0
    } else {
        INSERT_WORDS + indices
    }
}

//! Keeps large arrays from becoming values that are written a part at a time.
//!
//! A variable that holds a large array is divided into its members, each with a flow of its own, if
//! every access picks one. Otherwise it is promoted only if no insert is left.

use super::flow::{Content, Flow, NodeId};
use super::variables::{Survey, Variable, VariableId};
use crate::editor::Editor;
use crate::hash::{Map, Set};
use crate::spirv::{Id, Op};
use crate::workarounds::spirv_cross;

/// The `values` pass makes a construct of no more members than this.
const MAX_FILL: usize = 64;

pub fn divide_large_arrays(editor: &Editor<'_>, survey: &mut Survey) {
    // Each round goes one index deeper.
    loop {
        let count = survey.variables.len();
        divide_once(editor, survey);
        if survey.variables.len() == count {
            return;
        }
    }
}

/// Adds a variable for each member that is accessed, and moves the accesses there.
fn divide_once(editor: &Editor<'_>, survey: &mut Survey) {
    let mut is_divisible: Vec<bool> = survey
        .variables
        .iter()
        .map(|variable| can_divide(editor, variable))
        .collect();
    for access in &survey.accesses {
        if survey.path(access).is_empty() {
            is_divisible[access.variable] = false;
        }
    }

    let mut parts: Map<(VariableId, u32), VariableId> = Map::default();
    for access in &mut survey.accesses {
        let parent = access.variable;
        if !is_divisible[parent] {
            continue;
        }
        let member = survey.paths.get(access.target.path)[0];
        let unused = survey.variables.len();
        let part = *parts.entry((parent, member)).or_insert(unused);
        if part == unused {
            let variable = part_of(editor, &survey.variables[parent], member);
            survey.variables.push(variable);
        }
        access.move_to_part(part);
    }
}

fn can_divide(editor: &Editor<'_>, variable: &Variable) -> bool {
    let has_known_start =
        variable.initializer.is_none() || editor.is_fixed_constant(variable.initializer);
    spirv_cross::has_costly_inserts(editor.types(), variable.ty)
        && !variable.escapes
        && has_known_start
}

fn part_of(editor: &Editor<'_>, parent: &Variable, member: u32) -> Variable {
    // A part without an initializer starts as null, so a null initializer needs no division.
    let initializer = match editor.op(parent.initializer) {
        Op::ConstantComposite => editor.get(parent.initializer).id(member as usize),
        _ => Id::NONE,
    };
    let decorations = editor.decorations();
    Variable {
        ty: editor.member_type(parent.ty, member),
        initializer,
        is_relaxed: parent.is_relaxed || decorations.is_member_relaxed(editor, parent.ty, member),
        words_saved: 0,
        ..*parent
    }
}

/// The variables that hold a large array, and whose inserts would stay. One may be listed more than
/// once.
pub fn written_in_part(editor: &Editor<'_>, survey: &Survey, flow: &Flow) -> Vec<VariableId> {
    let is_costly =
        |variable: &Variable| spirv_cross::has_costly_inserts(editor.types(), variable.ty);
    if !survey.variables.iter().any(is_costly) {
        return Vec::new();
    }

    let phi_inputs = flow
        .live_nodes()
        .flat_map(|(node, _)| flow.inputs_of(node))
        .copied();
    let mut written = Vec::new();
    for used in flow.read_nodes(survey).chain(phi_inputs) {
        let id = flow.resolve(used);
        let node = &flow.nodes[id];
        let variable = &survey.variables[node.variable];
        if !matches!(node.content, Content::Insert { .. }) || !is_costly(variable) {
            continue;
        }
        let member_count = editor.member_count(variable.ty);
        if !member_count.is_some_and(|count| ends_a_fill(survey, flow, id, count)) {
            written.push(node.variable);
        }
    }
    written
}

/// Whether the inserts that lead up to `node` set every member, so that they fold into one
/// construct.
fn ends_a_fill(survey: &Survey, flow: &Flow, mut node: NodeId, member_count: u32) -> bool {
    let mut members: Set<u32> = Set::default();
    for _ in 0..MAX_FILL {
        let Content::Insert { base, access } = flow.nodes[node].content else {
            return false;
        };
        let store = &survey.accesses[access];
        let &[member] = survey.path(store) else {
            return false;
        };
        if store.picks_lane() {
            return false;
        }

        members.insert(member);
        if members.len() == member_count as usize {
            return true;
        }
        node = flow.resolve(base);
    }
    false
}

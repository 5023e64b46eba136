//! Keeps large arrays from becoming values that are written a part at a time.
//!
//! A translator copies the whole array for each such insert. So a variable that holds a large array is divided into its
//! members, each with a flow of its own, if every access picks one. Otherwise it is promoted only if no insert is left.

use super::flow::{Flow, Node, NodeId};
use super::survey::{Survey, Variable};
use crate::editor::Editor;
use crate::hash::{Map, Set};
use crate::spirv::{Id, Op};

/// `values` makes a construct of no more members than this.
const MAX_FILL: usize = 64;

pub fn divide_large_arrays(editor: &Editor<'_>, survey: &mut Survey) {
    // Each round goes one index deeper.
    loop {
        let mut divides: Vec<bool> = survey
            .variables
            .iter()
            .map(|variable| can_divide(editor, variable))
            .collect();
        for access in survey
            .accesses
            .iter()
            .filter(|access| survey.path(access).is_empty())
        {
            divides[access.variable] = false;
        }
        let mut parts: Map<(usize, u32), usize> = Map::default();
        for index in 0..survey.accesses.len() {
            let parent = survey.accesses[index].variable;
            if !divides[parent] {
                continue;
            }
            let member = survey.path(&survey.accesses[index])[0];
            let part = *parts.entry((parent, member)).or_insert_with(|| {
                survey
                    .variables
                    .push(part_of(editor, &survey.variables[parent], member));
                survey.variables.len() - 1
            });
            survey.accesses[index].move_to_part(part);
        }
        if parts.is_empty() {
            return;
        }
    }
}

fn can_divide(editor: &Editor<'_>, variable: &Variable) -> bool {
    let has_known_start =
        !variable.initializer.is_some() || editor.is_fixed_constant(variable.initializer);
    editor.types().holds_large_array(variable.ty) && !variable.escapes && has_known_start
}

fn part_of(editor: &Editor<'_>, parent: &Variable, member: u32) -> Variable {
    // A part without an initializer starts as null, so a null initializer needs no division.
    let initializer = match editor.op(parent.initializer) {
        Op::ConstantComposite => editor.get(parent.initializer).id(member as usize),
        _ => Id::NONE,
    };
    Variable {
        ty: editor.member_type(parent.ty, member),
        initializer,
        is_relaxed: parent.is_relaxed
            || editor
                .decorations()
                .is_member_relaxed(editor, parent.ty, member),
        words_saved: 0,
        ..*parent
    }
}

/// The variables that hold a large array, and whose inserts would stay. One may be listed more than once.
pub fn written_in_part(editor: &Editor<'_>, survey: &Survey, flow: &Flow) -> Vec<usize> {
    let holds_large_array = |variable: &Variable| editor.types().holds_large_array(variable.ty);
    if !survey.variables.iter().any(holds_large_array) {
        return Vec::new();
    }
    let phi_inputs = flow
        .live_nodes()
        .flat_map(|(node, ..)| flow.inputs_of(node))
        .copied();
    let mut written = Vec::new();
    for node in flow
        .read_nodes(survey)
        .chain(phi_inputs)
        .map(|node| flow.resolve(node))
    {
        let index = flow.nodes[node].variable;
        let variable = &survey.variables[index];
        let is_insert = matches!(flow.nodes[node].kind, Node::Insert { .. });
        if is_insert
            && holds_large_array(variable)
            && !ends_a_fill(survey, flow, node, editor.member_count(variable.ty))
        {
            written.push(index);
        }
    }
    written
}

/// Whether the inserts that lead up to `node` set every member, so that they fold into one construct.
fn ends_a_fill(survey: &Survey, flow: &Flow, mut node: NodeId, member_count: Option<u32>) -> bool {
    let mut members: Set<u32> = Set::default();
    for _ in 0..MAX_FILL {
        let Node::Insert { base, access } = flow.nodes[node].kind else {
            return false;
        };
        let access = &survey.accesses[access];
        let &[member] = survey.path(access) else {
            return false;
        };
        if access.place.lane.is_some() {
            return false;
        }
        members.insert(member);
        if member_count == Some(members.len() as u32) {
            return true;
        }
        node = flow.resolve(base);
    }
    false
}

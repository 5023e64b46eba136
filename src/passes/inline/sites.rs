//! Where each call stands among its function's constructs.

use crate::analyses::Calls;
use crate::editor::Editor;
use crate::hash::Map;
use crate::spirv::{Id, Op};

#[derive(Clone, Copy, Default)]
pub struct Site {
    /// How many constructs lie around it.
    pub depth: usize,
    /// Whether its block cannot be split, as in a loop header or a continue construct.
    pub is_rigid: bool,
    pub is_in_loop: bool,
}

impl Site {
    /// Where a call comes to stand once its function has been inlined at `outer`.
    pub fn within(self, outer: Self) -> Self {
        Self {
            depth: self.depth + outer.depth,
            is_rigid: self.is_rigid || outer.is_rigid,
            is_in_loop: self.is_in_loop || outer.is_in_loop,
        }
    }
}

/// The site of every call in the module.
pub fn find_sites(editor: &mut Editor<'_>, calls: &Calls) -> Map<Id, Site> {
    let mut sites = Map::default();
    for index in 0..editor.sections.functions.len() {
        if !calls.callees(index).is_empty() {
            editor.edit_function(index, |editor, body| add_sites(editor, body, &mut sites));
        }
    }
    sites
}

fn add_sites(editor: &mut Editor<'_>, body: &[Id], sites: &mut Map<Id, Site>) {
    let nesting = editor.nesting(body);
    let blocks = &nesting.blocks;
    for block in blocks.all() {
        let heads_loop = blocks
            .merge_instruction(editor, body, block)
            .is_some_and(|id| editor.op(id) == Op::LoopMerge);
        let is_structured = blocks.is_regular() && blocks.is_reachable(block);
        let site = Site {
            depth: nesting.depth(block),
            is_rigid: heads_loop || nesting.is_in_continue(block) || !is_structured,
            is_in_loop: nesting.innermost_loop(block).is_some(),
        };
        for (call, _) in editor.with_op(&body[blocks.span(block)], Op::FunctionCall) {
            sites.insert(call, site);
        }
    }
}

//! Gives single uses of a value a stand-in for it.

use crate::editor::{Editor, Origin};
use crate::spirv::{Id, Module};

/// One operand of one instruction.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Use {
    pub user: Id,
    pub operand: usize,
}

impl Use {
    pub fn value(self, module: &Module) -> Id {
        module.get(self.user).id(self.operand)
    }
}

/// Inserts a stand-in for a value before a position in the body, and returns it.
pub type InsertStandIn = fn(&mut Editor<'_>, usize, Origin, Id) -> Id;

/// Points each use at a stand-in of its own. `uses` has to be in the order of the code.
pub fn redirect(editor: &mut Editor<'_>, uses: Vec<Use>, insert_stand_in: InsertStandIn) {
    let mut uses = uses.into_iter().peekable();
    editor.edit_functions(|editor, body| {
        for (position, &user) in body.iter().enumerate() {
            while let Some(found) = uses.next_if(|found| found.user == user) {
                let value = found.value(editor);
                let stand_in = insert_stand_in(editor, position, Origin::Serves(user), value);
                editor.set_operand(user, found.operand, stand_in);
            }
        }
    });
}

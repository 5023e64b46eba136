//! Copies the values that the passes have carried out of a construct, where naga or SPIRV-Cross
//! would not follow them. Both follow a copy. A second run removes the copy and makes it again.

use super::uses::{self, Use};
use crate::analyses::{Block, Blocks, Decorations};
use crate::editor::{Editor, Origin};
use crate::hash::Set;
use crate::spirv::{Decoration, Id, IdMap, Module, Op};
use crate::workarounds::{naga, spirv_cross};

/// How many instructions are searched for a definition in its user's own block.
const MAX_LOOK_BACK: usize = 64;

pub fn copy_into_scope(editor: &mut Editor<'_>) {
    let mut found = uses_out_of_scope(editor, editor.decorations());
    if found.is_empty() {
        return;
    }

    let input = editor.read_input();
    let in_input = Set::from_iter(uses_out_of_scope(&input, &Decorations::new(&input)));
    found.retain(|one| !in_input.contains(one));
    uses::redirect(editor, found, insert_copy);
}

fn insert_copy(editor: &mut Editor<'_>, position: usize, origin: Origin, value: Id) -> Id {
    let ty = editor.type_of(value);
    editor.insert(position, origin, Op::CopyObject, ty, &[value.word()])
}

/// The uses that a translator would not follow, in the order of the code.
fn uses_out_of_scope(module: &Module, decorations: &Decorations) -> Vec<Use> {
    let finder = Finder {
        module,
        decorations,
        has_relaxed_precision: has_relaxed_precision(module),
    };
    let mut scopes = Scopes::new();
    let mut found = Vec::new();
    for function in &module.sections.functions {
        let candidates = finder.candidates(&function.body);
        // Most functions have none, and are spared their graph.
        if candidates.is_empty() {
            continue;
        }

        scopes.analyse(module, &function.body);
        for candidate in candidates {
            let value = candidate.value(module);
            let user = candidate.user;
            if scopes.is_outside(user, value) || spirv_cross::omits_mirror(module, value, user) {
                found.push(candidate);
            }
        }
    }
    found
}

fn has_relaxed_precision(module: &Module) -> bool {
    module.sections.annotations.iter().any(|&id| {
        let decoration = module.get(id).decoration();
        matches!(decoration, Some((Decoration::RelaxedPrecision, _)))
    })
}

/// Where the values of one function are in scope. Its tables serve one function after another.
struct Scopes {
    blocks: Blocks,
    /// A global or a parameter has the entry block, whose values are in scope everywhere.
    defined_in: IdMap<Block>,
}

impl Scopes {
    fn new() -> Self {
        Self {
            blocks: Blocks::structural(),
            defined_in: IdMap::default(),
        }
    }

    fn analyse(&mut self, module: &Module, body: &[Id]) {
        self.blocks.analyse(module, body);
        for block in self.blocks.all() {
            for &id in &body[self.blocks.span(block)] {
                self.defined_in[id] = block;
            }
        }
    }

    /// Whether `user` can run, and stands outside the scope of `value`.
    fn is_outside(&self, user: Id, value: Id) -> bool {
        let defining = self.defined_in[value];
        let using = self.defined_in[user];
        // Code that never runs may name a value of another function, with a block of that one.
        if defining.index() >= self.blocks.len() || using.index() >= self.blocks.len() {
            return false;
        }
        self.blocks.is_reachable(using) && !self.blocks.is_in_scope(defining, using)
    }
}

struct Finder<'a> {
    module: &'a Module,
    decorations: &'a Decorations,
    has_relaxed_precision: bool,
}

impl Finder<'_> {
    /// The uses that would need a copy if they were out of scope.
    fn candidates(&self, body: &[Id]) -> Vec<Use> {
        let module = self.module;
        let mut candidates = Vec::new();
        for (position, &user) in body.iter().enumerate() {
            if self.has_relaxed_precision && spirv_cross::mirrors_operands_of(module.op(user)) {
                let inst = module.get(user);
                for operand in 0..inst.operands().len() {
                    let value = inst.id(operand);
                    if spirv_cross::may_misplace_mirror(module, self.decorations, value, user) {
                        candidates.push(Use { user, operand });
                    }
                }
            } else {
                for operand in naga::unfollowed_operands(module, user) {
                    let value = module.get(user).id(operand);
                    if self.may_be_from_another_block(value, &body[..position]) {
                        candidates.push(Use { user, operand });
                    }
                }
            }
        }
        candidates
    }

    fn may_be_from_another_block(&self, value: Id, code_before: &[Id]) -> bool {
        if value.is_none() || self.module.is_fixed_constant(value) {
            return false;
        }
        for &id in code_before.iter().rev().take(MAX_LOOK_BACK) {
            if self.module.op(id) == Op::Label {
                break;
            }
            if id == value {
                return false;
            }
        }
        true
    }
}

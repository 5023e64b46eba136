//! What each function needs from outside its code. Dead-code removal and ordering then need not read the code again.

use std::ops::Range;

use super::Decorations;
use crate::hash::Map;
use crate::spirv::{Id, Module};

pub struct Mentions {
    ids: Vec<Id>,
    by_function: Map<Id, Range<usize>>,
}

impl Mentions {
    /// Also applies the replacements that are pending in functions, since it visits every operand anyway.
    pub fn gather(module: &mut Module, decorations: &Decorations) -> Self {
        let by_function = Map::with_capacity_and_hasher(module.sections.functions.len(), Default::default());
        let mut mentions = Self { ids: Vec::with_capacity(module.id_count() / 2), by_function };
        // The function that last defined or mentioned each id.
        let mut seen_in = vec![Id::NONE; module.id_count()];
        let mut found = vec![Id::NONE; module.id_count() + 1];
        module.edit_bodies(|module, body| {
            let start = mentions.ids.len();
            let count = find_first_uses(module, body, &mut seen_in, &mut found);
            mentions.ids.extend_from_slice(&found[..count]);
            if decorations.name_ids() {
                let code = body.iter().filter(|&&id| !module.op(id).is_variable());
                mentions.ids.extend(code.flat_map(|&id| decorations.named_ids(module, id)));
            }
            mentions.by_function.insert(body[0], start..mentions.ids.len());
        });
        mentions
    }

    /// The globals, functions and locals that its code names, in order of first use. Forward references within the
    /// function are among them; what only the locals' declarations name is not.
    pub fn of(&self, function: Id) -> &[Id] {
        self.by_function.get(&function).map_or(&[], |range| &self.ids[range.clone()])
    }
}

/// Gives how many it has put in `found`.
#[inline(never)]
fn find_first_uses(module: &mut Module, body: &[Id], seen_in: &mut [Id], found: &mut [Id]) -> usize {
    let (function, mut count) = (body[0], 0);
    module.refresh_and_visit(
        body,
        #[inline(always)]
        |id, is_definition| {
            let is_new = std::mem::replace(&mut seen_in[id.word() as usize], function) != function;
            if !is_definition {
                // Without a branch, which would be unpredictable.
                found[count] = id;
                count += usize::from(is_new);
            }
        },
    );
    count
}

//! What each function needs from outside its code. Dead-code removal and ordering then need not read the code again.

use std::ops::Range;

use super::Decorations;
use crate::hash::Map;
use crate::spirv::{Id, IdMap, Module};

pub struct Mentions {
    ids: Vec<Id>,
    by_function: Map<Id, Range<usize>>,
}

impl Mentions {
    /// Also applies the replacements that are pending in functions, since it visits every operand anyway.
    pub fn gather(module: &mut Module, decorations: &Decorations) -> Self {
        let by_function = Map::with_capacity_and_hasher(module.sections.functions.len(), Default::default());
        let mut mentions = Self { ids: Vec::with_capacity(module.id_count() / 2), by_function };
        let mut seen_in = IdMap::new(module.id_count());
        module.edit_bodies(|module, body| {
            let start = mentions.ids.len();
            module.refresh_and_find_first_uses(body, &mut seen_in, &mut mentions.ids);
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

//! Chooses the results that get a tag, and their tags.
//!
//! The distance to a far definition changes with every edit in between, and a tag does not. Results that look alike get
//! the same tag in one module after another. Nothing here is part of the format: any choice decodes.

use super::shape::MAX_TAG;
use crate::analyses::Decorations;
use crate::hash::{Digest, Map};
use crate::spirv::{Id, IdMap, IdSet, Module, Op};

// Tuned for size under `tools/bench/run archive`.
/// How many results away a definition in code may be before it needs a tag.
const NEAR_IN_CODE: u32 = 100;
const NEAR_IN_DECLARATIONS: u32 = 2;
/// Beyond this, a tag that is there anyway beats a distance.
pub const NEAR_IF_TAGGED: u32 = 4;
/// The commonest globals get tags of one byte.
const RESERVED_TAGS: usize = 128;
/// A key in no more modules than this gets no tag of its own.
const RARE: usize = 4;

/// What the encoder knows about a module's results.
pub struct Outline {
    /// Each result's place among them, from 1.
    pub ordinals: IdMap<u32>,
    pub first_function: Id,
    /// What needs a tag, in order, each with a key that tells it from the others.
    pub wanted: Vec<(Id, u64)>,
}

impl Outline {
    pub fn new(module: &Module) -> Self {
        let mut ordinals = IdMap::new(module.id_count());
        // A result whose type an unknown instruction defines is coded as plain words.
        let is_result =
            |&id: &Id| module.has_result(id) && module.type_of(id).is_some() == module.has_type(id);
        module
            .ids()
            .filter(is_result)
            .zip(1..)
            .for_each(|(id, ordinal)| ordinals[id] = ordinal);
        let first_function = module
            .ids()
            .find(|&id| module.op(id) == Op::Function)
            .unwrap_or(module.next_id());
        let mut outline = Self {
            ordinals,
            first_function,
            wanted: Vec::new(),
        };
        let (mut needs_tag, mut latest) = (IdSet::new(module.id_count()), 0);
        for user in module.ids() {
            module.get(user).for_each_use(|used| {
                if !needs_tag.contains(used) && outline.prefers_tag(module, user, latest, used) {
                    needs_tag.insert(used);
                }
            });
            latest = latest.max(outline.ordinals[user]);
        }
        outline.wanted = outline.keys(module, &needs_tag);
        outline
    }

    /// `latest` is the ordinal of the last result before `user`.
    pub fn prefers_tag(&self, module: &Module, user: Id, latest: u32, used: Id) -> bool {
        let distance = latest.abs_diff(self.ordinals[used]);
        match module.op(used) {
            _ if self.ordinals[used] == 0 || module.op(user).precedes_declarations() => false,
            Op::Label => false,
            Op::Function | Op::TypeInt | Op::TypeFloat | Op::TypeVector => true,
            _ if user < self.first_function => distance > NEAR_IN_DECLARATIONS || used > user,
            Op::Variable | Op::FunctionParameter => true,
            _ => used < self.first_function || distance > NEAR_IN_CODE,
        }
    }

    fn keys(&self, module: &Module, needs_tag: &IdSet) -> Vec<(Id, u64)> {
        let decorations = Decorations::new(module);
        let mut looks: IdMap<u64> = IdMap::new(module.id_count());
        let mut lookalikes: Map<u64, u32> = Map::default();
        let (mut function, mut wanted) = (0, Vec::new());
        for id in module.ids().filter(|&id| self.ordinals[id] != 0) {
            let inst = module.get(id);
            let digest = Digest::of(inst.op.0);
            let is_global = id < self.first_function;
            let look = match inst.op {
                Op::Variable if is_global && decorations.digest(id) != 0 => digest
                    .with(inst.storage_class().0)
                    .with(decorations.digest(id)),
                Op::TypeStruct | Op::TypeArray => digest.with(looks[inst.element_type()]),
                _ if is_global || inst.op == Op::Function => digest
                    .with(looks[inst.result_type()])
                    .with_all(inst.operands_with(0, |used| looks[used]))
                    .with(decorations.digest(id)),
                _ => {
                    let operand = |used| {
                        if used < self.first_function {
                            looks[used]
                        } else {
                            module.op(used).0.into()
                        }
                    };
                    digest
                        .with(looks[inst.result_type()])
                        .with_all(inst.operands_with(0, operand))
                        .with(function)
                }
            };
            looks[id] = look.finish();
            if inst.op == Op::Function {
                function = looks[id];
            }
            if needs_tag.contains(id) {
                let earlier = lookalikes.entry(looks[id]).or_default();
                wanted.push((id, Digest::of(looks[id]).with(*earlier).finish()));
                *earlier += 1;
            }
        }
        wanted
    }
}

/// What is known of a key in this block.
#[derive(Default)]
struct Usage {
    modules: usize,
    /// The tag that it had last, or 0.
    tag: u32,
}

/// Hands out the tags of one block.
pub struct Tagger {
    keys: Map<u64, Usage>,
    /// Tags below this belong to the commonest globals.
    reserved: u32,
    /// No key has had this tag, or a later one, to itself.
    fresh: u32,
    /// The module that last took each tag.
    taken_by: Vec<u32>,
    module: u32,
}

impl Tagger {
    pub fn new<'a>(outlines: impl Iterator<Item = &'a Outline>) -> Self {
        let (mut keys, mut globals): (Map<u64, Usage>, Vec<u64>) = Default::default();
        for outline in outlines {
            for &(id, key) in &outline.wanted {
                let usage = keys.entry(key).or_default();
                usage.modules += 1;
                globals.extend((usage.modules == 1 && id < outline.first_function).then_some(key));
            }
        }
        let mut counts: Vec<usize> = globals.iter().map(|key| keys[key].modules).collect();
        counts.sort_unstable_by(|a, b| b.cmp(a));
        let too_few = counts.get(RESERVED_TAGS).copied().unwrap_or(0);
        let mut reserved = 1;
        for key in globals {
            if let Some(usage) = keys.get_mut(&key).filter(|usage| usage.modules > too_few) {
                usage.tag = reserved;
                reserved += 1;
            }
        }
        Self {
            keys,
            reserved,
            fresh: reserved,
            taken_by: vec![0; MAX_TAG as usize],
            module: 0,
        }
    }

    /// Tags count from 1. A result keeps 0 if they run out.
    pub fn assign(&mut self, outline: &Outline) -> IdMap<u32> {
        self.module += 1;
        let mut tags: IdMap<u32> = IdMap::default();
        for &(id, key) in &outline.wanted {
            let usual = self.keys[&key].tag;
            if std::mem::replace(&mut self.taken_by[usual as usize], self.module) != self.module {
                tags[id] = usual;
            }
        }
        let mut shared = self.reserved..MAX_TAG;
        for &(id, key) in &outline.wanted {
            let Some(usage) = self.keys.get_mut(&key).filter(|_| tags[id] == 0) else {
                continue;
            };
            // Rare keys share the low tags, which are cheaper to write.
            let mut own = self.fresh..if usage.modules > RARE { MAX_TAG } else { 0 };
            let is_free = |tag: &u32| self.taken_by[*tag as usize] != self.module;
            let Some(tag) = own.find(is_free).or_else(|| shared.find(is_free)) else {
                break;
            };
            (self.fresh, self.taken_by[tag as usize], usage.tag, tags[id]) =
                (own.start, self.module, tag, tag);
        }
        tags
    }
}

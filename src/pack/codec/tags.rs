//! Hands out tags, so that results that look alike get the same tag in one module after another.
//!
//! Nothing here is part of the format: any choice decodes.

use super::outline::Outline;
use super::shape::MAX_TAG;
use crate::hash::Map;
use crate::spirv::IdMap;

/// Tags count from 1.
pub const NO_TAG: u32 = 0;

// The counts are tuned for size under `tools/bench/run archive`.
/// At most this many of the commonest globals have a tag reserved, which takes one byte.
const RESERVED_TAGS: usize = 128;
/// A key that is in no more modules than this gets no tag of its own.
const MAX_MODULES_OF_RARE_KEY: usize = 4;

/// What is known of a key in this block.
#[derive(Default)]
struct Usage {
    module_count: usize,
    /// The tag that the key had last, or `NO_TAG`.
    tag: u32,
}

/// Hands out the tags of one block.
pub struct Tagger {
    usages: Map<u64, Usage>,
    /// The tags below this belong to the commonest globals.
    first_unreserved: u32,
    /// No key has had this tag, or a later one, to itself.
    first_unowned: u32,
    /// For each tag, the module that took it last.
    taken_by: Vec<u32>,
    /// Modules count from 1.
    current_module: u32,
}

impl Tagger {
    pub fn new<'a>(outlines: impl Iterator<Item = &'a Outline>) -> Self {
        let mut usages: Map<u64, Usage> = Map::default();
        let mut global_keys = Vec::new();
        for outline in outlines {
            for request in &outline.tag_requests {
                let usage = usages.entry(request.key).or_default();
                if usage.module_count == 0 && outline.is_global(request.id) {
                    global_keys.push(request.key);
                }
                usage.module_count += 1;
            }
        }

        let first_unreserved = reserve_tags(&mut usages, &global_keys);
        Self {
            usages,
            first_unreserved,
            first_unowned: first_unreserved,
            taken_by: vec![0; MAX_TAG as usize],
            current_module: 0,
        }
    }

    /// The tags of the next module's results. If tags run out, the rest keep `NO_TAG`.
    pub fn assign(&mut self, outline: &Outline) -> IdMap<u32> {
        self.current_module += 1;
        let mut tags = IdMap::default();
        self.assign_previous_tags(outline, &mut tags);
        self.assign_new_tags(outline, &mut tags);
        tags
    }

    /// Gives each key the tag that it had last, unless an earlier key of this module had it too.
    fn assign_previous_tags(&mut self, outline: &Outline, tags: &mut IdMap<u32>) {
        for request in &outline.tag_requests {
            let tag = self.usages[&request.key].tag;
            if tag != NO_TAG && self.taken_by[tag as usize] != self.current_module {
                self.taken_by[tag as usize] = self.current_module;
                tags[request.id] = tag;
            }
        }
    }

    /// A common key gets a tag of its own while there are any. Rare keys share the low tags, which
    /// are cheaper to write.
    fn assign_new_tags(&mut self, outline: &Outline, tags: &mut IdMap<u32>) {
        let mut shared_tags = self.first_unreserved..MAX_TAG;
        for request in &outline.tag_requests {
            if tags[request.id] != NO_TAG {
                continue;
            }
            let Some(usage) = self.usages.get_mut(&request.key) else {
                continue;
            };

            let is_free = |&tag: &u32| self.taken_by[tag as usize] != self.current_module;
            let mut unowned_tags = self.first_unowned..MAX_TAG;
            let own_tag = if usage.module_count > MAX_MODULES_OF_RARE_KEY {
                unowned_tags.find(is_free)
            } else {
                None
            };
            let Some(tag) = own_tag.or_else(|| shared_tags.find(is_free)) else {
                return;
            };

            self.first_unowned = unowned_tags.start;
            self.taken_by[tag as usize] = self.current_module;
            usage.tag = tag;
            tags[request.id] = tag;
        }
    }
}

/// Gives the lowest tags to the commonest of `global_keys`, and returns the first tag after those.
fn reserve_tags(usages: &mut Map<u64, Usage>, global_keys: &[u64]) -> u32 {
    let mut module_counts: Vec<usize> = global_keys
        .iter()
        .map(|key| usages[key].module_count)
        .collect();
    module_counts.sort_unstable_by(|a, b| b.cmp(a));
    let count_to_beat = module_counts.get(RESERVED_TAGS).copied().unwrap_or(0);

    let mut next_tag = 1;
    for key in global_keys {
        if let Some(usage) = usages.get_mut(key)
            && usage.module_count > count_to_beat
        {
            usage.tag = next_tag;
            next_tag += 1;
        }
    }
    next_tag
}

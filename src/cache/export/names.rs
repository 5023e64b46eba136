//! Choosing among a key's possible names, so that all the entries can be unpacked side by side.

use std::collections::HashSet;

use crate::cache::entry_names::{as_safe_name, hex, suffixed_hex};

/// A different name for each key.
pub fn names_of(keys: &[&[u8]]) -> Vec<String> {
    let mut order: Vec<usize> = (0..keys.len()).collect();
    // The safe keys choose first, so that they keep their names.
    order.sort_by_key(|&index| (as_safe_name(keys[index]).is_none(), keys[index]));
    let mut taken = TakenNames::default();
    let mut names = vec![String::new(); keys.len()];
    for index in order {
        let key = keys[index];
        let mut name = as_safe_name(key).map_or_else(|| hex(key), String::from);
        if name.is_empty() || !taken.try_take(&name) {
            name = suffixed_hex(key);
        }
        names[index] = name;
    }
    names
}

/// In lower case, since some file systems ignore it.
#[derive(Default)]
struct TakenNames {
    files: HashSet<String>,
    folders: HashSet<String>,
}

impl TakenNames {
    fn try_take(&mut self, name: &str) -> bool {
        let name = name.to_ascii_lowercase();
        let folders: Vec<&str> = name
            .match_indices('/')
            .map(|(end, _)| &name[..end])
            .collect();
        let is_free = !self.files.contains(&name)
            && !self.folders.contains(&name)
            && !folders.iter().any(|&folder| self.files.contains(folder));
        if is_free {
            self.folders.extend(folders.into_iter().map(String::from));
            self.files.insert(name);
        }
        is_free
    }
}

//! A module's debug info, set aside while the passes run, and the twin of the shrunk module that it
//! goes back into.
//!
//! The passes never see it, so the shrunk module is the same with and without a twin. The editor
//! tells it what each new instruction stands for.

mod capture;
mod write;

use crate::hash::Map;
use crate::spirv::{Id, IdMap};

#[derive(Clone, Copy, PartialEq, Eq)]
struct Line {
    /// An index into `DebugInfo::files`.
    file: usize,
    line: u32,
    column: u32,
}

/// What an `OpSource` says, with the text of its continuations.
struct Source {
    language: u32,
    version: u32,
    file: Option<usize>,
    text: Vec<u8>,
}

struct MemberName {
    member: u32,
    name: Vec<u8>,
}

#[derive(Default)]
pub struct DebugInfo {
    /// The name of each file.
    files: Vec<Vec<u8>>,
    sources: Vec<Source>,
    lines: IdMap<Option<Line>>,
    names: Map<Id, Vec<u8>>,
    member_names: Map<Id, Vec<MemberName>>,
}

impl DebugInfo {
    pub fn copy_line(&mut self, from: Id, to: Id) {
        self.lines[to] = self.lines[from];
    }

    pub fn copy_name(&mut self, from: Id, to: Id) {
        if let Some(name) = self.names.get(&from) {
            self.names.insert(to, name.clone());
        }
    }

    /// `new_index` gives `None` for a member that has been removed.
    pub fn renumber_members(&mut self, ty: Id, new_index: impl Fn(u32) -> Option<u32>) {
        let Some(names) = self.member_names.get_mut(&ty) else {
            return;
        };
        names.retain_mut(|name| match new_index(name.member) {
            Some(index) => {
                name.member = index;
                true
            }
            None => false,
        });
    }

    /// Follows a module that has been written and read again. `ids` pairs each old id with its new
    /// one.
    pub fn renumber(&mut self, ids: impl Iterator<Item = (Id, Id)>) {
        let old_lines = std::mem::take(&mut self.lines);
        let mut old_names = std::mem::take(&mut self.names);
        let mut old_member_names = std::mem::take(&mut self.member_names);

        for (old, new) in ids {
            self.lines[new] = old_lines[old];
            if let Some(name) = old_names.remove(&old) {
                self.names.insert(new, name);
            }
            if let Some(names) = old_member_names.remove(&old) {
                self.member_names.insert(new, names);
            }
        }
    }
}

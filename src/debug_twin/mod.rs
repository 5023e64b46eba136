//! A module's debug info, set aside while the passes run, and the twin of the shrunk module that it goes back into.
//!
//! The passes never see it, so the shrunk module is the same with and without a twin. The editor tells it what each new
//! instruction stands for.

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
#[derive(Default)]
struct Source {
    language: u32,
    version: u32,
    file: Option<usize>,
    text: Vec<u8>,
}

#[derive(Default)]
pub struct DebugInfo {
    files: Vec<Vec<u8>>,
    sources: Vec<Source>,
    lines: IdMap<Option<Line>>,
    names: Map<Id, Vec<u8>>,
    member_names: Map<Id, Vec<(u32, Vec<u8>)>>,
}

impl DebugInfo {
    pub fn copy_line(&mut self, from: Id, to: Id) {
        self.lines[to] = self.lines[from];
    }

    pub fn copy_name(&mut self, from: Id, to: Id) {
        self.names
            .extend(self.names.get(&from).cloned().map(|name| (to, name)));
    }

    /// `new_index` gives `None` for a member that has been removed.
    pub fn renumber_members(&mut self, ty: Id, new_index: impl Fn(u32) -> Option<u32>) {
        if let Some(names) = self.member_names.get_mut(&ty) {
            names.retain_mut(|(member, _)| {
                new_index(*member).map(|index| *member = index).is_some()
            });
        }
    }

    /// For a module that has been written and read again. `ids` pairs each old id with its new one.
    pub fn renumber(&mut self, ids: impl Iterator<Item = (Id, Id)>) {
        let (lines, mut names, mut member_names) = (
            std::mem::take(&mut self.lines),
            std::mem::take(&mut self.names),
            std::mem::take(&mut self.member_names),
        );
        for (old, new) in ids {
            self.lines[new] = lines[old];
            self.names
                .extend(names.remove(&old).map(|name| (new, name)));
            self.member_names
                .extend(member_names.remove(&old).map(|names| (new, names)));
        }
    }
}

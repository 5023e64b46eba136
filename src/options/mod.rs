//! What `shrink` does to a module.

mod builder;
mod passes;
pub(crate) mod remap_bits;
mod specialization;

pub(crate) use passes::Precondition;
pub use passes::{Pass, Passes};
pub(crate) use specialization::Value as SpecializedValue;
pub use specialization::{MapEntry, Specialization};

/// How results are numbered in the output.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Ids {
    /// Like code gets like ids across modules. Best when many modules are compressed together.
    #[default]
    Stable,
    /// 1 to n, in order of definition. Best when each module is compressed alone.
    Dense,
    /// As in the input.
    Keep,
}

/// Which ids [`Ids::Stable`] takes from content. The rest get the lowest free numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StableIds {
    /// Types, constants and global variables.
    pub declarations: bool,
    /// Whatever still has a name, which then decides its id.
    pub names: bool,
    /// Everything in a function.
    pub functions: bool,
}

/// What stays for the sake of reflection. By default nothing does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Keep {
    /// The names of stage inputs and outputs, resources, their types and members, and
    /// specialization constants. Also the source language, which tells reflectors how to read
    /// names.
    pub interface_names: bool,
    /// Resources, inputs and outputs that nothing uses.
    pub bindings: bool,
    /// All struct members, whatever [`Pass::DeadMembers`] and [`Options::dead_block_members`] say.
    pub members: bool,
}

impl Keep {
    /// All of it, so that reflection finds the same before and after.
    pub fn reflection() -> Self {
        Self {
            interface_names: true,
            bindings: true,
            members: true,
        }
    }
}

/// The settings for [`shrink`](crate::shrink). The default turns every pass on.
///
/// ```
/// use spvmin::{Ids, Options, Pass};
///
/// let options = Options::default().without_pass(Pass::Strip).with_ids(Ids::Dense);
/// assert!(!options.passes.contains(Pass::Strip));
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The passes to run.
    pub passes: Passes,
    /// The numbering of the output.
    pub ids: Ids,
    /// What [`Ids::Stable`] applies to.
    pub stable_ids: StableIds,
    /// [`Pass::Strip`] keeps the names that contain one of these.
    pub keep_names_containing: Vec<String>,
    /// Lets [`Pass::DeadMembers`] shorten uniform and push-constant blocks too. The other members
    /// keep their offsets.
    pub dead_block_members: bool,
    /// [`Pass::Strip`] keeps the names that match one of these patterns, with `*`, `?` and `[...]`.
    pub keep_names_matching: Vec<String>,
    /// What reflection needs.
    pub keep: Keep,
    /// [`Pass::Strip`] also removes the non-semantic sets that are not debug info, DebugPrintf
    /// among them.
    pub strip_non_semantic: bool,
    /// [`Pass::Strip`] also removes HLSL's `UserSemantic`, `UserTypeGOOGLE` and `CounterBuffer`
    /// decorations.
    pub strip_hlsl_reflection: bool,
    /// The specialization constants to freeze.
    pub specialization: Specialization,
    /// Keeps only the entry points of this name. A module without one is an error.
    pub entry_point: Option<String>,
    /// Also makes [`Shrunk::debug_twin`](crate::Shrunk::debug_twin). The shrunk module is the same
    /// either way.
    pub debug_twin: bool,
}

impl Options {
    pub(crate) fn keeps_some_names(&self) -> bool {
        self.keep.interface_names
            || !self.keep_names_containing.is_empty()
            || !self.keep_names_matching.is_empty()
    }

    /// Runs only `passes`, and keeps the input's ids.
    pub fn only(passes: impl IntoIterator<Item = Pass>) -> Self {
        Self {
            passes: passes.into_iter().collect(),
            ids: Ids::Keep,
            ..Self::default()
        }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self {
            passes: Passes::all(),
            ids: Ids::Stable,
            stable_ids: StableIds {
                declarations: true,
                names: true,
                functions: true,
            },
            keep_names_containing: Vec::new(),
            dead_block_members: false,
            keep_names_matching: Vec::new(),
            keep: Keep::default(),
            strip_non_semantic: false,
            strip_hlsl_reflection: false,
            specialization: Specialization::default(),
            entry_point: None,
            debug_twin: false,
        }
    }
}

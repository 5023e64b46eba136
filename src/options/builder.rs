//! Setting options in one expression.

use super::{Ids, Keep, Options, Pass, Passes, Specialization};

impl Options {
    /// Runs exactly these passes.
    #[must_use]
    pub fn with_passes(self, passes: Passes) -> Self {
        Self { passes, ..self }
    }

    /// Also runs `pass`.
    #[must_use]
    pub fn with_pass(self, pass: Pass) -> Self {
        Self {
            passes: self.passes.with(pass),
            ..self
        }
    }

    /// Skips `pass`.
    #[must_use]
    pub fn without_pass(self, pass: Pass) -> Self {
        Self {
            passes: self.passes.without(pass),
            ..self
        }
    }

    /// Sets [`ids`](Self::ids).
    #[must_use]
    pub fn with_ids(self, ids: Ids) -> Self {
        Self { ids, ..self }
    }

    /// Sets [`keep`](Self::keep).
    #[must_use]
    pub fn with_keep(self, keep: Keep) -> Self {
        Self { keep, ..self }
    }

    /// Adds to [`keep_names_containing`](Self::keep_names_containing).
    #[must_use]
    pub fn with_name_containing(mut self, part: impl Into<String>) -> Self {
        self.keep_names_containing.push(part.into());
        self
    }

    /// Adds to [`keep_names_matching`](Self::keep_names_matching).
    #[must_use]
    pub fn with_name_matching(mut self, pattern: impl Into<String>) -> Self {
        self.keep_names_matching.push(pattern.into());
        self
    }

    /// Sets [`dead_block_members`](Self::dead_block_members).
    #[must_use]
    pub fn with_dead_block_members(self, dead_block_members: bool) -> Self {
        Self {
            dead_block_members,
            ..self
        }
    }

    /// Sets [`strip_non_semantic`](Self::strip_non_semantic).
    #[must_use]
    pub fn with_strip_non_semantic(self, strip_non_semantic: bool) -> Self {
        Self {
            strip_non_semantic,
            ..self
        }
    }

    /// Sets [`strip_hlsl_reflection`](Self::strip_hlsl_reflection).
    #[must_use]
    pub fn with_strip_hlsl_reflection(self, strip_hlsl_reflection: bool) -> Self {
        Self {
            strip_hlsl_reflection,
            ..self
        }
    }

    /// Sets [`specialization`](Self::specialization).
    #[must_use]
    pub fn with_specialization(self, specialization: Specialization) -> Self {
        Self {
            specialization,
            ..self
        }
    }

    /// Sets [`entry_point`](Self::entry_point).
    #[must_use]
    pub fn with_entry_point(self, name: impl Into<String>) -> Self {
        Self {
            entry_point: Some(name.into()),
            ..self
        }
    }

    /// Sets [`debug_twin`](Self::debug_twin).
    #[must_use]
    pub fn with_debug_twin(self, debug_twin: bool) -> Self {
        Self { debug_twin, ..self }
    }
}

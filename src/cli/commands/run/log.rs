//! Reading the layer's log. `docs/reference/layer.md` describes its lines.

use std::collections::{BTreeMap, BTreeSet};

/// The start of a module's BLAKE3 hash, in hex.
pub type ModuleName = String;

#[derive(Default)]
pub struct Log {
    pub instances: usize,
    /// How often a module was handed over, repeats included.
    pub creations: usize,
    pub modules: BTreeMap<ModuleName, Module>,
    pub problems: BTreeSet<String>,
}

pub struct Module {
    pub verdict: Verdict,
    pub size_before: u64,
    pub size_after: u64,
    /// Why it was only stripped, or has failed.
    pub cause: String,
}

/// A module that has met several counts by the last of them in this order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Verdict {
    Skipped,
    Shrunk,
    Stripped,
    Failed,
}

impl Verdict {
    const ALL: [Self; 4] = [Self::Skipped, Self::Shrunk, Self::Stripped, Self::Failed];

    pub fn name(self) -> &'static str {
        match self {
            Self::Skipped => "skipped",
            Self::Shrunk => "shrunk",
            Self::Stripped => "stripped",
            Self::Failed => "failed",
        }
    }
}

impl Log {
    pub fn parse(text: &str) -> Self {
        let mut log = Self::default();
        for line in text.lines() {
            if line == "instance" {
                log.instances += 1;
            } else if let Some(problem) = line.strip_prefix("problem ") {
                log.problems.insert(problem.into());
            } else if let Some((name, module)) = parse_module(line) {
                log.add(name, module);
            } else {
                let problem = "a line of the layer's log is damaged, so the figures are too low";
                log.problems.insert(problem.into());
            }
        }
        log
    }

    fn add(&mut self, name: &str, module: Module) {
        self.creations += 1;
        let known = self.modules.get(name);
        if known.is_none_or(|known| known.verdict < module.verdict) {
            self.modules.insert(name.into(), module);
        }
    }
}

fn parse_module(line: &str) -> Option<(&str, Module)> {
    const FIELDS: usize = 5;

    let mut fields = line.splitn(FIELDS, ' ');
    let word = fields.next()?;
    let verdict = Verdict::ALL
        .into_iter()
        .find(|verdict| verdict.name() == word)?;
    let name = fields.next()?;
    // The name becomes part of a path.
    if !name.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return None;
    }
    let module = Module {
        verdict,
        size_before: fields.next()?.parse().ok()?,
        size_after: fields.next()?.parse().ok()?,
        cause: fields.next().unwrap_or_default().into(),
    };
    Some((name, module))
}

//! The groups of equivalent modules, and how they are reported.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use crate::cli::commands::identify::Identified;
use crate::cli::commands::manifest::copy_name;
use crate::cli::console::{grouped, shown};
use crate::cli::json::{Duplicate, DuplicateGroup};

/// Modules that one copy can stand for.
pub struct Group {
    /// In order of path, and never empty.
    modules: Vec<Identified>,
}

/// The groups that waste the most come first.
pub fn group_modules(modules: Vec<Identified>) -> Vec<Group> {
    let mut by_hashes: BTreeMap<_, Vec<Identified>> = BTreeMap::new();
    for module in modules {
        let hashes = (module.fingerprint, module.shrunk_hash);
        by_hashes.entry(hashes).or_default().push(module);
    }

    let mut groups: Vec<Group> = by_hashes
        .into_values()
        .map(|modules| Group { modules })
        .collect();
    groups.sort_by_key(|group| Reverse(group.wasted_bytes()));
    groups
}

impl Group {
    pub fn modules(&self) -> &[Identified] {
        &self.modules
    }

    /// The module that the copy is made from.
    pub fn first(&self) -> &Identified {
        &self.modules[0]
    }

    pub fn copy_name(&self) -> String {
        copy_name(self.first().fingerprint, self.first().shrunk_hash)
    }

    /// What keeping only the smallest module would save.
    pub fn wasted_bytes(&self) -> u64 {
        let sizes = self.modules.iter().map(|module| module.size);
        let total: u64 = sizes.clone().sum();
        let smallest = sizes.min().unwrap_or(0);
        total - smallest
    }

    /// Each module with its variant: a number, from 1, that the modules with identical bytes share.
    fn variants(&self) -> impl Iterator<Item = (&Identified, usize)> {
        let mut numbers = HashMap::new();
        self.modules.iter().map(move |module| {
            let next_number = numbers.len() + 1;
            let variant = *numbers.entry(module.exact_hash).or_insert(next_number);
            (module, variant)
        })
    }

    fn kind(&self) -> &'static str {
        if self.variants().all(|(_, variant)| variant == 1) {
            "identical"
        } else {
            "equivalent"
        }
    }

    pub fn to_json(&self) -> DuplicateGroup {
        let modules = self.variants().map(|(module, variant)| Duplicate {
            path: module.source.address().to_string_lossy().into(),
            size: module.size,
            variant,
        });
        DuplicateGroup {
            fingerprint: self.first().fingerprint.to_string(),
            kind: self.kind(),
            wasted_bytes: self.wasted_bytes(),
            modules: modules.collect(),
        }
    }

    pub fn to_text(&self) -> String {
        let mut text = format!(
            "{}: {} {} modules, {} bytes wasted\n",
            self.first().fingerprint,
            self.modules.len(),
            self.kind(),
            grouped(self.wasted_bytes())
        );
        for (module, variant) in self.variants() {
            let address = shown(&module.source.address());
            text += &format!("  variant {variant}  {address}\n");
        }
        text
    }
}

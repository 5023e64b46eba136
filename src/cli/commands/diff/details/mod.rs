//! What differs between two modules, in their author's words.

mod code;
mod entry_points;
mod members;
mod variables;

use super::matching::Matching;
use super::side::Analysis;
use crate::cli::console::{grouped, signed};
use crate::cli::json::ChangeKind;
use crate::reflection::Reflection;

pub struct Findings {
    pub kind: ChangeKind,
    pub lines: Vec<String>,
}

/// The modules' bytes differ.
pub fn compare(old: &Analysis, new: &Analysis) -> Findings {
    let is_equivalent = old.code_hash == new.code_hash;
    // The unused resources that shrinking has removed are no news.
    let is_shrunk_form = is_equivalent && old.is_shrunk != new.is_shrunk;
    let old = &old.reflection;
    let new = &new.reflection;
    let functions = code::pair_functions(old, new, is_equivalent);
    let variables = variables::pair(old, new, &functions, is_equivalent);

    let mut interface_lines = entry_points::differences(old, new);
    interface_lines.extend(variables::differences(&variables, is_equivalent));
    let mut code_lines = header_differences(old, new);
    code_lines.extend(variables::changed_defaults(&variables));
    let has_unknown = old.has_unknown_instructions || new.has_unknown_instructions;
    if !has_unknown {
        code_lines.extend(code::differences(&functions));
    }
    if !has_unknown && !is_equivalent {
        code_lines.extend(code::changed_uses(&functions, &variables));
    }

    let kind = if !interface_lines.is_empty() && !is_shrunk_form {
        ChangeKind::Interface
    } else if !is_equivalent {
        ChangeKind::Code
    } else if !code_lines.is_empty() || !interface_lines.is_empty() {
        ChangeKind::Equivalent
    } else {
        ChangeKind::Debug
    };

    let mut lines = interface_lines;
    lines.append(&mut code_lines);
    if has_unknown && !is_equivalent {
        lines.push("unknown instructions keep the code from being compared in detail".into());
    } else if lines.is_empty() && !is_equivalent {
        lines.push("a decoration or a declaration differs".into());
    }
    if old.sizes.debug_info != new.sizes.debug_info {
        let sizes = size_change(old.sizes.debug_info, new.sizes.debug_info);
        lines.push(format!("debug info: {sizes}"));
    }
    if old.generator != new.generator {
        let generators = format!("{} -> {}", generator(old), generator(new));
        lines.push(format!("generator, which fingerprints count: {generators}"));
    } else if is_equivalent {
        lines.push("they have the same fingerprint, so shrinking makes them equal".into());
    }
    Findings { kind, lines }
}

fn header_differences(old: &Reflection, new: &Reflection) -> Vec<String> {
    let mut lines = Vec::new();
    if old.version != new.version {
        lines.push(format!("SPIR-V {} -> {}", version(old), version(new)));
    }
    lines.extend(added_and_removed(&old.requirements, &new.requirements));
    lines
}

fn version(module: &Reflection) -> String {
    let [_, major, minor, _] = module.version.to_be_bytes();
    format!("{major}.{minor}")
}

fn generator(module: &Reflection) -> String {
    let tool = module.generator >> u16::BITS;
    let version = module.generator as u16;
    format!("tool {tool}, version {version}")
}

fn added_and_removed(old: &[String], new: &[String]) -> Vec<String> {
    let mut matching = Matching::new(old, new);
    matching.pair_by(Some);
    let removed = matching
        .removed
        .iter()
        .map(|item| format!("{item} removed"));
    let added = matching.added.iter().map(|item| format!("{item} added"));
    removed.chain(added).collect()
}

/// Such as `120 -> 160 bytes (+40)`.
fn size_change(before: u64, after: u64) -> String {
    let change = signed(after as i64 - before as i64);
    format!("{} -> {} bytes ({change})", grouped(before), grouped(after))
}

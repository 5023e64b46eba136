//! Each module's share of the shrunk archive.

use std::collections::HashMap;

use crate::cli::commands::stats::measure::Measured;
use crate::pack::{self, Reader};

/// A content's cost, and how many modules share it.
#[derive(Default)]
struct Content {
    cost: f64,
    module_count: usize,
}

/// The shares are in the order of `modules`, and add up to the archive's size. What belongs to no
/// module, such as the index, is shared equally.
pub fn share_out(archive: &[u8], modules: &[Measured<'_>]) -> pack::Result<Vec<u64>> {
    // A fingerprint is the hash of what `pack --shrink` stores, whatever the entry is called.
    let mut contents: HashMap<[u8; blake3::OUT_LEN], Content> = HashMap::new();
    for module in modules {
        let content = contents.entry(*module.fingerprint.as_bytes()).or_default();
        content.module_count += 1;
    }
    let reader = Reader::open(archive)?;
    let entry_costs = reader.entry_costs()?;
    for entry in reader.entries_as_stored() {
        let hash = blake3::hash(&entry.to_vec()?);
        if let Some(content) = contents.get_mut(hash.as_bytes()) {
            content.cost += entry_costs[entry.index()];
        }
    }

    let mut costs = Vec::new();
    for module in modules {
        let content = &contents[module.fingerprint.as_bytes()];
        costs.push(content.cost / content.module_count as f64);
    }
    let overhead = archive.len() as f64 - costs.iter().sum::<f64>();
    let overhead_each = overhead / modules.len() as f64;
    Ok(round_keeping_sum(
        costs.iter().map(|cost| cost + overhead_each),
    ))
}

/// Rounds the running total, so that the errors do not add up.
fn round_keeping_sum(values: impl Iterator<Item = f64>) -> Vec<u64> {
    let mut rounded = Vec::new();
    let mut exact_total = 0.0;
    let mut given = 0;
    for value in values {
        exact_total += value;
        let share = (exact_total.round() as u64).saturating_sub(given);
        given += share;
        rounded.push(share);
    }
    rounded
}

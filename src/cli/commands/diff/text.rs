//! A comparison as text.

use super::rows;
use crate::cli::console::{grouped, printable};
use crate::cli::json::{Change, Comparison};

const COLUMN_WIDTH: usize = 11;

/// `suffix` says how many entries have failed.
pub fn render(comparison: &Comparison, shows_details: bool, suffix: &str) -> String {
    let mut text = String::new();
    let columns = rows::columns(comparison);
    for group in rows::groups(comparison) {
        let count = grouped(group.changes.len() as u64);
        text += &format!(
            "{}: {count}, {} bytes\n",
            group.heading,
            group.size_change()
        );
        text += &format!("{}\n", cells(&columns));
        for change in &group.changes {
            text += &format!("{}  {}\n", cells(&rows::figures(change)), name(change));
            if shows_details {
                text.extend(change.details.iter().map(|line| detail(line)));
            }
        }
        text += "\n";
    }

    if !comparison.differ && suffix.is_empty() {
        text += "no differences\n";
    }
    text + &rows::totals(comparison).join("\n") + suffix + "\n"
}

fn cells(texts: &[String]) -> String {
    let cells = texts.iter().map(|text| format!(" {text:>COLUMN_WIDTH$}"));
    cells.collect()
}

fn name(change: &Change) -> String {
    match &change.old_name {
        Some(old_name) => printable(&format!("{old_name} -> {}", change.name)),
        None => printable(&change.name),
    }
}

fn detail(line: &str) -> String {
    format!("{:COLUMN_WIDTH$}{}\n", "", printable(line))
}

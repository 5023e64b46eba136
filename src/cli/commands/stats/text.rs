//! The statistics as text.

use std::io::IsTerminal;

use crate::cli::console::{count, grouped, printable};
use crate::cli::json::{Share, Statistics};

const BAR_WIDTH: u64 = 30;
const MIN_SIZE_WIDTH: usize = 5;

pub fn render(statistics: &Statistics) -> String {
    let total = statistics.bytes;
    let modules = count(statistics.modules, "module");
    let mut text = format!("{modules}, {} bytes\n", grouped(total));
    text += &table("waste", &statistics.waste, total);
    text += &table("sections", &statistics.sections, total);
    text += &table("top opcodes", &statistics.top_opcodes, total);
    text += &table("largest modules", &statistics.largest_modules, total);
    text += &table("size after", &statistics.size_after, total);
    if let Some(best) = &statistics.best
        && let Some(lossless) = &statistics.best_lossless
    {
        text += &format!("\nsmallest: {best}; to keep the exact bytes: {lossless}\n");
    }

    for archive in &statistics.archives {
        let dead = Share {
            name: "dead, left by replaced modules".into(),
            bytes: archive.dead_bytes,
        };
        text += &table(&printable(&archive.name), &[dead], archive.bytes);
    }
    text
}

/// The names come last in each row, so that the columns line up however long the names are.
fn table(title: &str, rows: &[Share], total: u64) -> String {
    let width = grouped(total).len().max(MIN_SIZE_WIDTH);
    let shows_bars = std::io::stdout().is_terminal();

    let mut text = format!("\n{title}\n");
    for row in rows {
        let percent = 100.0 * row.bytes as f64 / total.max(1) as f64;
        text += &format!("  {:>width$}  {percent:>5.1}%  ", grouped(row.bytes));
        if shows_bars {
            text += &bar(row.bytes, total);
            text += "  ";
        }
        text += &printable(&row.name);
        text += "\n";
    }
    text
}

fn bar(bytes: u64, total: u64) -> String {
    let filled = (bytes * BAR_WIDTH).div_ceil(total.max(1)).min(BAR_WIDTH);
    let empty = BAR_WIDTH - filled;
    "█".repeat(filled as usize) + &"·".repeat(empty as usize)
}

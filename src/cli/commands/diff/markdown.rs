//! A comparison as Markdown, for a comment on a pull request.

use super::rows::{self, Group};
use crate::cli::console::{count, grouped, printable};
use crate::cli::json::{Change, Comparison};

/// GitHub refuses a comment of more than 65,536 characters. The groups share this many, and each
/// says how many of its rows it leaves out.
const MAX_TABLE_BYTES: usize = 56_000;
const MAX_DETAILS: usize = 12;

pub fn render(comparison: &Comparison, shows_details: bool, failed: usize) -> String {
    let old = code(&comparison.old.path);
    let new = code(&comparison.new.path);
    let mut text = format!("### Shaders: {old} to {new}\n\n");
    if failed > 0 {
        let failures = count(failed, "failure");
        text += &format!("**This is incomplete: {failures}.**\n\n");
    } else if !comparison.differ {
        text += "No differences.\n\n";
    }
    for line in rows::totals(comparison) {
        text += &format!("- {line}\n");
    }

    let columns = rows::columns(comparison);
    let groups = rows::groups(comparison);
    for group in &groups {
        let room = MAX_TABLE_BYTES / groups.len();
        text += &table(group, &columns, shows_details, room);
    }
    text
}

fn table(group: &Group<'_>, columns: &[String], shows_details: bool, room: usize) -> String {
    let total = group.changes.len();
    let mut text = format!(
        "\n**{}**: {}, {} bytes\n\n",
        group.heading,
        grouped(total as u64),
        group.size_change()
    );
    text += &format!("| name | {} |\n", columns.join(" | "));
    text += &format!("|---|{}\n", "---:|".repeat(columns.len()));

    for (shown, change) in group.changes.iter().enumerate() {
        let figures = rows::figures(change).join(" | ");
        let row = format!("| {} | {figures} |\n", name_cell(change, shows_details));
        if text.len() + row.len() > room {
            return text + &format!("\nAnd {} more.\n", grouped((total - shown) as u64));
        }
        text += &row;
    }
    text
}

fn name_cell(change: &Change, shows_details: bool) -> String {
    let mut cell = code(&change.name);
    if let Some(old_name) = &change.old_name {
        cell = format!("{} to {cell}", code(old_name));
    }
    if !shows_details {
        return cell;
    }

    for line in change.details.iter().take(MAX_DETAILS) {
        cell += &format!("<br>{}", code(line));
    }
    if change.details.len() > MAX_DETAILS {
        cell += &format!("<br>and {} more", change.details.len() - MAX_DETAILS);
    }
    cell
}

/// Users' text as code, in which nothing is markup, a link or a mention.
fn code(text: &str) -> String {
    let text = printable(text);
    // These could end a code span or a table's cell.
    if !text.contains(['`', '|', '\\']) && !text.is_empty() {
        return format!("`{text}`");
    }

    let mut escaped = String::new();
    for c in text.chars() {
        if c.is_ascii_punctuation() {
            escaped += &format!("&#{};", u32::from(c));
        } else {
            escaped.push(c);
        }
    }
    format!("<code>{escaped}</code>")
}

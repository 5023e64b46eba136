//! Telling a depfile of ours from a makefile. A comment cannot mark it, since Ninja would read the
//! words as names.

use super::rule::{BEFORE_PREREQUISITE, BETWEEN_TARGETS, DETOUR_START};

/// Whether the layout is exactly ours: one rule with a name on each line, and then the
/// prerequisites' empty rules.
pub fn is_our_depfile(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    if text.starts_with(DETOUR_START) {
        return true;
    }

    let mut parts: Vec<&str> = text.split(BEFORE_PREREQUISITE).collect();
    let last_part = parts.pop().unwrap_or_default();
    let Some((end_of_rule, empty_rules)) = split_off_empty_rules(last_part) else {
        return false;
    };
    parts.push(end_of_rule);

    let Some(targets) = parts[0].strip_suffix(':') else {
        return false;
    };
    let prerequisites = &parts[1..];
    empty_rules == expected_empty_rules(prerequisites)
        && targets.split(BETWEEN_TARGETS).all(is_one_name)
        && prerequisites.iter().all(|name| is_one_name(name))
}

/// Splits at the first line end that does not continue the line.
fn split_off_empty_rules(text: &str) -> Option<(&str, &str)> {
    let mut line_ends = text.match_indices('\n').map(|(at, _)| at);
    let end = line_ends.find(|&at| !text[..=at].ends_with(BETWEEN_TARGETS))?;
    Some((&text[..end], &text[end + 1..]))
}

fn expected_empty_rules(prerequisites: &[&str]) -> String {
    // Earlier releases wrote names with these signs as they were, and gave them no empty rule.
    const SIGNS_WITHOUT_RULE: [char; 3] = ['%', '=', ';'];

    prerequisites
        .iter()
        .filter(|name| !name.contains(SIGNS_WITHOUT_RULE))
        .map(|name| format!("{name}:\n"))
        .collect()
}

fn is_one_name(text: &str) -> bool {
    !text.is_empty() && !text.replace("\\ ", "").contains([' ', '\t', '\n'])
}

//! Telling a depfile of ours from a makefile. A comment cannot mark it, since Ninja would read the words as names.

use super::rule::{BEFORE_PREREQUISITE, BETWEEN_TARGETS, DETOUR_START};

/// Whether the layout is exactly ours: one rule with a name on each line, and then the prerequisites' empty rules.
pub fn is_our_depfile(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes).replace("\r\n", "\n");
    if text.starts_with(DETOUR_START) {
        return true;
    }
    let mut parts: Vec<&str> = text.split(BEFORE_PREREQUISITE).collect();
    let Some((end_of_rule, empty_rules)) = split_off_empty_rules(parts.pop().unwrap_or_default())
    else {
        return false;
    };
    parts.push(end_of_rule);
    let Some(targets) = parts[0].strip_suffix(':') else {
        return false;
    };
    let prerequisites = &parts[1..];

    // Earlier releases wrote names with these signs as they were, and gave them no empty rule.
    let with_empty_rule = prerequisites
        .iter()
        .filter(|name| !name.contains(['%', '=', ';']));
    let expected: String = with_empty_rule.map(|name| format!("{name}:\n")).collect();
    empty_rules == expected
        && targets
            .split(BETWEEN_TARGETS)
            .chain(prerequisites.iter().copied())
            .all(is_one_name)
}

/// Splits at the first line end that does not continue the line.
fn split_off_empty_rules(text: &str) -> Option<(&str, &str)> {
    let (end, _) = text
        .match_indices('\n')
        .find(|&(at, _)| !text[..=at].ends_with(BETWEEN_TARGETS))?;
    Some((&text[..end], &text[end + 1..]))
}

fn is_one_name(text: &str) -> bool {
    !text.is_empty() && !text.replace("\\ ", "").contains([' ', '\t', '\n'])
}

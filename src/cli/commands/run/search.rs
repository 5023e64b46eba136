//! The two searches of `--bisect`. Each asks whether the program fails with some of its suspects.

use crate::cli::console::Outcome;

/// Finds suspects that fail together, and of which none can be left out. With all of them the
/// program has to fail, and with none it has to pass. Each takes a binary search.
pub fn needed_to_fail<T: Clone>(
    mut suspects: &[T],
    mut fails: impl FnMut(&[T]) -> Outcome<bool>,
) -> Outcome<Vec<T>> {
    let mut needed = Vec::new();
    while !suspects.is_empty() {
        // Beside `needed`, the first `passing` suspects pass and the first `failing` ones fail.
        let mut passing = 0;
        let mut failing = suspects.len();
        while failing - passing > 1 {
            let middle = passing.midpoint(failing);
            if fails(&[&needed, &suspects[..middle]].concat())? {
                failing = middle;
            } else {
                passing = middle;
            }
        }

        needed.push(suspects[passing].clone());
        suspects = &suspects[..passing];
        if !suspects.is_empty() && fails(&needed)? {
            break;
        }
    }
    Ok(needed)
}

/// Finds suspects without which the program passes, and of which none can be put back. It has to
/// pass with none. Several can each cause the failure, as when two passes remove the same thing.
pub fn needed_to_avoid<T: Clone>(
    suspects: &[T],
    mut fails: impl FnMut(&[T]) -> Outcome<bool>,
) -> Outcome<Vec<T>> {
    let mut harmless = Vec::new();
    let mut avoided = Vec::new();
    let mut pending = vec![suspects];
    while let Some(group) = pending.pop() {
        if !fails(&[&harmless, group].concat())? {
            harmless.extend_from_slice(group);
        } else if group.len() <= 1 {
            avoided.extend_from_slice(group);
        } else {
            let (first, second) = group.split_at(group.len() / 2);
            pending.extend([second, first]);
        }
    }
    Ok(avoided)
}

#[cfg(test)]
mod tests {
    use super::{needed_to_avoid, needed_to_fail};

    #[test]
    fn one_culprit_among_many_takes_few_runs() {
        let suspects: Vec<u32> = (0..1000).collect();
        for culprit in [0, 1, 499, 998, 999] {
            let mut runs = 0;
            let found = needed_to_fail(&suspects, |chosen| {
                runs += 1;
                Ok(chosen.contains(&culprit))
            });
            assert_eq!(found.unwrap(), [culprit]);
            assert!(runs <= 11, "{runs} runs");
        }
    }

    #[test]
    fn culprits_that_fail_only_together_are_all_found() {
        let suspects: Vec<u32> = (0..100).collect();
        let both = |chosen: &[u32]| Ok(chosen.contains(&0) && chosen.contains(&70));
        assert_eq!(needed_to_fail(&suspects, both).unwrap(), [70, 0]);
        assert_eq!(needed_to_avoid(&suspects, both).unwrap(), [70]);
    }

    #[test]
    fn culprits_that_each_fail_are_all_avoided() {
        let suspects: Vec<u32> = (0..100).collect();
        let either = |chosen: &[u32]| Ok(chosen.contains(&3) || chosen.contains(&70));
        assert_eq!(needed_to_fail(&suspects, either).unwrap(), [3]);
        assert_eq!(needed_to_avoid(&suspects, either).unwrap(), [3, 70]);
    }
}

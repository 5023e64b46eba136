//! Which branches of `#if` the preprocessor leaves out. Only a condition of 0 or 1 is evaluated,
//! and every other branch is read.

/// The `#if`s that are open.
#[derive(Default)]
pub struct Conditions {
    /// The current branch of each, from the outermost.
    branches: Vec<Branch>,
    /// How many of these branches are left out.
    skipped: usize,
}

#[derive(Clone, Copy, Default)]
struct Branch {
    is_skipped: bool,
    /// This branch or an earlier one is certainly taken, so no later one is.
    is_settled: bool,
}

impl Conditions {
    /// Whether the text at this point is compiled, as far as we can tell.
    pub fn is_live(&self) -> bool {
        self.skipped == 0
    }

    pub fn note(&mut self, directive: &str, condition: &str) {
        match directive {
            "if" | "ifdef" | "ifndef" => self.open_branch(condition, Branch::default()),
            "elif" | "else" => {
                let previous = self.close_branch();
                self.open_branch(condition, previous);
            }
            "endif" => {
                self.close_branch();
            }
            _ => {}
        }
    }

    fn open_branch(&mut self, condition: &str, previous: Branch) {
        let value = condition.trim_matches(|c: char| c.is_whitespace() || c == '(' || c == ')');
        let branch = Branch {
            is_skipped: previous.is_settled || value == "0",
            is_settled: previous.is_settled || value == "1",
        };
        if branch.is_skipped {
            self.skipped += 1;
        }
        self.branches.push(branch);
    }

    /// A missing `#if` counts as one whose condition is unknown.
    fn close_branch(&mut self) -> Branch {
        let branch = self.branches.pop().unwrap_or_default();
        if branch.is_skipped {
            self.skipped -= 1;
        }
        branch
    }
}

//! Putting new instructions into a body, all in one sweep.

use super::{Id, Module};

/// Instructions that wait to be put into a body, each before some position. Those for one position keep their order.
#[derive(Default)]
pub struct Insertions(Vec<(usize, Id)>);

impl Insertions {
    pub fn before(&mut self, position: usize, id: Id) {
        self.0.push((position, id));
    }

    /// Also commits the body's other edits.
    pub fn apply(mut self, module: &mut Module, body: &mut Vec<Id>) {
        if !self.0.is_empty() {
            self.0.sort_by_key(|insertion| insertion.0);
            let (old, mut copied) = (std::mem::take(body), 0);
            for (position, id) in self.0 {
                body.extend(&old[std::mem::replace(&mut copied, position)..position]);
                body.push(id);
            }
            body.extend(&old[copied..]);
        }
        module.commit_list(body);
    }
}

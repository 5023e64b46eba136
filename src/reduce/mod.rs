//! Cuts a module down to the part that some test still finds interesting. Unlike a pass, this changes behaviour.
//!
//! A finder lists independent opportunities. They are tried in chunks that halve, and a candidate is kept if it is
//! smaller and interesting. Candidates are tidied by the passes at first, which saves many runs; since that may remove
//! the very thing that matters, the search is then repeated with less tidying, and with none.
//!
//! ```
//! use spvmin::reduce::{Judge, reduce};
//!
//! /// Likes any module that still has an `OpStore` of three words.
//! struct HasStore;
//!
//! impl Judge for HasStore {
//!     type Error = std::convert::Infallible;
//!
//!     fn are_interesting(&mut self, candidates: &[&[u32]]) -> Result<Vec<bool>, Self::Error> {
//!         Ok(candidates.iter().map(|words| words.contains(&0x0003_003E)).collect())
//!     }
//! }
//!
//! let words = spvmin::shrink_bytes(&std::fs::read("corpus/modules/skin.vert.spv")?, &Default::default())?.words;
//! assert!(reduce(words.clone(), &mut HasStore)?.len() < words.len() / 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod finders;

use std::collections::HashMap;

use crate::canon::input_numbering;

use crate::editor::Editor;
use crate::spirv::Module;
use crate::{Options, Pass};
use finders::Finder;

/// What decides, and is told of progress.
pub trait Judge {
    /// What can end the search early.
    type Error;

    /// Gives a verdict for each candidate. One without a verdict counts as not interesting.
    fn are_interesting(&mut self, candidates: &[&[u32]]) -> Result<Vec<bool>, Self::Error>;

    /// How many candidates it likes to get at once. The result does not depend on it.
    fn batch_size(&self) -> usize {
        1
    }

    /// Is told of each module that is the smallest so far.
    fn improved(&mut self, _best: &[u32]) -> Result<(), Self::Error> {
        Ok(())
    }
}

/// The module with these opportunities taken. `None` if it cannot be read.
fn candidate(
    words: &[u32],
    finder: Finder,
    chunk: std::ops::Range<usize>,
    tidy: &[Pass],
) -> Option<Vec<u32>> {
    let (mut module, mut output) = (Module::default(), Vec::new());
    module.read(words).ok()?;
    let opportunities = finder.find(&mut module);
    let chosen = opportunities.get(chunk)?;
    if module.opaque.is_empty() {
        Editor::new(&mut module, &Options::default())
            .edit_module(|editor| finder.apply(editor, chosen));
    }
    module.write(&input_numbering(&module), &mut output);
    let passes = finder
        .passes(chosen)
        .into_iter()
        .chain(tidy.iter().copied());
    crate::shrink(&output, &Options::only(passes))
        .ok()
        .map(|shrunk| shrunk.words)
}

fn count_opportunities(words: &[u32], finder: Finder) -> usize {
    let mut module = Module::default();
    module
        .read(words)
        .map_or(0, |()| finder.find(&mut module).len())
}

struct Search<'a, J> {
    judge: &'a mut J,
    best: Vec<u32>,
    verdicts: HashMap<blake3::Hash, bool>,
}

/// Gives the smallest interesting module that it finds. `words` has to be interesting itself.
pub fn reduce<J: Judge>(words: Vec<u32>, judge: &mut J) -> Result<Vec<u32>, J::Error> {
    let mut search = Search {
        judge,
        best: words,
        verdicts: HashMap::new(),
    };
    let without_order: Vec<Pass> = Pass::ALL
        .iter()
        .copied()
        .filter(|&pass| pass != Pass::Order)
        .collect();
    let levels = [
        &without_order[..],
        &[Pass::DeadFunctions, Pass::DeadVariables, Pass::DeadTypes],
        &[],
    ];
    for tidy in levels {
        let mut size = usize::MAX;
        while std::mem::replace(&mut size, search.best.len()) > search.best.len()
            && search.survives(tidy)?
        {
            Finder::ALL
                .into_iter()
                .try_for_each(|finder| search.exhaust(finder, tidy))?;
        }
    }
    Ok(search.best)
}

impl<J: Judge> Search<'_, J> {
    /// Whether the best module stays interesting when it is tidied.
    fn survives(&mut self, tidy: &[Pass]) -> Result<bool, J::Error> {
        let tidied = candidate(&self.best, Finder::Passes, 0..0, tidy);
        Ok(tidied
            .as_ref()
            .is_some_and(|tidied| tidied.len() >= self.best.len())
            || self.keep_first(vec![tidied])?.is_some())
    }

    /// Works from the end, where less depends on what is removed.
    fn exhaust(&mut self, finder: Finder, tidy: &[Pass]) -> Result<(), J::Error> {
        let mut count = count_opportunities(&self.best, finder);
        let mut size = count;
        while size > 0 && count > 0 {
            let mut end = count;
            while end > 0 {
                let ends = (1..=end)
                    .rev()
                    .step_by(size)
                    .take(self.judge.batch_size().max(1));
                let chunks: Vec<_> = ends.map(|end| end.saturating_sub(size)..end).collect();
                let kept = self.keep_first(
                    chunks
                        .iter()
                        .map(|chunk| candidate(&self.best, finder, chunk.clone(), tidy))
                        .collect(),
                )?;
                count = if kept.is_some() {
                    count_opportunities(&self.best, finder)
                } else {
                    count
                };
                end = chunks[kept.unwrap_or(chunks.len() - 1)].start.min(count);
            }
            size = if size == 1 {
                0
            } else {
                size.min(count).div_ceil(2)
            };
        }
        Ok(())
    }

    /// Keeps the first candidate that is smaller and interesting, and gives its index.
    fn keep_first(
        &mut self,
        mut candidates: Vec<Option<Vec<u32>>>,
    ) -> Result<Option<usize>, J::Error> {
        let key = |words: &[u32]| blake3::hash(bytemuck::cast_slice(words));
        candidates
            .iter_mut()
            .for_each(|candidate| _ = candidate.take_if(|words| words.len() >= self.best.len()));
        let mut unseen: Vec<&[u32]> = Vec::new();
        for words in candidates
            .iter()
            .flatten()
            .filter(|words| !self.verdicts.contains_key(&key(words)))
        {
            if !unseen.contains(&&words[..]) {
                unseen.push(words);
            }
        }
        let verdicts = self.judge.are_interesting(&unseen)?;
        self.verdicts.extend(
            unseen
                .into_iter()
                .map(key)
                .zip(verdicts.into_iter().chain(std::iter::repeat(false))),
        );
        let first = candidates.iter().position(|words| {
            words
                .as_ref()
                .is_some_and(|words| self.verdicts[&key(words)])
        });
        if let Some(words) = first.and_then(|first| candidates[first].take()) {
            self.judge.improved(&words)?;
            self.best = words;
        }
        Ok(first)
    }
}

//! Making candidates from the best module so far, and asking the judge about them.

use std::collections::HashMap;
use std::ops::Range;

use super::Judge;
use super::finders::Finder;
use crate::canon::input_numbering;
use crate::editor::Editor;
use crate::spirv::Module;
use crate::{Options, Pass};

pub struct Search<'a, J> {
    judge: &'a mut J,
    best: Vec<u32>,
    /// No candidate is judged twice.
    verdicts: HashMap<blake3::Hash, bool>,
}

impl<'a, J: Judge> Search<'a, J> {
    pub fn new(words: Vec<u32>, judge: &'a mut J) -> Self {
        Self {
            judge,
            best: words,
            verdicts: HashMap::new(),
        }
    }

    pub fn into_best(self) -> Vec<u32> {
        self.best
    }

    /// Repeats the finders until a round gains nothing. The passes in `tidy` run on each candidate.
    pub fn run(&mut self, tidy: &[Pass]) -> Result<(), J::Error> {
        loop {
            let size_before = self.best.len();
            if !self.survives(tidy)? {
                return Ok(());
            }
            for finder in Finder::ALL {
                self.exhaust(finder, tidy)?;
            }
            if self.best.len() == size_before {
                return Ok(());
            }
        }
    }

    /// Whether the best module stays interesting when it is tidied.
    fn survives(&mut self, tidy: &[Pass]) -> Result<bool, J::Error> {
        let tidied = candidate(&self.best, Finder::Passes, 0..0, tidy);
        if let Some(tidied) = &tidied
            && tidied.len() >= self.best.len()
        {
            return Ok(true);
        }
        let kept = self.keep_first(vec![tidied])?;
        Ok(kept.is_some())
    }

    /// Tries all of a finder's opportunities at once, and then in chunks that halve.
    fn exhaust(&mut self, finder: Finder, tidy: &[Pass]) -> Result<(), J::Error> {
        let mut count = count_opportunities(&self.best, finder);
        let mut chunk_size = count;
        while count > 0 {
            count = self.sweep(finder, tidy, count, chunk_size)?;
            if chunk_size == 1 {
                break;
            }
            chunk_size = chunk_size.min(count).div_ceil(2);
        }
        Ok(())
    }

    /// Tries each chunk of `count` opportunities, and gives how many are left. It works from the
    /// end, where less depends on what is removed.
    fn sweep(
        &mut self,
        finder: Finder,
        tidy: &[Pass],
        mut count: usize,
        chunk_size: usize,
    ) -> Result<usize, J::Error> {
        let mut end = count;
        while end > 0 {
            let batch_size = self.judge.batch_size().max(1);
            let mut chunks = Vec::new();
            while end > 0 && chunks.len() < batch_size {
                let start = end.saturating_sub(chunk_size);
                chunks.push(start..end);
                end = start;
            }

            let candidates = chunks
                .iter()
                .map(|chunk| candidate(&self.best, finder, chunk.clone(), tidy))
                .collect();
            if let Some(kept) = self.keep_first(candidates)? {
                // The batch's later chunks are tried again, on the new best module.
                count = count_opportunities(&self.best, finder);
                end = chunks[kept].start.min(count);
            }
        }
        Ok(count)
    }

    /// Keeps the first candidate that is smaller and interesting, and gives its index.
    fn keep_first(
        &mut self,
        mut candidates: Vec<Option<Vec<u32>>>,
    ) -> Result<Option<usize>, J::Error> {
        for candidate in &mut candidates {
            candidate.take_if(|words| words.len() >= self.best.len());
        }
        self.judge_unseen(&candidates)?;

        for (index, candidate) in candidates.into_iter().enumerate() {
            if let Some(words) = candidate
                && self.verdicts[&digest(&words)]
            {
                self.judge.improved(&words)?;
                self.best = words;
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    /// Makes sure that each candidate has a verdict.
    fn judge_unseen(&mut self, candidates: &[Option<Vec<u32>>]) -> Result<(), J::Error> {
        let mut unseen: Vec<&[u32]> = Vec::new();
        for words in candidates.iter().flatten().map(Vec::as_slice) {
            if !self.verdicts.contains_key(&digest(words)) && !unseen.contains(&words) {
                unseen.push(words);
            }
        }

        let mut verdicts = self.judge.are_interesting(&unseen)?.into_iter();
        for words in unseen {
            let is_interesting = verdicts.next().unwrap_or(false);
            self.verdicts.insert(digest(words), is_interesting);
        }
        Ok(())
    }
}

fn digest(words: &[u32]) -> blake3::Hash {
    blake3::hash(bytemuck::cast_slice(words))
}

/// The module with this chunk of the finder's opportunities taken. `None` if it cannot be read.
fn candidate(
    words: &[u32],
    finder: Finder,
    chunk: Range<usize>,
    tidy: &[Pass],
) -> Option<Vec<u32>> {
    let mut module = Module::default();
    module.read(words).ok()?;

    let opportunities = finder.find(&mut module);
    let chosen = opportunities.get(chunk)?;
    if module.opaque.is_empty() {
        let options = Options::default();
        let mut editor = Editor::new(&mut module, &options);
        editor.edit_module(|editor| finder.apply(editor, chosen));
    }
    let mut edited = Vec::new();
    module.write(&input_numbering(&module), &mut edited);

    let mut passes = finder.passes(chosen);
    passes.extend(tidy);
    let shrunk = crate::shrink(&edited, &Options::only(passes)).ok()?;
    Some(shrunk.words)
}

fn count_opportunities(words: &[u32], finder: Finder) -> usize {
    let mut module = Module::default();
    match module.read(words) {
        Ok(()) => finder.find(&mut module).len(),
        Err(_) => 0,
    }
}

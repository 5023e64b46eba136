//! Cuts a module down to the part that some test still finds interesting. Unlike a pass, this
//! changes behaviour.
//!
//! A finder lists independent opportunities. They are tried in chunks that halve, and a candidate
//! is kept if it is smaller and interesting. Candidates are tidied by the passes at first, which
//! saves many runs; since that may remove the very thing that matters, the search is then repeated
//! with less tidying, and with none.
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
//! let bytes = std::fs::read("corpus/modules/skin.vert.spv")?;
//! let words = spvmin::shrink_bytes(&bytes, &Default::default())?.words;
//! assert!(reduce(words.clone(), &mut HasStore)?.len() < words.len() / 2);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod edits;
mod finders;
mod opportunities;
mod search;

use crate::Pass;
use search::Search;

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

/// Gives the smallest interesting module that it finds. `words` has to be interesting itself.
pub fn reduce<J: Judge>(words: Vec<u32>, judge: &mut J) -> Result<Vec<u32>, J::Error> {
    let mut all_but_order = Pass::ALL.to_vec();
    all_but_order.retain(|&pass| pass != Pass::Order);
    let dead_globals = [Pass::DeadFunctions, Pass::DeadVariables, Pass::DeadTypes];

    let mut search = Search::new(words, judge);
    search.run(&all_but_order)?;
    search.run(&dead_globals)?;
    search.run(&[])?;
    Ok(search.into_best())
}

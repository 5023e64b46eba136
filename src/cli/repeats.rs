//! Shrinking a repeated input only once.
//!
//! Permutations that a stage ignores compile to the same bytes, mostly for small stages such as a material's vertex
//! shader. Such repeats are 12% of the bytes of the gltf corpus, and 15% of wide. Large
//! modules seldom repeat, so they are not worth keeping.

use crate::hash::Map;
use crate::{Options, Result, Shrinker, Shrunk};

const LARGEST_INPUT: usize = 16 << 10;
const MOST_INPUTS: usize = 64;

/// Recent small inputs and their results, for one set of options.
#[derive(Default)]
pub struct Repeats(Map<Box<[u8]>, Shrunk>);

impl Repeats {
    pub fn shrink<'a>(
        &'a mut self,
        shrinker: &'a mut Shrinker,
        bytes: &[u8],
        options: &Options,
    ) -> Result<&'a Shrunk> {
        if bytes.len() > LARGEST_INPUT {
            return shrinker.shrink_bytes(bytes, options);
        } else if !self.0.contains_key(bytes) {
            let shrunk = shrinker.shrink_bytes(bytes, options)?;
            if self.0.len() == MOST_INPUTS {
                self.0.clear();
            }
            self.0.insert(bytes.into(), shrunk.clone());
            return Ok(shrunk);
        }
        Ok(&self.0[bytes])
    }
}

//! What becomes of the twin that an earlier run has left.
//!
//! Once a module is stripped, its twin may be the only copy of its names and lines. So a twin is
//! simply replaced only if the input has debug info of its own. A twin that does not match the new
//! module never stays in its place: if it has debug info to lose, it is kept under another name.

use std::path::{Path, PathBuf};

use crate::cli::console::{About, Outcome, shown, warn_of_loss};
use crate::cli::input::kind::Kind;
use crate::cli::output::{Durability, Group, Output, Product, plan_one};
use crate::formats::bytes;
use crate::spirv::encoding::word_count_of;
use crate::spirv::{BOUND_WORD, HEADER_WORDS};
use crate::{Options, Pass, Shrunk, shrink, shrink_bytes};

/// The twin to write.
pub struct Successor {
    pub words: Vec<u32>,
    /// The earlier twin holds debug info that this one lacks, so it is kept under another name.
    pub sets_earlier_aside: bool,
}

impl Successor {
    /// `None` if the twin at `path` is to stay. `shrunk` is what `options` have made of `input`.
    pub fn choose(
        path: &Path,
        input: &[u8],
        shrunk: &Shrunk,
        options: &Options,
    ) -> Outcome<Option<Self>> {
        let Some(fresh) = &shrunk.debug_twin else {
            return Ok(None);
        };
        let Some(earlier) = earlier_twin(path)? else {
            return Ok(Some(Self::replacing(fresh.clone())));
        };
        if earlier == *fresh {
            return Ok(Some(Self::replacing(earlier)));
        }
        if only_adds_debug_info(&earlier, fresh) {
            return Ok(None);
        }

        let input_has_debug_info = *fresh != shrunk.words;
        let earlier_is_twin_of_input =
            bytes::words(input).is_ok_and(|input| only_adds_debug_info(&earlier, &input));
        if input_has_debug_info && !earlier_is_twin_of_input {
            return Ok(Some(Self::replacing(fresh.clone())));
        }

        // The earlier twin can stand in for the stripped input, if it shrinks to the same words.
        let Ok(from_earlier) = shrink(&earlier, options) else {
            return Ok(Some(Self::setting_aside(fresh.clone())));
        };
        let earlier_has_debug_info = from_earlier.debug_twin.as_ref() != Some(&from_earlier.words);
        if from_earlier.words == shrunk.words
            && let Some(renewed) = from_earlier.debug_twin
        {
            return Ok(Some(Self::replacing(renewed)));
        }
        if earlier_is_twin_of_input || earlier_has_debug_info {
            Ok(Some(Self::setting_aside(fresh.clone())))
        } else {
            Ok(Some(Self::replacing(fresh.clone())))
        }
    }

    fn replacing(words: Vec<u32>) -> Self {
        Self {
            words,
            sets_earlier_aside: false,
        }
    }

    fn setting_aside(words: Vec<u32>) -> Self {
        Self {
            words,
            sets_earlier_aside: true,
        }
    }

    pub fn add_to(&self, group: &mut Group, output: &Output) -> Outcome {
        group.add(output, &bytes::little_endian(&self.words))?;
        if self.sets_earlier_aside {
            set_aside(group, output.path())?;
        }
        Ok(())
    }
}

/// `None` if there is no twin at `path`, or only a damaged one.
fn earlier_twin(path: &Path) -> Outcome<Option<Vec<u32>>> {
    if !path.is_file() {
        return Ok(None);
    }
    let file = std::fs::read(path).about(path)?;
    match shrink_bytes(&file, &Options::only([])) {
        Ok(copy) => Ok(Some(copy.words)),
        Err(_) => Ok(None),
    }
}

/// Whether `twin` has all of `module`'s instructions word for word, and nothing but debug info
/// between them.
fn only_adds_debug_info(twin: &[u32], module: &[u32]) -> bool {
    if !has_instructions_in_order(twin, module) {
        return false;
    }
    let Some(stripped_twin) = stripped(twin) else {
        return false;
    };
    stripped(module) == Some(stripped_twin)
}

/// Whether `module`'s instructions are a subsequence of `twin`'s.
fn has_instructions_in_order(twin: &[u32], module: &[u32]) -> bool {
    let mut remaining = instructions(twin);
    instructions(module).all(|wanted| remaining.any(|found| found == wanted))
}

fn instructions(module: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let word_count = word_count_of(*rest.first()?);
        rest.split_off(..word_count.max(1))
    })
}

/// The module without its debug info. Its bound is zeroed, because a twin needs more ids for the
/// names of its files.
fn stripped(module: &[u32]) -> Option<Vec<u32>> {
    let mut words = shrink(module, &Options::only([Pass::Strip])).ok()?.words;
    words[BOUND_WORD] = 0;
    Some(words)
}

fn set_aside(group: &mut Group, twin: &Path) -> Outcome {
    let path = vacant_path_beside(twin);
    let mut copy = plan_one(&[], &path, Product::Of(Kind::Module))?;
    copy.require(Durability::Lasting);
    let contents = std::fs::read(twin).about(twin)?;
    group.add(&copy, &contents)?;

    warn_of_loss(format_args!(
        "{}: the earlier twin does not match the new module, and the input lacks its debug info, \
         so it is kept as {}",
        shown(twin),
        shown(&path)
    ));
    Ok(())
}

/// `a.spv.old`, or else `a.spv.old-2` and so on.
fn vacant_path_beside(twin: &Path) -> PathBuf {
    let mut path = with_suffix(twin, ".old");
    let mut number = 1;
    while path.symlink_metadata().is_ok() {
        number += 1;
        path = with_suffix(twin, &format!(".old-{number}"));
    }
    path
}

fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut path = path.as_os_str().to_owned();
    path.push(suffix);
    path.into()
}

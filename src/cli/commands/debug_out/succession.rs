//! What becomes of the twin that an earlier run has left.
//!
//! Once a module is stripped, its twin may be the only copy of its names and lines. So a twin gives way freely only to
//! one that is made from an input with debug info of its own. Yet the twin's path never keeps one that does not match.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::cli::console::{About, Outcome, shown, warn_of_loss};
use crate::cli::input::kind::Kind;
use crate::cli::output::{Durability, Group, Output, Product, plan_one};
use crate::formats::bytes;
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
        let replacing = |words: Vec<u32>| {
            Some(Self {
                words,
                sets_earlier_aside: false,
            })
        };
        let Some(earlier) = earlier_twin(path)?.filter(|earlier| earlier != fresh) else {
            return Ok(replacing(fresh.clone()));
        };
        if only_adds_debug_info(&earlier, fresh) {
            return Ok(None);
        }
        let has_nothing_to_strip = *fresh == shrunk.words;
        let is_twin_of_input =
            bytes::words(input).is_ok_and(|input| only_adds_debug_info(&earlier, &input));
        if !has_nothing_to_strip && !is_twin_of_input {
            return Ok(replacing(fresh.clone()));
        }
        // The earlier twin can stand in for the stripped input, if it shrinks to the same words.
        let sets_earlier_aside = match shrink(&earlier, options) {
            Ok(Shrunk {
                words,
                debug_twin: Some(carried),
                ..
            }) if words == shrunk.words => {
                return Ok(replacing(carried));
            }
            Ok(Shrunk {
                words, debug_twin, ..
            }) => is_twin_of_input || debug_twin != Some(words),
            Err(_) => true,
        };
        Ok(Some(Self {
            words: fresh.clone(),
            sets_earlier_aside,
        }))
    }

    pub fn add_to(&self, group: &mut Group, output: &Output) -> Outcome {
        group.add(output, &bytes::little_endian(&self.words))?;
        if self.sets_earlier_aside {
            set_aside(group, output.path())?;
        }
        Ok(())
    }
}

/// `None` if there is none, or only a damaged one.
fn earlier_twin(path: &Path) -> Outcome<Option<Vec<u32>>> {
    if !path.is_file() {
        return Ok(None);
    }
    let file = std::fs::read(path).about(path)?;
    Ok(shrink_bytes(&file, &Options::only([]))
        .ok()
        .map(|copy| copy.words))
}

/// Whether `twin` has all of `module`'s instructions word for word, and nothing but debug info between them.
fn only_adds_debug_info(twin: &[u32], module: &[u32]) -> bool {
    let mut candidates = instructions(twin);
    if !instructions(module).all(|wanted| candidates.any(|candidate| candidate == wanted)) {
        return false;
    }
    stripped(twin).is_some_and(|twin| Some(twin) == stripped(module))
}

fn instructions(module: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = module.get(HEADER_WORDS..).unwrap_or_default();
    std::iter::from_fn(move || {
        let word_count = (rest.first()? >> 16) as usize;
        rest.split_off(..word_count.max(1))
    })
}

/// The bound is left out, because a twin needs more ids for the names of its files.
fn stripped(module: &[u32]) -> Option<Vec<u32>> {
    let mut words = shrink(module, &Options::only([Pass::Strip])).ok()?.words;
    words[BOUND_WORD] = 0;
    Some(words)
}

fn set_aside(group: &mut Group, twin: &Path) -> Outcome {
    let path = vacant_path_beside(twin);
    let mut copy = plan_one(&[], &path, Product::Of(Kind::Module))?;
    copy.require(Durability::Lasting);
    group.add(&copy, &std::fs::read(twin).about(twin)?)?;
    warn_of_loss(format_args!(
        "{}: the earlier twin does not match the new module, and the input lacks its debug info, so it is kept as {}",
        shown(twin),
        shown(&path)
    ));
    Ok(())
}

/// `a.spv.old`, or else `a.spv.old-2` and so on.
fn vacant_path_beside(twin: &Path) -> PathBuf {
    let with_suffix =
        |suffix: &str| PathBuf::from(OsString::from_iter([twin.as_os_str(), suffix.as_ref()]));
    let mut path = with_suffix(".old");
    let mut number = 1;
    while path.symlink_metadata().is_ok() {
        number += 1;
        path = with_suffix(&format!(".old-{number}"));
    }
    path
}

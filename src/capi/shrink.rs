//! Shrinking one module, or one after another.

use super::options::{COptions, from_bits, from_struct};
use super::{Refusal, Status, bad_argument, guarded, required, say, slice};
use crate::{Options, Shrinker, Shrunk};

pub struct CShrinker {
    shrinker: Shrinker,
    options: Options,
    twin: Option<Vec<u32>>,
}

/// Leaves the warnings as the thread's message.
fn report<T: std::borrow::Borrow<Shrunk>>(outcome: crate::Result<T>) -> Result<T, Refusal> {
    let shrunk = outcome.map_err(|error| (Status::BadModule, error.to_string()))?;
    say(&shrunk
        .borrow()
        .warnings
        .iter()
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join("\n"));
    Ok(shrunk)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_shrink(
    words: *const u32,
    count: usize,
    bits: u32,
    shrunk: Option<&mut *mut u32>,
    shrunk_count: Option<&mut usize>,
) -> Status {
    guarded(|| {
        let (output, output_count) = (required(shrunk)?, required(shrunk_count)?);
        (*output, *output_count) = (std::ptr::null_mut(), 0);
        let options = from_bits(bits)?;
        // SAFETY: the header asks for `count` readable words.
        let shrunk = report(crate::shrink(unsafe { slice(words, count) }?, &options))?;
        *output_count = shrunk.words.len();
        *output = Box::into_raw(shrunk.words.into_boxed_slice()).cast();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_free(words: *mut u32, count: usize) {
    if !words.is_null() {
        // SAFETY: the header asks for what `spvmin_shrink` gave.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(words, count)) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_shrinker_create(
    options: *const COptions,
    shrinker: Option<&mut *mut CShrinker>,
) -> Status {
    guarded(|| {
        let shrinker = required(shrinker)?;
        *shrinker = std::ptr::null_mut();
        // SAFETY: the header asks for null, or for options as it describes them.
        let options = unsafe { from_struct(options) }?;
        *shrinker = Box::into_raw(Box::new(CShrinker {
            shrinker: Shrinker::new(),
            options,
            twin: None,
        }));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_shrinker_run(
    shrinker: Option<&mut CShrinker>,
    words: *const u32,
    count: usize,
    shrunk: Option<&mut *const u32>,
    shrunk_count: Option<&mut usize>,
) -> Status {
    guarded(|| {
        let (output, output_count) = (required(shrunk)?, required(shrunk_count)?);
        (*output, *output_count) = (std::ptr::null(), 0);
        let CShrinker {
            shrinker,
            options,
            twin,
        } = required(shrinker)?;
        *twin = None;
        // SAFETY: the header asks for `count` readable words, which are not this shrinker's last result.
        let shrunk = report(shrinker.shrink(unsafe { slice(words, count) }?, options))?;
        (*output, *output_count) = (shrunk.words.as_ptr(), shrunk.words.len());
        twin.clone_from(&shrunk.debug_twin);
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_shrinker_debug_twin(
    shrinker: Option<&CShrinker>,
    twin: Option<&mut *const u32>,
    twin_count: Option<&mut usize>,
) -> Status {
    guarded(|| {
        let (output, output_count) = (required(twin)?, required(twin_count)?);
        (*output, *output_count) = (std::ptr::null(), 0);
        let words = required(shrinker)?
            .twin
            .as_ref()
            .ok_or_else(|| bad_argument("the last run made no debug twin"))?;
        (*output, *output_count) = (words.as_ptr(), words.len());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_shrinker_destroy(shrinker: Option<Box<CShrinker>>) {
    drop(shrinker);
}

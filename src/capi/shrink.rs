//! Shrinking one module, or one after another.

use super::options::{self, COptions};
use super::pointers::{hand_over, required, slice};
use super::status::{Failure, Status, guarded, set_message};
use crate::{Options, Shrinker, Warning};

/// `spvmin_shrinker`.
pub struct CShrinker {
    shrinker: Shrinker,
    options: Options,
    /// The debug twin that the last run made.
    twin: Option<Vec<u32>>,
}

/// Leaves the warnings as the thread's message.
fn report_warnings(warnings: &[Warning]) {
    let lines: Vec<String> = warnings.iter().map(Warning::to_string).collect();
    set_message(&lines.join("\n"));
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
        hand_over(shrunk, shrunk_count, || {
            let options = options::from_bits(bits)?;
            // SAFETY: the header asks for `count` readable words.
            let words = unsafe { slice(words, count) }?;
            let result = crate::shrink(words, &options).map_err(Failure::bad_module)?;
            report_warnings(&result.warnings);
            Ok(result.words)
        })
    })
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
        let options = unsafe { options::from_struct(options) }?;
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
        let shrunk = required(shrunk)?;
        let shrunk_count = required(shrunk_count)?;
        *shrunk = std::ptr::null();
        *shrunk_count = 0;
        let state = required(shrinker)?;
        state.twin = None;

        // SAFETY: the header asks for `count` readable words that are not this shrinker's last
        // result.
        let words = unsafe { slice(words, count) }?;
        let result = state
            .shrinker
            .shrink(words, &state.options)
            .map_err(Failure::bad_module)?;
        report_warnings(&result.warnings);

        *shrunk = result.words.as_ptr();
        *shrunk_count = result.words.len();
        state.twin.clone_from(&result.debug_twin);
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
        let twin = required(twin)?;
        let twin_count = required(twin_count)?;
        *twin = std::ptr::null();
        *twin_count = 0;

        let Some(words) = &required(shrinker)?.twin else {
            return Err(Failure::bad_argument("the last run made no debug twin"));
        };
        *twin = words.as_ptr();
        *twin_count = words.len();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_shrinker_destroy(shrinker: Option<Box<CShrinker>>) {
    drop(shrinker);
}

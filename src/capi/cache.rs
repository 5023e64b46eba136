//! The cache that grows at run time.

use std::ffi::{c_char, c_int, c_void};
use std::path::PathBuf;

use super::options::CStrings;
use super::pointers::{c_string, hand_over, read_options, required, slice, zeroed_buffer};
use super::status::{Failure, Outcome, Status, guarded, set_message};
use crate::cache::{Cache, Error, Options, Statistics};

const READ_ONLY: usize = 1 << 0;
const NO_AUTOMATIC_COMPACTION: usize = 1 << 1;

/// `spvmin_cache_options`. Later releases add fields at the end, whose zero keeps the old behaviour.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct COptions {
    size: usize,
    flags: usize,
    size_limit: u64,
    tag: *const u8,
    tag_size: usize,
    bases: CStrings,
}

type KeyVisitor = unsafe extern "C" fn(context: *mut c_void, key: *const u8, size: usize) -> c_int;

fn failure(error: Error) -> Failure {
    let status = match &error {
        Error::Io { cause, .. } if cause.kind() == std::io::ErrorKind::OutOfMemory => {
            Status::OutOfMemory
        }
        Error::Io { .. } => Status::FileError,
        Error::NotACache { .. } => Status::NotACache,
        Error::NewerFormat { .. } => Status::NewerFormat,
        Error::ReadOnly { .. } => Status::ReadOnly,
        Error::Base { cause, .. } => super::archive::status_of(cause),
        Error::KeyTooLong(_) | Error::ValueTooLarge(_) => Status::BadArgument,
    };
    Failure::new(status, error)
}

/// # Safety
///
/// `path` is null or terminated.
unsafe fn path_from(path: *const c_char) -> Outcome<PathBuf> {
    // SAFETY: promised by the caller.
    let path = unsafe { c_string(path) }?;
    #[cfg(unix)]
    let path: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(path.to_bytes());
    #[cfg(not(unix))]
    let path = path
        .to_str()
        .map_err(|_| Failure::bad_argument("a path is not UTF-8"))?;
    Ok(path.into())
}

/// # Safety
///
/// `given` is null, or points at options as the header describes them.
unsafe fn options_from(given: *const COptions) -> Outcome<Options> {
    if given.is_null() {
        return Ok(Options::default());
    }
    // SAFETY: promised by the caller.
    let given = unsafe { read_options(given) }?;
    let has = |flag: usize| given.flags & flag != 0;
    if has(!(READ_ONLY | NO_AUTOMATIC_COMPACTION)) {
        return Err(Failure::bad_argument("a flag is unknown"));
    }
    // SAFETY: the header asks for `tag_size` readable bytes.
    let tag = unsafe { slice(given.tag, given.tag_size) }?;
    let mut options = Options::default()
        .with_tag(tag)
        .with_read_only(has(READ_ONLY))
        .with_automatic_compaction(!has(NO_AUTOMATIC_COMPACTION));
    if given.size_limit != 0 {
        options = options.with_size_limit(given.size_limit);
    }
    // SAFETY: the header asks for `count` pointers.
    let bases = unsafe { slice(given.bases.items, given.bases.count) }?;
    for &base in bases {
        // SAFETY: the header asks for terminated strings.
        options = options.with_base(unsafe { path_from(base) }?);
    }
    Ok(options)
}

/// Calls a method that gives nothing back.
fn call(cache: Option<&Cache>, method: fn(&Cache) -> crate::cache::Result<()>) -> Status {
    guarded(|| method(required(cache)?).map_err(failure))
}

fn found_or_not(is_found: bool) -> Outcome {
    if is_found {
        return Ok(());
    }
    Err(Failure::new(Status::NotFound, "the key has no value"))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_cache_open(
    path: *const c_char,
    options: *const COptions,
    cache: Option<&mut *mut Cache>,
) -> Status {
    guarded(|| {
        let result = required(cache)?;
        *result = std::ptr::null_mut();
        // SAFETY: the header asks for a terminated string.
        let path = unsafe { path_from(path) }?;
        // SAFETY: the header asks for null, or for options as it describes them.
        let options = unsafe { options_from(options) }?;
        let cache = Cache::open(&path, &options).map_err(failure)?;
        if cache.damaged() > 0 {
            let path = path.display();
            set_message(&format!("{path}: damaged entries have been dropped"));
        }
        *result = Box::into_raw(Box::new(cache));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_cache_put(
    cache: Option<&Cache>,
    key: *const u8,
    key_size: usize,
    value: *const u8,
    size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `key_size` readable bytes.
        let key = unsafe { slice(key, key_size) }?;
        // SAFETY: the header asks for `size` readable bytes.
        let value = unsafe { slice(value, size) }?;
        required(cache)?.put(key, value).map_err(failure)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_cache_get(
    cache: Option<&Cache>,
    key: *const u8,
    key_size: usize,
    value: Option<&mut *mut u8>,
    size: Option<&mut usize>,
) -> Status {
    let get = || {
        let cache = required(cache)?;
        // SAFETY: the header asks for `key_size` readable bytes.
        let key = unsafe { slice(key, key_size) }?;
        let damaged_before = cache.damaged();
        if let Some(value) = cache.get(key).map_err(failure)? {
            return Ok(value);
        }
        let message = if cache.damaged() > damaged_before {
            "the key has no value, and damaged entries have been dropped"
        } else {
            "the key has no value"
        };
        Err(Failure::new(Status::NotFound, message))
    };
    guarded(|| hand_over(value, size, get))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_cache_contains(
    cache: Option<&Cache>,
    key: *const u8,
    key_size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `key_size` readable bytes.
        let key = unsafe { slice(key, key_size) }?;
        found_or_not(required(cache)?.contains(key).map_err(failure)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_cache_remove(
    cache: Option<&Cache>,
    key: *const u8,
    key_size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `key_size` readable bytes.
        let key = unsafe { slice(key, key_size) }?;
        found_or_not(required(cache)?.remove(key).map_err(failure)?)
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_cache_for_each_key(
    cache: Option<&Cache>,
    visit: Option<KeyVisitor>,
    context: *mut c_void,
) -> Status {
    guarded(|| {
        let visit = required(visit)?;
        for key in required(cache)?.keys().map_err(failure)? {
            // SAFETY: the header says what the function gets.
            if unsafe { visit(context, key.as_ptr(), key.len()) } != 0 {
                break;
            }
        }
        // The visitor's own calls have left their messages.
        set_message("");
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_cache_get_statistics(
    cache: Option<&Cache>,
    statistics: *mut u8,
    size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `size` writable bytes.
        let buffer = unsafe { zeroed_buffer(statistics, size) }?;
        let Statistics {
            entries,
            bytes,
            hits,
            misses,
            damaged,
            evicted,
        } = required(cache)?.statistics().map_err(failure)?;
        // These are the fields of `spvmin_cache_statistics`, in their order.
        let fields = [entries, bytes, hits, misses, damaged, evicted];
        for (place, field) in buffer.as_chunks_mut().0.iter_mut().zip(fields) {
            *place = field.to_ne_bytes();
        }
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_cache_flush(cache: Option<&Cache>) -> Status {
    call(cache, Cache::flush)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_cache_maintain(cache: Option<&Cache>) -> Status {
    call(cache, Cache::maintain)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_cache_compact(cache: Option<&Cache>) -> Status {
    call(cache, Cache::compact)
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_cache_close(cache: Option<Box<Cache>>) -> Status {
    guarded(|| match cache {
        Some(cache) => cache.close().map_err(failure),
        None => Ok(()),
    })
}

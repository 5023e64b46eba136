//! The C interface. `include/spvmin.h` documents it, and states what each pointer must be.

#![allow(unsafe_code, clippy::missing_safety_doc)]

#[cfg(feature = "reader")]
mod archive;
mod options;
mod shrink;
#[cfg(feature = "spvz")]
mod spvz;
#[cfg(feature = "writer")]
mod writer;

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};

#[repr(C)]
#[derive(Clone, Copy)]
pub enum Status {
    Ok = 0,
    BadArgument = 1,
    BadModule = 2,
    #[cfg(feature = "reader")]
    BadArchive = 3,
    #[cfg(feature = "reader")]
    NotFound = 4,
    #[cfg(any(feature = "reader", feature = "spvz"))]
    BufferTooSmall = 5,
    Internal = 6,
    #[cfg(any(feature = "reader", feature = "spvz"))]
    NewerFormat = 7,
    #[cfg(any(feature = "reader", feature = "spvz"))]
    OutOfMemory = 8,
}

type Refusal = (Status, String);
type Outcome = Result<(), Refusal>;

thread_local! {
    static MESSAGE: RefCell<CString> = RefCell::default();
}

fn say(message: &str) {
    // This fails only while the thread is ending.
    let _ = MESSAGE.try_with(|cell| cell.replace(CString::new(message).unwrap_or_default()));
}

fn guarded(call: impl FnOnce() -> Outcome) -> Status {
    say("");
    let outcome = catch_unwind(AssertUnwindSafe(call))
        .unwrap_or_else(|_| Err((Status::Internal, "a bug in spvmin".into())));
    outcome.map_or_else(
        |(status, message)| (say(&message), status).1,
        |()| Status::Ok,
    )
}

fn bad_argument(what: &str) -> Refusal {
    (Status::BadArgument, what.into())
}

fn required<T>(pointer: Option<T>) -> Result<T, Refusal> {
    pointer.ok_or_else(|| bad_argument("a required pointer is null"))
}

/// `start` is null, or points at `length` items that outlive `'a`.
unsafe fn slice<'a, T>(start: *const T, length: usize) -> Result<&'a [T], Refusal> {
    match length {
        0 => Ok(&[]),
        _ if start.is_null()
            || !start.is_aligned()
            || length > isize::MAX as usize / size_of::<T>() =>
        {
            Err(bad_argument(
                "a buffer is null, misaligned or impossibly long",
            ))
        }
        // SAFETY: checked above, and promised by the caller.
        _ => Ok(unsafe { std::slice::from_raw_parts(start, length) }),
    }
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_message() -> *const c_char {
    MESSAGE
        .try_with(|cell| cell.borrow().as_ptr())
        .unwrap_or(c"".as_ptr())
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Gives the caller the bytes that `make` returns, or null.
#[cfg(any(feature = "writer", feature = "spvz"))]
fn hand_over(
    bytes: Option<&mut *mut u8>,
    size: Option<&mut usize>,
    make: impl FnOnce() -> Result<Vec<u8>, Refusal>,
) -> Outcome {
    let (bytes, size) = (required(bytes)?, required(size)?);
    (*bytes, *size) = (std::ptr::null_mut(), 0);
    let made = make()?;
    *size = made.len();
    *bytes = Box::into_raw(made.into_boxed_slice()).cast();
    Ok(())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_free_bytes(bytes: *mut u8, size: usize) {
    if !bytes.is_null() {
        // SAFETY: the header asks for what this library gave.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(bytes, size)) });
    }
}

#[cfg(feature = "fingerprint")]
#[repr(C)]
pub struct Fingerprint {
    scheme: u32,
    hash: [u8; 32],
}

#[cfg(feature = "fingerprint")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_fingerprint(
    words: *const u32,
    count: usize,
    result: Option<&mut Fingerprint>,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `count` readable words.
        let found = crate::fingerprint(unsafe { slice(words, count) }?)
            .map_err(|error| (Status::BadModule, error.to_string()))?;
        *required(result)? = Fingerprint {
            scheme: crate::Fingerprint::SCHEME,
            hash: *found.as_bytes(),
        };
        Ok(())
    })
}

#[cfg(feature = "fingerprint")]
#[repr(C)]
pub struct Key {
    hash: [u8; 32],
}

#[cfg(feature = "fingerprint")]
#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_key(
    words: *const u32,
    count: usize,
    result: Option<&mut Key>,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `count` readable words.
        let found = crate::key(unsafe { slice(words, count) }?)
            .map_err(|error| (Status::BadModule, error.to_string()))?;
        *required(result)? = Key {
            hash: *found.as_bytes(),
        };
        Ok(())
    })
}

/// `start` is null, or points at `length` writable bytes that outlive `'a`. They are zeroed, as they may be uninitialised.
#[cfg(any(feature = "reader", feature = "spvz"))]
unsafe fn zeroed_buffer<'a>(start: *mut u8, length: usize) -> Result<&'a mut [u8], Refusal> {
    if length == 0 {
        return Ok(&mut []);
    }
    let start = required(std::ptr::NonNull::new(start))?.as_ptr();
    // SAFETY: promised by the caller.
    unsafe {
        start.write_bytes(0, length);
        Ok(std::slice::from_raw_parts_mut(start, length))
    }
}

//! Checking the caller's pointers, and handing buffers to the caller.

use std::ffi::{CStr, c_char};

use super::status::{Failure, Outcome};

fn null_pointer() -> Failure {
    Failure::bad_argument("a required pointer is null")
}

/// Refuses a null pointer. The exported functions take pointers to one item as `Option`s of
/// references, so null arrives as `None`.
pub fn required<T>(pointer: Option<T>) -> Outcome<T> {
    pointer.ok_or_else(null_pointer)
}

/// Borrows the caller's string. Null is an error.
///
/// # Safety
///
/// `start` is null, or points at a terminated string that outlives `'a`.
pub unsafe fn c_string<'a>(start: *const c_char) -> Outcome<&'a CStr> {
    if start.is_null() {
        return Err(null_pointer());
    }
    // SAFETY: `start` is not null, and the caller promises the rest.
    Ok(unsafe { CStr::from_ptr(start) })
}

/// Borrows the caller's array. Only an empty one may be null.
///
/// # Safety
///
/// `start` is null, or points at `length` items that outlive `'a`.
pub unsafe fn slice<'a, T>(start: *const T, length: usize) -> Outcome<&'a [T]> {
    if length == 0 {
        return Ok(&[]);
    }
    let max_length = isize::MAX as usize / size_of::<T>();
    if start.is_null() || !start.is_aligned() || length > max_length {
        return Err(Failure::bad_argument(
            "a buffer is null, misaligned or impossibly long",
        ));
    }
    // SAFETY: the pointer and the length are checked above, and the caller promises the items.
    Ok(unsafe { std::slice::from_raw_parts(start, length) })
}

/// Reads a struct of options, which a later release may have given more fields.
///
/// # Safety
///
/// `given` points at a `T` that starts with its size, and has as many bytes as that says.
pub unsafe fn read_options<T: Copy>(given: *const T) -> Outcome<T> {
    // SAFETY: every release's struct starts with its size.
    let size = unsafe { given.cast::<usize>().read_unaligned() };
    // SAFETY: the caller promises that many bytes.
    let bytes = unsafe { slice(given.cast::<u8>(), size) }?;
    let Some(newer_fields) = bytes.get(size_of::<T>()..) else {
        return Err(Failure::bad_argument("the options' size is too small"));
    };
    if newer_fields.iter().any(|&byte| byte != 0) {
        return Err(Failure::bad_argument(
            "the options set a field that needs a newer spvmin",
        ));
    }

    // SAFETY: the struct is large enough, as checked above.
    Ok(unsafe { given.read_unaligned() })
}

/// A buffer to write to. It is zeroed first, because its bytes may be uninitialised.
///
/// # Safety
///
/// `start` is null, or points at `length` writable bytes that outlive `'a`.
#[cfg(any(feature = "reader", feature = "spvz"))]
pub unsafe fn zeroed_buffer<'a>(start: *mut u8, length: usize) -> Outcome<&'a mut [u8]> {
    if length == 0 {
        return Ok(&mut []);
    }
    if start.is_null() {
        return Err(null_pointer());
    }
    // SAFETY: `start` is not null, and the caller promises `length` writable bytes.
    unsafe { start.write_bytes(0, length) };
    // SAFETY: those bytes are now initialised, and the caller promises that they outlive `'a`.
    Ok(unsafe { std::slice::from_raw_parts_mut(start, length) })
}

/// Gives the caller the items that `make` returns, or null if it fails. [`free`] releases them.
pub fn hand_over<T>(
    start: Option<&mut *mut T>,
    length: Option<&mut usize>,
    make: impl FnOnce() -> Outcome<Vec<T>>,
) -> Outcome {
    let start = required(start)?;
    let length = required(length)?;
    *start = std::ptr::null_mut();
    *length = 0;

    let items = make()?;
    *length = items.len();
    *start = Box::into_raw(items.into_boxed_slice()).cast();
    Ok(())
}

/// Takes back what [`hand_over`] gave away, and drops it.
///
/// # Safety
///
/// `start` is null, or it and `length` come from [`hand_over`] and have not been freed yet.
unsafe fn free<T>(start: *mut T, length: usize) {
    if start.is_null() {
        return;
    }
    let items = std::ptr::slice_from_raw_parts_mut(start, length);
    // SAFETY: the caller promises that this is the boxed slice that `hand_over` gave away.
    drop(unsafe { Box::from_raw(items) });
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_free(words: *mut u32, count: usize) {
    // SAFETY: the header asks for null, or for what `spvmin_shrink` gave.
    unsafe { free(words, count) };
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_free_bytes(bytes: *mut u8, size: usize) {
    // SAFETY: the header asks for null, or for what this library gave.
    unsafe { free(bytes, size) };
}

//! Compressing one module, and decoding it.

use super::{Status, guarded, required, slice, zeroed_buffer};
use crate::spvz::{self, Error};

fn refusal(error: Error) -> (Status, String) {
    (
        if matches!(error, Error::BufferTooSmall { .. }) { Status::BufferTooSmall } else { Status::BadModule },
        error.to_string(),
    )
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_spvz_encode(
    module: *const u8,
    size: usize,
    file: Option<&mut *mut u8>,
    file_size: Option<&mut usize>,
) -> Status {
    guarded(|| {
        let (file, file_size) = (required(file)?, required(file_size)?);
        (*file, *file_size) = (std::ptr::null_mut(), 0);
        // SAFETY: the header asks for `size` readable bytes.
        let encoded =
            spvz::encode(unsafe { slice(module, size) }?).map_err(|error| (Status::BadModule, error.to_string()))?;
        *file_size = encoded.len();
        *file = Box::into_raw(encoded.into_boxed_slice()).cast();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_free_bytes(bytes: *mut u8, size: usize) {
    if !bytes.is_null() {
        // SAFETY: the header asks for what this library gave.
        drop(unsafe { Box::from_raw(std::ptr::slice_from_raw_parts_mut(bytes, size)) });
    }
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_spvz_decoded_size(
    file: *const u8,
    file_size: usize,
    size: Option<&mut usize>,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `file_size` readable bytes.
        *required(size)? = spvz::decoded_size(unsafe { slice(file, file_size) }?).map_err(refusal)?;
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_spvz_decode(
    file: *const u8,
    file_size: usize,
    buffer: *mut u8,
    capacity: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `file_size` readable bytes, and for `capacity` writable ones.
        let file = unsafe { slice(file, file_size) }?;
        let buffer = unsafe { zeroed_buffer(buffer, capacity.min(spvz::decoded_size(file).map_err(refusal)?)) }?;
        spvz::decode(file, buffer).map(drop).map_err(refusal)
    })
}

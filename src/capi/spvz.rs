//! Compressing one module, and decoding it.

use super::pointers::{hand_over, required, slice, zeroed_buffer};
use super::status::{Failure, Status, guarded};
use crate::spvz::{self, Error};

fn decoding_failure(error: Error) -> Failure {
    let status = match error {
        Error::BufferTooSmall { .. } => Status::BufferTooSmall,
        Error::NewerFormat(_) => Status::NewerFormat,
        Error::OutOfMemory => Status::OutOfMemory,
        _ => Status::BadModule,
    };
    Failure::new(status, error)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_spvz_encode(
    module: *const u8,
    size: usize,
    file: Option<&mut *mut u8>,
    file_size: Option<&mut usize>,
) -> Status {
    guarded(|| {
        hand_over(file, file_size, || {
            // SAFETY: the header asks for `size` readable bytes.
            let module = unsafe { slice(module, size) }?;
            spvz::encode(module).map_err(Failure::bad_module)
        })
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_spvz_decoded_size(
    file: *const u8,
    file_size: usize,
    size: Option<&mut usize>,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `file_size` readable bytes.
        let file = unsafe { slice(file, file_size) }?;
        let decoded_size = spvz::decoded_size(file).map_err(decoding_failure)?;
        *required(size)? = decoded_size;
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
        // SAFETY: the header asks for `file_size` readable bytes.
        let file = unsafe { slice(file, file_size) }?;
        let decoded_size = spvz::decoded_size(file).map_err(decoding_failure)?;
        let length = capacity.min(decoded_size);
        // SAFETY: the header asks for `capacity` writable bytes, and `length` is no more.
        let buffer = unsafe { zeroed_buffer(buffer, length) }?;
        spvz::decode(file, buffer).map_err(decoding_failure)?;
        Ok(())
    })
}

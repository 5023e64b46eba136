//! Compressing one module, and decoding it.

use super::{Refusal, Status, guarded, hand_over, required, slice, zeroed_buffer};
use crate::spvz::{self, Error};

fn refusal(error: Error) -> Refusal {
    let status = match error {
        Error::BufferTooSmall { .. } => Status::BufferTooSmall,
        Error::NewerFormat(_) => Status::NewerFormat,
        Error::OutOfMemory => Status::OutOfMemory,
        _ => Status::BadModule,
    };
    (status, error.to_string())
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_spvz_encode(
    module: *const u8,
    size: usize,
    file: Option<&mut *mut u8>,
    file_size: Option<&mut usize>,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for `size` readable bytes.
        let encode = || {
            spvz::encode(unsafe { slice(module, size) }?)
                .map_err(|error| (Status::BadModule, error.to_string()))
        };
        hand_over(file, file_size, encode)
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
        *required(size)? =
            spvz::decoded_size(unsafe { slice(file, file_size) }?).map_err(refusal)?;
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
        let buffer = unsafe {
            zeroed_buffer(
                buffer,
                capacity.min(spvz::decoded_size(file).map_err(refusal)?),
            )
        }?;
        spvz::decode(file, buffer).map(drop).map_err(refusal)
    })
}

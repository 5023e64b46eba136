//! Making archives.

use std::ffi::{CStr, c_char};

use super::archive::refusal;
use super::{Status, guarded, hand_over, required, slice};
use crate::pack::Writer;

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_writer_create(writer: Option<&mut *mut Writer>) -> Status {
    guarded(|| {
        let writer = required(writer)?;
        *writer = Box::into_raw(Box::default());
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_writer_add(
    writer: Option<&mut Writer>,
    name: *const c_char,
    bytes: *const u8,
    size: usize,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for a terminated string, and for `size` readable bytes.
        let name = required((!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }))?;
        let added = required(writer)?.add(name.to_bytes(), unsafe { slice(bytes, size) }?);
        added.map_err(|error| (Status::BadArgument, error.to_string()))
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_writer_finish(
    writer: Option<&mut Writer>,
    block_size: usize,
    archive: Option<&mut *mut u8>,
    size: Option<&mut usize>,
) -> Status {
    guarded(|| {
        hand_over(archive, size, || {
            let writer = std::mem::take(required(writer)?);
            if block_size == 0 {
                writer
            } else {
                writer.with_block_size(block_size)
            }
            .finish()
            .map_err(refusal)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_writer_destroy(writer: Option<Box<Writer>>) {
    drop(writer);
}

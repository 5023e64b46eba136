//! Making archives.

use std::ffi::c_char;

use super::archive::archive_failure;
use super::pointers::{c_string, hand_over, required, slice};
use super::status::{Failure, Status, guarded};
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
        // SAFETY: the header asks for a terminated string.
        let name = unsafe { c_string(name) }?;
        let writer = required(writer)?;
        // SAFETY: the header asks for `size` readable bytes.
        let bytes = unsafe { slice(bytes, size) }?;
        writer
            .add(name.to_bytes(), bytes)
            .map_err(Failure::bad_argument)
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
            let mut writer = std::mem::take(required(writer)?);
            if block_size != 0 {
                writer = writer.with_block_size(block_size);
            }
            writer.finish().map_err(archive_failure)
        })
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_writer_destroy(writer: Option<Box<Writer>>) {
    drop(writer);
}

//! Reading archives.

use std::ffi::c_char;

use super::pointers::{c_string, required, slice, zeroed_buffer};
use super::status::{Failure, Outcome, Status, guarded};
use crate::pack::{Entry, Error, Reader};

pub fn status_of(error: &Error) -> Status {
    match error {
        Error::BufferTooSmall { .. } => Status::BufferTooSmall,
        Error::NewerFormat(_) => Status::NewerFormat,
        Error::OutOfMemory => Status::OutOfMemory,
        _ => Status::BadArchive,
    }
}

pub fn archive_failure(error: Error) -> Failure {
    Failure::new(status_of(&error), error)
}

fn entry_at<'a>(archive: Option<&'a Reader<'_>>, index: usize) -> Outcome<Entry<'a>> {
    required(archive)?
        .get(index)
        .ok_or_else(|| Failure::new(Status::NotFound, format_args!("there is no entry {index}")))
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_archive_open(
    bytes: *const u8,
    size: usize,
    archive: Option<&mut *mut Reader<'static>>,
) -> Status {
    guarded(|| {
        let archive = required(archive)?;
        *archive = std::ptr::null_mut();

        // SAFETY: the header asks for `size` bytes that do not change until the archive is closed.
        let bytes = unsafe { slice(bytes, size) }?;
        let reader = Reader::open(bytes).map_err(archive_failure)?;
        *archive = Box::into_raw(Box::new(reader));
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_archive_close(archive: Option<Box<Reader<'static>>>) {
    drop(archive);
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_archive_count(archive: Option<&Reader<'_>>) -> usize {
    archive.map_or(0, Reader::len)
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_archive_find(
    archive: Option<&Reader<'_>>,
    name: *const c_char,
    index: Option<&mut usize>,
) -> Status {
    guarded(|| {
        // SAFETY: the header asks for a terminated string.
        let name = unsafe { c_string(name) }?;
        let Some(entry) = required(archive)?.find(name.to_bytes()) else {
            let message = format!("no entry is named {name:?}");
            return Err(Failure::new(Status::NotFound, message));
        };
        *required(index)? = entry.index();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_archive_name(
    archive: Option<&Reader<'_>>,
    index: usize,
    name: Option<&mut *const u8>,
    length: Option<&mut usize>,
) -> Status {
    guarded(|| {
        let entry = entry_at(archive, index)?;
        *required(name)? = entry.name().as_ptr();
        *required(length)? = entry.name().len();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub extern "C" fn spvmin_archive_size(
    archive: Option<&Reader<'_>>,
    index: usize,
    size: Option<&mut usize>,
) -> Status {
    guarded(|| {
        let entry = entry_at(archive, index)?;
        *required(size)? = entry.size();
        Ok(())
    })
}

#[unsafe(no_mangle)]
pub unsafe extern "C" fn spvmin_archive_decode(
    archive: Option<&Reader<'_>>,
    index: usize,
    buffer: *mut u8,
    capacity: usize,
) -> Status {
    guarded(|| {
        let entry = entry_at(archive, index)?;
        let length = capacity.min(entry.size());
        // SAFETY: the header asks for `capacity` writable bytes, and `length` is no more.
        let buffer = unsafe { zeroed_buffer(buffer, length) }?;
        entry.decode(buffer).map_err(archive_failure)?;
        Ok(())
    })
}

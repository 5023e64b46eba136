//! Reading archives.

use std::ffi::{CStr, c_char};

use super::{Refusal, Status, guarded, required, slice, zeroed_buffer};
use crate::pack::{Entry, Error, Reader};

pub fn refusal(error: Error) -> Refusal {
    let status = match error {
        Error::BufferTooSmall { .. } => Status::BufferTooSmall,
        Error::NewerFormat(_) => Status::NewerFormat,
        Error::OutOfMemory => Status::OutOfMemory,
        _ => Status::BadArchive,
    };
    (status, error.to_string())
}

fn entry<'a>(archive: Option<&'a Reader<'_>>, index: usize) -> Result<Entry<'a>, Refusal> {
    required(archive)?
        .get(index)
        .ok_or_else(|| (Status::NotFound, format!("there is no entry {index}")))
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
        // SAFETY: the header asks for `size` bytes that stay as they are until the archive is closed.
        *archive = Box::into_raw(Box::new(
            Reader::open(unsafe { slice(bytes, size) }?).map_err(refusal)?,
        ));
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
        let name = required((!name.is_null()).then(|| unsafe { CStr::from_ptr(name) }))?;
        let found = required(archive)?
            .find(name.to_bytes())
            .ok_or_else(|| (Status::NotFound, format!("no entry is named {name:?}")))?;
        *required(index)? = found.index();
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
        let found = entry(archive, index)?.name();
        (*required(name)?, *required(length)?) = (found.as_ptr(), found.len());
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
        *required(size)? = entry(archive, index)?.size();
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
        let entry = entry(archive, index)?;
        // SAFETY: the header asks for `capacity` writable bytes.
        let buffer = unsafe { zeroed_buffer(buffer, capacity.min(entry.size())) }?;
        entry.decode(buffer).map(drop).map_err(refusal)
    })
}

//! The archive reader: on the bytes as they are, and with true checksums around a forged index and block.

#![no_main]

use spvmin::pack::{Error, Reader};
use spvmin_fuzz::{in_proportion, unsealed};

/// Padding lets a few bytes stand for a large entry, so the caller's buffer is what bounds the work.
const BUFFER_BYTES: usize = 1 << 17;

fn read(archive: &[u8]) {
    let Ok(reader) = Reader::salvage(archive) else {
        return;
    };
    let mut buffer = vec![0; BUFFER_BYTES + 1];
    for entry in reader.entries_as_stored().into_iter().take(64) {
        assert_eq!(
            reader.find(entry.name()).map(|found| found.index()),
            Some(entry.index())
        );
        match entry.decode(&mut buffer[1..]) {
            Err(Error::BufferTooSmall { .. }) => {}
            unaligned => assert_eq!(
                unaligned.map(|size| buffer[1..][..size].to_vec()),
                entry.to_vec()
            ),
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let archive = if spvmin::pack::is_archive(bytes) {
        Some(bytes.to_vec())
    } else {
        unsealed::seal(bytes)
    };
    in_proportion(bytes.len(), || archive.as_deref().map(read));
});

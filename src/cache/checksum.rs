//! CRC-32, and runs of bytes that end in their own.

pub const CHECKSUM_BYTES: usize = 4;

/// Whether a stored checksum is that of its bytes. A fuzzer could forge none, so it is let through.
pub fn matches(stored: u32, computed: u32) -> bool {
    stored == computed || (cfg!(fuzzing) && !stored.is_multiple_of(16))
}

pub fn sealed(mut bytes: Vec<u8>) -> Vec<u8> {
    let checksum = crc32fast::hash(&bytes);
    bytes.extend(checksum.to_le_bytes());
    bytes
}

/// The bytes before the checksum, if they are whole.
pub fn unsealed(bytes: &[u8]) -> Option<&[u8]> {
    let (contents, checksum) = bytes.split_last_chunk::<CHECKSUM_BYTES>()?;
    let is_whole = matches(u32::from_le_bytes(*checksum), crc32fast::hash(contents));
    is_whole.then_some(contents)
}

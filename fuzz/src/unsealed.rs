//! An archive of one block without its checksums and compression, which would stop nearly every mutation.
//!
//! The layout: the sizes of the names and of the table in two bytes each, the names, the table from the block's number
//! of contents on, and the block.

const HEADER_BYTES: usize = 20;

pub fn seal(unsealed: &[u8]) -> Option<Vec<u8>> {
    let (&[a, b, c, d], rest) = unsealed.split_first_chunk()?;
    let (names, rest) = rest.split_at_checked(u16::from_le_bytes([a, b]).into())?;
    let (table, block) = rest.split_at_checked(u16::from_le_bytes([c, d]).into())?;
    let (names, block) = (frame(names), frame(block));
    let table = [
        &[1],
        &long_number(block.len())[..],
        &crc32fast::hash(&block).to_le_bytes(),
        table,
    ]
    .concat();
    let index = [&long_number(names.len())[..], &names, &frame(&table)].concat();
    let start = [
        &b"\x89SPVPACK\x01\0\0\0"[..],
        &(index.len() as u32).to_le_bytes(),
    ]
    .concat();
    let checksum = crc32fast::hash(&[&start[..], &index].concat());
    Some([&start[..], &checksum.to_le_bytes(), &index, &block].concat())
}

/// For an archive that is small enough to have one block.
pub fn unseal(archive: &[u8]) -> Vec<u8> {
    let mut frames = after_number(&archive[HEADER_BYTES..]);
    let [names, table, block] = [(); 3].map(|()| {
        let size = zstd::zstd_safe::find_frame_compressed_size(frames).unwrap();
        zstd::decode_all(frames.split_off(..size).unwrap()).unwrap()
    });
    let table = &after_number(&table[1..])[4..];
    [
        &(names.len() as u16).to_le_bytes()[..],
        &(table.len() as u16).to_le_bytes(),
        &names,
        table,
        &block,
    ]
    .concat()
}

fn frame(bytes: &[u8]) -> Vec<u8> {
    zstd::bulk::compress(bytes, -100).unwrap()
}

fn long_number(number: usize) -> Vec<u8> {
    [&[0xFF], &(number as u32).to_be_bytes()[..]].concat()
}

fn after_number(bytes: &[u8]) -> &[u8] {
    match bytes[0] {
        ..0xE0 => &bytes[1..],
        0xE0..0xFD => &bytes[2..],
        0xFD | 0xFE => &bytes[3..],
        0xFF => &bytes[5..],
    }
}

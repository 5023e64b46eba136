//! The reader of `.foz` files. Whatever it finds must survive being written back.

#![no_main]

use spvmin::fossilize::{Entries, Entry, ModulePayload};
use spvmin_fuzz::in_proportion;

fn rewrite(entry: &Entry, payload: &ModulePayload) {
    let mut module = payload.module.clone();
    module.truncate(module.len() / 4 * 4);
    let mut written = Vec::new();
    entry
        .with_payload(payload.with_module(module.clone()).to_bytes())
        .write(&mut written)
        .unwrap();
    let again = Entries::resume(&written[..], 0).next().unwrap().unwrap();
    assert!(again.module().unwrap().unwrap().module == module);
}

fn read(file: &[u8]) {
    let Ok((header, mut entries)) = Entries::open(file) else {
        return;
    };
    let mut copy = header.to_vec();
    for entry in &mut entries {
        let Ok(entry) = entry else { return };
        entry.write(&mut copy).unwrap();
        let _ = entry.payload();
        // The checksum would stop nearly every mutation.
        let unchecked = Entry {
            checksum: 0,
            ..entry
        };
        unchecked
            .module()
            .into_iter()
            .flatten()
            .for_each(|payload| rewrite(&unchecked, &payload));
    }
    assert!([copy, entries.tail].concat() == file);
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| in_proportion(bytes.len(), || read(bytes)));

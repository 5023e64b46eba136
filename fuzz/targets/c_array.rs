//! The reader of C arrays. Whatever it finds must survive being written as a header.

#![no_main]

use spvmin::c_array::{Identifier, byte_header, read_arrays};
use spvmin_fuzz::in_proportion;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    for array in in_proportion(bytes.len(), || read_arrays(&text)).unwrap_or_default() {
        let identifier = Identifier::new(&array.name, "spv");
        let again = read_arrays(&byte_header(&identifier, &array.bytes)).unwrap();
        assert!(
            matches!(&again[..], [only] if only.name == identifier.as_str() && only.bytes == array.bytes)
        );
    }
});

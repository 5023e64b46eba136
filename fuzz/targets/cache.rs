//! The readers of a cache's journals and segments. Fuzzing builds let most wrong checksums through.

#![no_main]

use std::fs;

use spvmin::cache::{Cache, Options};

/// The hash of the empty tag.
const TAG: &str = "af1349b9f5f9a1a6";
/// Padding lets a few bytes stand for a large value, so this is what bounds the work.
const MAX_GETS: usize = 8;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let folder = tempfile::tempdir().unwrap();
    // Whatever does not start like a segment is tried as both.
    fs::write(folder.path().join(format!("v1-{TAG}-1.spvsegment")), bytes).unwrap();
    if !bytes.starts_with(b"\x89SPVSEGM") {
        fs::write(folder.path().join(format!("v1-{TAG}-2.spvjournal")), bytes).unwrap();
    }

    let options = Options::default().with_automatic_compaction(false);
    let cache = Cache::open(folder.path(), &options).unwrap();
    let keys = cache.keys().unwrap();
    for key in keys.iter().take(MAX_GETS) {
        cache.get(key).unwrap();
    }
    // With wrong checksums let through, stray bytes could pass for a record that swallows the next
    // put. So they are compacted away before it.
    if keys.len() <= MAX_GETS {
        cache.maintain().unwrap();
    }
    cache.put("key", b"value").unwrap();
    assert_eq!(cache.get("key").unwrap().unwrap(), b"value");
});

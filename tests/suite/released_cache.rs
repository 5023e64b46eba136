//! Like `released.rs`, for the cache and the other items that came with it.

use std::path::{Path, PathBuf};

use spvmin::cache::{self, Cache, Error, Options, Statistics};

fn is_shared<T: Send + Sync + std::fmt::Debug>() {}
fn is_error<T: std::error::Error + Send + Sync + 'static>() {}

#[test]
fn the_cache() -> cache::Result<()> {
    is_shared::<(Cache, Options, Statistics)>();
    is_error::<Error>();
    let limits: (u32, usize, usize) = (
        cache::FORMAT_VERSION,
        cache::MAX_KEY_BYTES,
        cache::MAX_VALUE_BYTES,
    );
    assert!(limits >= (1, 1024, 256 << 20));

    let folder = tempfile::tempdir().unwrap();
    let base: PathBuf = folder.path().join("base");
    let options: Options = Options::default()
        .with_tag("1")
        .with_size_limit(1u64 << 20)
        .with_automatic_compaction(false);
    let cache: Cache = Cache::open(&base, &options)?;
    cache.put("kept", b"value")?;
    cache.put([0u8, 1], b"other")?;
    assert!(cache.remove([0u8, 1])?);
    cache.flush()?;
    cache.maintain()?;
    cache.compact()?;
    let Statistics {
        entries,
        bytes,
        hits,
        misses,
        damaged,
        evicted,
        ..
    } = cache.statistics()?;
    assert_eq!(
        [entries, hits, misses, damaged, evicted],
        [1u64, 0, 0, cache.damaged(), 0]
    );
    assert!(bytes > 0u64);
    cache.close()?;
    assert!(cache::is_cache(Path::new(&base)));

    let reading = Options::default().with_stored_tag().with_read_only(true);
    assert!(Cache::open(&base, &reading)?.is_read_only());
    let cache = Cache::open(folder.path().join("own"), &options.clone().with_base(base))?;
    let value: Option<Vec<u8>> = cache.get("kept")?;
    let keys: Vec<Vec<u8>> = cache.keys()?;
    assert_eq!(value.unwrap(), b"value");
    assert_eq!(keys, [b"kept"]);
    assert!(cache.contains("kept")?);
    Ok(())
}

#[test]
fn the_options() {
    assert_eq!(spvmin::Pass::InlineSwitch.name(), "inline-switch");
}

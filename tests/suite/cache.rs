//! The cache on real files. `src/cache/tests/` has the model, the crashes and the damage.

use std::collections::BTreeMap;
use std::path::Path;

use spvmin::cache::{Cache, Error, FORMAT_VERSION, MAX_KEY_BYTES, Options};

use crate::support::corpus::{files, module_bytes, path};
use crate::support::programs::Sandbox;

pub type Contents = BTreeMap<Vec<u8>, Vec<u8>>;

pub fn contents(cache: &Cache) -> Contents {
    let with_value = |key: Vec<u8>| {
        let value = cache.get(&key).unwrap().unwrap();
        (key, value)
    };
    cache.keys().unwrap().into_iter().map(with_value).collect()
}

pub fn fill(folder: &Path, options: &Options, entries: &[(&[u8], &[u8])]) {
    let cache = Cache::open(folder, options).unwrap();
    for (key, value) in entries {
        cache.put(key, value).unwrap();
    }
    cache.close().unwrap();
}

/// A module that differs from the others in its generator's number.
fn variant(module: &[u8], number: u32) -> Vec<u8> {
    let mut variant = module.to_vec();
    variant[8..12].copy_from_slice(&number.to_le_bytes());
    variant
}

#[test]
fn similar_modules_share_their_bytes_after_a_run() {
    let sandbox = Sandbox::new();
    let module = module_bytes("skin.vert.spv");
    let cache = Cache::open(sandbox.path("new/deep/cache"), &Options::default()).unwrap();
    for number in 0..50u32 {
        cache
            .put(number.to_le_bytes(), &variant(&module, number))
            .unwrap();
    }
    let in_journal = cache.statistics().unwrap().bytes;
    assert!(in_journal < 50 * module.len() as u64 / 4);
    cache.close().unwrap();

    let cache = Cache::open(sandbox.path("new/deep/cache"), &Options::default()).unwrap();
    assert!(cache.statistics().unwrap().bytes < in_journal / 5);
    assert_eq!(
        cache.get(7u32.to_le_bytes()).unwrap(),
        Some(variant(&module, 7))
    );
}

#[test]
fn threads_get_and_put_while_one_compacts() {
    let sandbox = Sandbox::new();
    let module = &module_bytes("tonemap.frag.spv");
    let cache = &Cache::open(sandbox.path("cache"), &Options::default()).unwrap();
    let work = |thread: u32| {
        for round in 0..60 {
            let key = [thread, round % 7].map(u32::to_le_bytes).concat();
            let value = variant(module, 1000 * thread + round);
            cache.put(&key, &value).unwrap();
            assert!(cache.get(&key).unwrap() == Some(value));
        }
    };
    std::thread::scope(|scope| {
        let workers: Vec<_> = (0..3)
            .map(|thread| scope.spawn(move || work(thread)))
            .collect();
        while !workers.iter().all(|worker| worker.is_finished()) {
            cache.compact().unwrap();
        }
    });
    cache.compact().unwrap();
    let found = contents(cache);
    assert_eq!((found.len(), cache.damaged()), (21, 0));
    let last_key = [2, 59 % 7].map(u32::to_le_bytes).concat();
    assert!(found[&last_key] == variant(module, 2059));
}

#[test]
fn what_is_no_cache_is_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write("empty-file", "");
    sandbox.write("newer/v2.spvlock", "");
    sandbox.write("newer/v2-anything.spvsegment", "later bytes");
    let before = sandbox.tree("");
    for name in ["in", "in/a.spv", "empty-file"] {
        let error = Cache::open(sandbox.path(name), &Options::default()).unwrap_err();
        assert!(matches!(error, Error::NotACache { .. }) && error.to_string().contains(name));
    }
    let error = Cache::open(sandbox.path("newer"), &Options::default()).unwrap_err();
    assert!(matches!(error, Error::NewerFormat { version: 2, .. }));
    assert!(Cache::open(sandbox.path("in/a.spv/below"), &Options::default()).is_err());
    assert!(
        Cache::open(
            sandbox.path("missing"),
            &Options::default().with_read_only(true)
        )
        .is_err()
    );
    assert!(sandbox.tree("") == before && !sandbox.path("missing").exists());

    fill(
        &sandbox.path("cache"),
        &Options::default(),
        &[(b"key", b"value")],
    );
    let strangers = [
        "notes.txt",
        "v1-copy.spvjournal",
        "v1-00000000000000AA-01.spvsegment",
    ];
    for name in strangers {
        sandbox.write(&format!("cache/{name}"), "mine");
    }
    let cache = Cache::open(sandbox.path("cache"), &Options::default().with_tag("new")).unwrap();
    cache.compact().unwrap();
    for name in strangers {
        assert_eq!(sandbox.read(&format!("cache/{name}")), b"mine");
    }
}

#[cfg(unix)]
#[test]
fn a_cache_with_a_file_that_must_not_be_written_opens_for_reading() {
    let sandbox = Sandbox::new();
    let folder = sandbox.path("cache");
    fill(&folder, &Options::default(), &[(b"key", b"value")]);
    let names = sandbox.names("cache");
    let journal = names.iter().find(|name| name.ends_with("-1.spvjournal"));
    let link = folder.join(journal.unwrap().replace("-1.", "-2."));
    sandbox.write("notes.txt", "mine");
    std::os::unix::fs::symlink(sandbox.path("notes.txt"), link).unwrap();

    let cache = Cache::open(&folder, &Options::default()).unwrap();
    assert!(cache.is_read_only());
    assert_eq!(cache.get("key").unwrap().unwrap(), b"value");
    cache.close().unwrap();
    assert_eq!(sandbox.read("notes.txt"), b"mine");
}

#[test]
fn bases_are_searched_in_order_and_never_changed() {
    let sandbox = Sandbox::new();
    let tagged = Options::default().with_tag("3");
    let shipped: [(&[u8], &[u8]); 2] = [(b"a.spv", b"shipped"), (b"only shipped", b"2")];
    fill(&sandbox.path("bases/shipped"), &tagged, &shipped);
    fill(
        &sandbox.path("bases/stale"),
        &Options::default(),
        &[(b"stale", b"3")],
    );
    sandbox.write("in/00ff", "named in hex");
    sandbox
        .spvmin("pack in --include * -o bases/all.spvpack")
        .succeeds();
    let before = sandbox.tree("bases");

    let mut options = tagged.clone();
    for base in ["bases/stale", "bases/shipped", "bases/all.spvpack"] {
        options = options.with_base(sandbox.path(base));
    }
    let cache = Cache::open(sandbox.path("cache"), &options).unwrap();
    cache.put("only shipped", b"mine").unwrap();
    assert_eq!(cache.get("only shipped").unwrap().unwrap(), b"mine");
    assert_eq!(cache.get("a.spv").unwrap().unwrap(), b"shipped");
    assert_eq!(
        cache.get("deep/b.spv").unwrap(),
        Some(sandbox.read("in/deep/b.spv"))
    );
    assert_eq!(cache.get([0x00, 0xFF]).unwrap().unwrap(), b"named in hex");
    assert!(cache.contains("deep/b.spv").unwrap() && !cache.contains("stale").unwrap());
    assert_eq!(cache.keys().unwrap().len(), 4);
    cache.close().unwrap();
    assert!(sandbox.tree("bases") == before);

    for (base, complaint) in [("gone", "gone: "), ("in/a.spv", "not a spvpack archive")] {
        let options = tagged.clone().with_base(sandbox.path(base));
        let error = Cache::open(sandbox.path("cache"), &options).unwrap_err();
        assert!(error.to_string().contains(complaint), "{error}");
    }
}

/// Leaves two segments and a journal, with every kind of record and of state.
fn write_fixture(folder: &Path) -> Contents {
    let module = module_bytes("tonemap.frag.spv");
    let options = Options::default()
        .with_tag("fixture")
        .with_automatic_compaction(false);
    let cache = Cache::open(folder, &options).unwrap();
    for number in 0..70u32 {
        cache
            .put(format!("shader {number}"), &variant(&module, number))
            .unwrap();
    }
    cache.put([0xFF; MAX_KEY_BYTES], b"").unwrap();
    cache.compact().unwrap();
    for number in 0..12u32 {
        cache
            .put(number.to_be_bytes(), &[number as u8; 40])
            .unwrap();
    }
    cache.maintain().unwrap();
    cache.put("shader 1", &module).unwrap();
    cache.put("the same", &module).unwrap();
    cache.put("", b"plain").unwrap();
    cache.put("state", &b"zstd ".repeat(50)).unwrap();
    cache.remove("shader 2").unwrap();
    contents(&cache)
}

fn listing(contents: &Contents) -> String {
    let line = |(key, value): (&Vec<u8>, &Vec<u8>)| {
        format!(
            "{}  {}\n",
            blake3::hash(value),
            &blake3::hash(key).to_hex()[..16]
        )
    };
    contents.iter().map(line).collect()
}

/// People keep their caches. Never write a released version's fixture again.
#[test]
fn the_golden_cache_of_every_version_opens_whole() {
    let current = path(&format!("tests/golden/cache-v{FORMAT_VERSION}"));
    if std::env::var_os("SPVMIN_NEW_GOLDEN").is_some() && !current.exists() {
        std::fs::write(
            current.with_extension("b3"),
            listing(&write_fixture(&current)),
        )
        .unwrap();
    }
    for version in 1..=FORMAT_VERSION {
        let fixture = path(&format!("tests/golden/cache-v{version}"));
        let expected = std::fs::read_to_string(fixture.with_extension("b3")).unwrap();
        let sandbox = Sandbox::new();
        for file in files(&fixture) {
            let name = file.file_name().unwrap().to_str().unwrap();
            sandbox.write(&format!("cache/{name}"), std::fs::read(&file).unwrap());
        }
        let options = Options::default()
            .with_tag("fixture")
            .with_automatic_compaction(false);
        let cache = Cache::open(sandbox.path("cache"), &options).unwrap();
        assert_eq!(listing(&contents(&cache)), expected);
        cache.compact().unwrap();
        assert_eq!(listing(&contents(&cache)), expected);
        assert_eq!(cache.damaged(), 0);
    }
}

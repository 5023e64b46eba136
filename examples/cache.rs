//! The README's example: shrinks a module and keeps it in a cache.

use spvmin::cache::{self, Cache};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let module = std::fs::read("corpus/modules/skin.vert.spv")?;
    let shrunk = spvmin::shrink_bytes(&module, &spvmin::Options::default())?;

    let cache = Cache::open("target/shaders.spvcache", &cache::Options::default())?;
    cache.put("skin", &shrunk.bytes())?;
    assert!(cache.get("skin")?.is_some());
    Ok(cache.close()?)
}

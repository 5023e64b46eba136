//! Writes each target's first inputs.
//!
//! usage: seed CORPUS_FOLDER MODULE...

use std::path::Path;
use std::{env, fs};

use spvmin::c_array::{Identifier, byte_header, word_header};
use spvmin::pack::Writer;
use spvmin_fuzz::unsealed::{seal, unseal};

const FOSSILS: [&[u8]; 2] = [
    include_bytes!("../../tests/fossilize/plain.foz"),
    include_bytes!("../../tests/fossilize/compressed.foz"),
];

fn main() {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let write = |target: &str, bytes: &[u8]| {
        let folder = Path::new(&arguments[0]).join(target);
        fs::create_dir_all(&folder).unwrap();
        fs::write(
            folder.join(format!("seed-{:08x}", crc32fast::hash(bytes))),
            bytes,
        )
        .unwrap();
    };
    FOSSILS.iter().for_each(|fossil| write("fossilize", fossil));
    write("spvpack", include_bytes!("../../tests/golden/v1.spvpack"));
    let golden_cache = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/golden/cache-v1");
    for file in fs::read_dir(golden_cache).unwrap() {
        write("cache", &fs::read(file.unwrap().path()).unwrap());
    }
    for module in arguments[1..].iter().map(|path| fs::read(path).unwrap()) {
        write("module", &module);
        write("round_trip", &module);
        write("spvz", &module);
        write("spvz", &spvmin::spvz::encode(&module).unwrap());

        let words: Vec<u32> = module
            .as_chunks()
            .0
            .iter()
            .take(24)
            .map(|&word| u32::from_le_bytes(word))
            .collect();
        let text = word_header(&Identifier::new("words", "spv"), &words)
            + "#if 0\n#else\n"
            + &byte_header(&Identifier::new("bytes", "spv"), &module[..24])
            + "#endif\n";
        write("c_array", text.as_bytes());

        let mut writer = Writer::new();
        writer.add("shaders/a.spv", &module).unwrap();
        writer.add("shaders/b.txt", b"not a module").unwrap();
        let archive = writer.finish().unwrap();
        let resealed = seal(&unseal(&archive)).unwrap();
        assert!(
            spvmin::pack::Reader::open(&resealed)
                .unwrap()
                .get(0)
                .unwrap()
                .to_vec()
                .unwrap()
                == module
        );
        for target in ["archive", "spvpack"] {
            write(target, &archive);
            write(target, &unseal(&archive));
        }
    }
}

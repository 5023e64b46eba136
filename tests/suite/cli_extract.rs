//! `spvmin extract`.

use rand::{Rng, RngCore};
use serde_json::{Value, json};

use crate::support::corpus::{CASES, HAZARDS, MODULES, module, module_bytes};
use crate::support::programs::{SPVMIN, Sandbox};
use crate::support::seeded;
use crate::support::words::{BOUND, HEADER, instructions, to_bytes};

const MAGIC: u32 = 0x0723_0203;
const NOTHING: &str = "found no SPIR-V module; compressed data is not searched";

const NOP: u32 = 0;
const SOURCE_EXTENSION: u32 = 4;
const STRING: u32 = 7;
const LINE: u32 = 8;
const EXT_INST_IMPORT: u32 = 11;
const EXT_INST: u32 = 12;
const MEMORY_MODEL: u32 = 14;
const ENTRY_POINT: u32 = 15;
const CAPABILITY: u32 = 17;
const TYPE_VOID: u32 = 19;
const TYPE_INT: u32 = 21;
const TYPE_FUNCTION: u32 = 33;
const FUNCTION: u32 = 54;
const FUNCTION_END: u32 = 56;
const LABEL: u32 = 248;
const RETURN: u32 = 253;
const NO_LINE: u32 = 317;
const GRAPH_ENTRY_POINT: u32 = 4182;
const GRAPH: u32 = 4183;
const GRAPH_END: u32 = 4186;
const TYPE_GRAPH: u32 = 4190;
const CONSTANT_DATA: u32 = 5147;
const UNKNOWN: u32 = 0xFFF0;

fn op(opcode: u32, operands: &[u32]) -> Vec<u32> {
    let word_count = operands.len() as u32 + 1;
    [&[word_count << 16 | opcode], operands].concat()
}

fn header(bound: u32) -> Vec<u32> {
    vec![MAGIC, 0x0001_0300, 0, bound, 0]
}

fn text(text: &str) -> Vec<u32> {
    let mut bytes = text.as_bytes().to_vec();
    bytes.resize((bytes.len() + 1).next_multiple_of(4), 0);
    crate::support::words::from_bytes(bytes)
}

/// It has the type of `shader`'s entry point.
fn function(id: u32, label: u32) -> Vec<u32> {
    let start = op(FUNCTION, &[2, id, 0, 3]);
    let block = [op(LABEL, &[label]), op(RETURN, &[])].concat();
    [start, block, op(FUNCTION_END, &[])].concat()
}

/// %2 is void, %5 a non-semantic set and %6 a string. The ids from 10 to 19 are free.
fn shader(declarations: &[u32], tail: &[u32]) -> Vec<u32> {
    [
        header(20),
        op(CAPABILITY, &[1]),
        op(EXT_INST_IMPORT, &[vec![5], text("NonSemantic.X")].concat()),
        op(MEMORY_MODEL, &[0, 1]),
        op(ENTRY_POINT, &[vec![5, 1], text("main")].concat()),
        op(STRING, &[vec![6], text("a.comp")].concat()),
        op(TYPE_VOID, &[2]),
        op(TYPE_FUNCTION, &[3, 2]),
        declarations.to_vec(),
        function(1, 4),
        tail.to_vec(),
    ]
    .concat()
}

fn library(bound: u32, declarations: &[u32]) -> Vec<u32> {
    let capabilities = [op(CAPABILITY, &[1]), op(CAPABILITY, &[5])].concat();
    let memory_model = op(MEMORY_MODEL, &[0, 1]);
    [&header(bound), &capabilities, &memory_model, declarations].concat()
}

fn listing(sandbox: &Sandbox, inputs: &str) -> Vec<Value> {
    let ran = sandbox.spvmin(&format!("extract {inputs} -o out --json"));
    let listing: Value = serde_json::from_slice(&ran.stdout).expect(&ran.stderr);
    let modules = listing["modules"].as_array().unwrap().clone();
    let status = if modules.is_empty() { 1 } else { 0 };
    assert_eq!(ran.status, Some(status), "{}", ran.stderr);
    modules
}

/// A file in the making, and the modules that must come out of it.
#[derive(Default)]
struct Haystack {
    bytes: Vec<u8>,
    /// Offsets and sizes.
    modules: Vec<(usize, usize)>,
}

impl Haystack {
    fn junk(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    fn module(&mut self, bytes: &[u8]) {
        self.modules.push((self.bytes.len(), bytes.len()));
        self.bytes.extend(bytes);
    }

    /// Checks that each output is its part of the file.
    #[track_caller]
    fn extract(&self) -> Vec<(usize, usize)> {
        let sandbox = Sandbox::new();
        sandbox.write("data", &self.bytes);
        let mut found = Vec::new();
        for module in listing(&sandbox, "data") {
            let offset = module["offset"].as_u64().unwrap() as usize;
            let size = module["size"].as_u64().unwrap() as usize;
            let written = sandbox.read(module["output"].as_str().unwrap());
            assert!(written == self.bytes[offset..offset + size], "{module}");
            found.push((offset, size));
        }
        found
    }

    #[track_caller]
    fn check(&self) {
        let found = self.extract();
        for (found, expected) in found.iter().zip(&self.modules) {
            assert_eq!(found, expected);
        }
        assert_eq!(found.len(), self.modules.len());
    }
}

/// What may follow any module, and is no part of it.
fn lookalikes() -> Vec<Vec<u32>> {
    vec![
        vec![],
        vec![0; 7],
        vec![4096],
        vec![MAGIC],
        header(9),
        op(NOP, &[]),
        op(NO_LINE, &[]),
        op(RETURN, &[]),
        op(FUNCTION_END, &[]),
        op(CAPABILITY, &[1]),
        op(UNKNOWN, &[1, 2]),
        op(TYPE_VOID, &[900_000]),
        op(LINE, &[900_000, 1, 1]),
        op(EXT_INST, &[2, 1, 1, 1]),
        function(1, 2),
        function(900_000, 900_001),
        text("the next thing in the file"),
    ]
}

#[test]
fn every_sample_comes_back_whatever_follows_it() {
    let mut random = seeded(1);
    let lookalikes = lookalikes();
    let mut haystack = Haystack::default();
    for sample in MODULES.iter().chain(&*HAZARDS).chain(&*CASES) {
        haystack.module(&to_bytes(&sample.words));
        let lookalike = &lookalikes[random.random_range(..lookalikes.len())];
        haystack.junk(&to_bytes(lookalike));
        let mut noise = vec![0; random.random_range(..6_usize)];
        random.fill_bytes(&mut noise);
        haystack.junk(&noise);
    }
    haystack.check();
}

#[test]
fn each_way_to_end_is_told_from_each_lookalike() {
    let line = op(LINE, &[6, 1, 1]);
    let mut newer = shader(&[], &[]);
    newer[1] = 0x0001_0900;
    let graph = [
        op(GRAPH_ENTRY_POINT, &[vec![11], text("graph")].concat()),
        op(GRAPH, &[10, 11]),
        op(GRAPH_END, &[]),
    ];
    let modules = [
        shader(&[], &[]),
        shader(&op(TYPE_GRAPH, &[10, 0]), &graph.concat()),
        shader(&[], &function(10, 11)),
        shader(&[], &line),
        shader(&[], &[line, op(NO_LINE, &[])].concat()),
        shader(&[], &op(EXT_INST, &[2, 10, 5, 1, 1])),
        shader(&[], &[op(UNKNOWN, &[10]), function(11, 12)].concat()),
        shader(&op(UNKNOWN, &[10, 7]), &op(EXT_INST, &[10, 11, 5, 1])),
        newer,
        library(1, &[]),
        library(9, &op(TYPE_INT, &[1, 32, 0])),
    ];

    let mut haystack = Haystack::default();
    for module in &modules {
        for lookalike in lookalikes() {
            // That would end the module's last line, and so be its own.
            let ends_in_line = instructions(module).last().unwrap()[0] & 0xFFFF == LINE;
            if ends_in_line && lookalike == op(NO_LINE, &[]) {
                continue;
            }
            for order in [u32::to_le_bytes, u32::to_be_bytes] {
                let bytes = |words: &[u32]| words.iter().flat_map(|&word| order(word)).collect();
                let module: Vec<u8> = bytes(module);
                haystack.module(&module);
                haystack.junk(&bytes(&lookalike));
            }
        }
    }
    haystack.check();
}

#[test]
fn a_function_with_another_modules_ids_is_left_out() {
    let mut haystack = Haystack::default();
    for run in [function(10, 4), function(10, 20), function(4, 10)] {
        haystack.module(&to_bytes(&shader(&[], &[])));
        haystack.junk(&to_bytes(&run));
    }
    haystack.check();
}

#[test]
fn a_truncated_module_is_none_and_hides_none() {
    let mut haystack = Haystack::default();
    for whole in [module("sky.rmiss.spv"), shader(&[], &[])] {
        for cut in 1..whole.len() {
            haystack.junk(&to_bytes(&whole[..cut]));
            haystack.module(&to_bytes(&whole));
        }
    }

    let two_functions = shader(&[], &function(10, 11));
    haystack.junk(&to_bytes(&two_functions[..two_functions.len() - 1]));
    haystack.junk(&to_bytes(&library(9, &[])));
    haystack.check();
}

#[test]
fn a_module_inside_another_stays_there() {
    let inner = module("sky.rmiss.spv");
    let in_data = [
        op(TYPE_INT, &[10, 32, 0]),
        op(CONSTANT_DATA, &[&[10, 11], &inner[..]].concat()),
    ];
    let in_string = op(STRING, &[&[10], &inner[..]].concat());

    let mut haystack = Haystack::default();
    haystack.module(&to_bytes(&shader(&in_data.concat(), &[])));
    haystack.module(&to_bytes(&shader(&in_string, &[])));
    haystack.check();
}

#[test]
fn a_header_is_found_across_the_edge_of_a_buffer() {
    const BUFFER_BYTES: usize = 256 << 10;

    for before_edge in [0, 1, 3, 4, 20, 22, 23, 24, 25] {
        let mut haystack = Haystack::default();
        haystack.junk(&vec![0; BUFFER_BYTES - before_edge]);
        haystack.module(&to_bytes(&shader(&[], &[])));
        haystack.check();
    }
}

/// Each header's instructions run on through all the later ones, so following each to its end
/// would take hours.
#[test]
fn overlapping_headers_hide_no_module() {
    let start = [header(9), op(CAPABILITY, &[1])].concat();
    let link = op(SOURCE_EXTENSION, &start);
    let mut haystack = Haystack::default();
    haystack.junk(&to_bytes(&[MAGIC].repeat(100_000)));
    haystack.junk(&to_bytes(&link.repeat(200_000)));
    haystack.module(&module_bytes("skin.vert.spv"));
    haystack.check();
}

#[test]
fn what_comes_out_of_damaged_data_is_a_module() {
    let mut random = seeded(2);
    let mut haystack = Haystack::default();
    for _ in 0..2000 {
        let mut words = CASES[random.random_range(..CASES.len())].words.clone();
        let at = random.random_range(HEADER..words.len());
        match random.random_range(0..4) {
            0 => words[at] ^= 1 << random.random_range(0..32),
            1 => words[at] = random.random_range(..words[BOUND]),
            2 => words[at] = words[random.random_range(..words.len())],
            _ => words.truncate(at),
        }
        haystack.junk(&to_bytes(&words));
        haystack.module(&to_bytes(&shader(&[], &[])));
    }

    let found = haystack.extract();
    assert!(haystack.modules.iter().all(|whole| found.contains(whole)));
    for (offset, size) in found {
        spvmin::spvz::encode(&haystack.bytes[offset..offset + size]).unwrap();
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_may_be_larger_than_memory() {
    use std::os::unix::fs::FileExt;

    let sandbox = Sandbox::new();
    let module = sandbox.read("in/a.spv");
    let file = std::fs::File::create(sandbox.path("huge")).unwrap();
    file.write_all_at(&module, (1 << 29) + 1).unwrap();
    sandbox
        .spvmin_within("ulimit -v 200000", "extract -j1 huge -o out")
        .succeeds();
    assert_eq!(sandbox.read("out/huge-0x20000001.spv"), module);
    sandbox
        .spvmin("stats huge")
        .fails(1, &["larger than the limit", "`spvmin extract`"]);
}

fn after_a_byte(module: &str) -> Vec<u8> {
    [vec![0], module_bytes(module)].concat()
}

#[test]
fn files_folders_and_pipes_share_one_output() {
    let sandbox = Sandbox::new();
    let first = after_a_byte("sky.rmiss.spv");
    let second = after_a_byte("skin.vert.spv");
    sandbox.write("game/a/data.pak", &first);
    sandbox.write("game/b/DATA.pak", &second);
    sandbox.write("game/notes.txt", "nothing");

    let inputs = "game game/a/data.pak";
    assert_eq!(
        listing(&sandbox, inputs)[0],
        json!({
            "input": "game/a/data.pak",
            "offset": 1,
            "size": first.len() - 1,
            "symbol": null,
            "output": "out/data.pak-0x00000001.spv",
        })
    );
    let names = ["DATA.pak-0x00000001-2.spv", "data.pak-0x00000001.spv"];
    assert_eq!(sandbox.names("out"), names);
    assert_eq!(sandbox.read("out/DATA.pak-0x00000001-2.spv"), second[1..]);

    let piped = sandbox.run(SPVMIN, ["extract", "-", "-o", "piped"], &second);
    assert_eq!(piped.succeeds().stderr, "extracted 1 module: 3,628 bytes\n");
    assert_eq!(sandbox.read("piped/stdin-0x00000001.spv"), second[1..]);
}

#[test]
fn failures_are_named_and_lose_nothing() {
    let sandbox = Sandbox::new();
    sandbox.write("cut", &sandbox.read("in/a.spv")[..400]);
    sandbox
        .spvmin("extract cut -o out")
        .fails(1, &["1 header with no whole module", "cut: ", NOTHING]);
    assert!(!sandbox.path("out").exists());

    sandbox
        .spvmin("extract gone cut in/a.spv -o out")
        .fails(1, &["gone: ", NOTHING, "extracted 1 module", "1 failed"]);
    sandbox
        .spvmin("extract in/a.spv out/a.spv-0x00000000.spv -o out")
        .fails(2, &["would overwrite the input"]);
    for output in ["-", "cut"] {
        sandbox
            .spvmin(&format!("extract in/a.spv -o {output}"))
            .fails(2, &["name a folder"]);
    }
}

#[test]
fn the_other_commands_point_to_extract() {
    let sandbox = Sandbox::new();
    let starts: [&[u8]; 4] = [
        b"\x7FELF\x02\x01\x01\0\0\0\0\0\0\0\0\0 void main",
        b"!<arch>\n/               #include",
        b"\0\0\0\0\0\0\0\0",
        b"PACK of a game, with const char names",
    ];
    for start in starts {
        sandbox.write("host", [start, &sandbox.read("in/a.spv")].concat());
        for command in [
            "shrink host -o out",
            "compress host -o out",
            "decompress host -o out",
            "pack --shrink host -o out",
            "hash host",
            "dedupe host",
            "stats host",
            "list host",
            "verify host",
            "unpack host -o out",
        ] {
            sandbox
                .spvmin(command)
                .fails(1, &["host: ", "`spvmin extract`"]);
        }
    }

    sandbox.write("two", sandbox.read("in/a.spv").repeat(2));
    sandbox
        .spvmin("stats two")
        .fails(1, &["several modules", "`spvmin extract`"]);
}

/// The system's compiler makes the files.
#[cfg(target_os = "linux")]
mod symbols {
    use std::collections::BTreeMap;

    use super::*;

    fn array(name: &str, bytes: &[u8]) -> String {
        let items: Vec<String> = bytes.iter().map(u8::to_string).collect();
        let items = items.join(",");
        format!("const unsigned char {name}[] = {{{items}}};\n")
    }

    fn build(sandbox: &Sandbox, command: &str) {
        sandbox.run("sh", ["-c", command], &[]).succeeds();
    }

    #[test]
    fn each_kind_of_binary_names_its_modules() {
        let sandbox = Sandbox::new();
        let sky = module_bytes("sky.rmiss.spv");
        let skin = module_bytes("skin.vert.spv");
        // Only the symbol's size can tell that this instruction belongs to the module.
        let odd_end = to_bytes(&shader(&[], &op(UNKNOWN, &[])));
        let source = [
            array("sky", &sky),
            array("padded", &[&skin[..], &[0; 9]].concat()),
            array("both", &[&sky[..], &[7], &skin[..]].concat()),
            array("odd_end", &odd_end),
            array("cut", &skin[..1000]),
            "int main(void) { return 0; }\n".into(),
        ];
        sandbox.write("a.c", source.concat());
        build(&sandbox, "cc -c a.c && ar rc a.a a.o");
        build(&sandbox, "cc -no-pie a.c -o a && cc -shared -s a.c -o a.so");

        let expected = BTreeMap::from([
            (format!("both+{:#x}.spv", sky.len() + 1), skin.clone()),
            ("both.spv".into(), sky.clone()),
            ("odd_end.spv".into(), odd_end),
            ("padded.spv".into(), skin),
            ("sky.spv".into(), sky),
        ]);
        for binary in ["a.o", "a.a", "a", "a.so"] {
            let ran = sandbox.spvmin(&format!("extract -q {binary} -o {binary}.out"));
            assert!(ran.succeeds().stderr.contains("left out cut at"));
            assert!(sandbox.tree(&format!("{binary}.out")) == expected);
        }
        let modules = listing(&sandbox, "a.o");
        assert!(modules.iter().any(|module| module["symbol"] == "sky"));
    }

    /// An object file with a module under each name.
    fn with_symbols(names: &[&str]) -> Sandbox {
        let sandbox = Sandbox::new();
        let mut source = String::from(".data\n");
        for name in names {
            source += &format!("\"{name}\": .incbin \"in/a.spv\"\n");
        }
        sandbox.write("a.s", source);
        build(&sandbox, "cc -c a.s");
        sandbox
    }

    #[test]
    fn no_symbol_makes_a_harmful_name() {
        let long = "é".repeat(300);
        let names = [
            "./../up", "/a/b", "NUL", "-f", "x\x1B:", "a-2", "A", "a", &long,
        ];
        let sandbox = with_symbols(&names);
        let outputs: Vec<Value> = listing(&sandbox, "a.o")
            .iter()
            .map(|module| module["output"].clone())
            .collect();

        let cut = &long[..200];
        let stems = [
            "__.._up", "_a_b", "_NUL", "_f", "x__", "a-2", "A", "a-3", cut,
        ];
        assert_eq!(outputs, stems.map(|stem| format!("out/{stem}.spv")));
    }

    #[test]
    fn a_symbol_does_not_lead_through_a_link() {
        let sandbox = with_symbols(&["b"]);
        let target = sandbox.path("in/deep/b.spv");
        let before = sandbox.read("in/deep/b.spv");
        std::os::unix::fs::symlink(target, sandbox.path("b.spv")).unwrap();
        sandbox
            .spvmin("extract a.o -o .")
            .fails(1, &["symbolic link"]);
        assert_eq!(sandbox.read("in/deep/b.spv"), before);
    }

    #[test]
    fn damaged_tables_cost_only_names() {
        let sandbox = with_symbols(&["a"]);
        let module = sandbox.read("in/a.spv");
        let object = sandbox.read("a.o");
        let start = object.windows(4).position(|bytes| bytes == &module[..4]);
        let contents = start.unwrap()..start.unwrap() + module.len();

        let mut copies = 0;
        for at in (0..object.len()).filter(|at| !contents.contains(at)) {
            let mut damaged = object.clone();
            damaged[at] ^= 0xFF;
            sandbox.write(&format!("damaged/{at}"), damaged);
            copies += 1;
        }
        assert_eq!(listing(&sandbox, "damaged").len(), copies);
        assert!(sandbox.tree("out").values().all(|found| *found == module));
    }
}

//! Modules in the source text of C's relatives: each is read, or refused with the cause.

use spvmin::c_array::read_arrays;

use crate::archive::unpacked;
use crate::support::corpus::module_bytes;
use crate::support::programs::Sandbox;
use crate::support::words::from_bytes;

fn module() -> Vec<u8> {
    module_bytes("sky.rmiss.spv")
}

fn joined<T>(items: impl IntoIterator<Item = T>, spell: impl Fn(T) -> String) -> String {
    items.into_iter().map(spell).collect::<Vec<_>>().join(", ")
}

fn hex(bytes: &[u8]) -> String {
    joined(bytes, |byte| format!("{byte:#04x}"))
}

/// Fills in `WORDS` and `BYTES`.
fn source(template: &str) -> String {
    template
        .replace(
            "WORDS",
            &joined(from_bytes(module()), |word| format!("{word:#010x}")),
        )
        .replace("BYTES", &hex(&module()))
}

#[track_caller]
fn assert_reads(template: &str, names: &[&str]) {
    let shown: String = template.chars().take(100).collect();
    let arrays = read_arrays(&source(template)).unwrap_or_else(|error| panic!("{shown}: {error}"));
    assert_eq!(
        arrays.iter().map(|array| &array.name).collect::<Vec<_>>(),
        names,
        "{shown}"
    );
    assert!(
        arrays.iter().all(|array| array.bytes == module()),
        "{shown}"
    );
}

fn bgfx(code: &[u8], size: usize) -> String {
    hex(&[
        b"FSH\x0B\x01\x02\x03\x04\0\0\0\0\x01\0\x03u_x\x12\x01\0\0\x01\0",
        &(size as u32).to_le_bytes()[..],
        code,
        b"\0\0\x10\0",
    ]
    .concat())
}

#[test]
fn each_language_gives_its_modules_and_their_names() {
    for declaration in [
        "#[rustfmt::skip] pub const NAME: [u32; 99] = [WORDS];",
        "static NAME: &'static [u8] = &[BYTES];",
        "pub static NAME: &'static [&'static [u8]] = &[&[BYTES]];",
        "static readonly byte[] NAME = new byte[] { BYTES };",
        "static ReadOnlySpan<uint> NAME => [WORDS];",
        "export const NAME = new Uint32Array([WORDS])",
        "# from shaders/*.spv\nNAME: bytes = bytes([  # it's this\nBYTES,\n])",
        "pub const NAME align(4) = [_]u8{ BYTES };",
        "var NAME = []uint32{WORDS}",
        "const unsigned char NAME[] PROGMEM = { BYTES, 0x00 };",
        "struct S : T {\npublic:\nstatic constexpr std::array<uint32_t, 9> NAME{WORDS}; };",
    ] {
        let both = ["a", "b"]
            .map(|name| declaration.replace("NAME", name))
            .join("\n");
        assert_reads(&both, &["a", "b"]);
    }
}

#[test]
fn items_can_have_casts_separators_and_suffixes() {
    for items in [
        joined(module(), |byte| format!("(char){byte:#04x}")),
        joined(module(), |byte| format!("(unsigned char) {byte}")),
        joined(module(), |byte| format!("(byte) {}", byte as i8)),
        joined(module(), |byte| format!("'\\x{byte:02x}'")),
        joined(module(), |byte| format!("{byte:#o}_u8")),
        joined(from_bytes(module()), |word| {
            format!("{:#06x}_{:04x}u32", word >> 16, word & 0xFFFF)
        }),
    ] {
        assert_reads(&format!("x a[] = {{ {items} }};"), &["a"]);
    }
}

#[test]
fn strings_hide_no_module_and_show_none() {
    for string in [
        "R\"(a \" /* \n {WORDS} )\"",
        "u8R\"x(a )\" /* )x\"",
        "r#\"a \" /* \"#",
        "r\"c:\\\"",
        "@\"a \"\" \n /* c:\\\"",
        "`a \\` \" \n /* `",
        "`c:\\\\`",
        "\"\"\"a \" \n /* \"\"\"",
        "\"a \\\r\n /* \"",
        "f::<'a, 'b>('\"')",
        "x as T + 'static",
    ] {
        assert_reads(
            &format!("int a[] = {{WORDS}}; s = {string}; int b[] = {{WORDS}}; /* c */"),
            &["a", "b"],
        );
    }
}

#[test]
fn the_magic_number_alone_is_a_constant() {
    let constants = "#define MAGIC 0x07230203\n#define VERSION 0x00010000\nchar m[] = { 3, 2, 35, 7 };\n\
                     check(0x07230203, w[0]); s = \"\\x03\\x02\\x23\\x07\"; int all[] = { 0x43425844, 0x07230203, 0 };";
    assert_reads(&format!("{constants} int a[] = {{WORDS}};"), &["a"]);
}

#[test]
fn only_the_padding_within_a_word_is_dropped() {
    for (zeros, kept) in [(1, 0), (3, 0), (4, 4), (5, 4)] {
        let arrays = read_arrays(&source(&format!("{{ BYTES{} }}", ", 0".repeat(zeros)))).unwrap();
        assert_eq!(arrays[0].bytes, [module(), vec![0; kept]].concat());
    }
}

#[test]
fn commands_take_the_module_out_of_its_padding_or_container() {
    let sandbox = Sandbox::new();
    let (glsl, spirv) = (bgfx(b"void main(){}", 13), bgfx(&module(), module().len()));
    for text in [
        "char a[] = { BYTES, 0x00 };".into(),
        format!("uint8_t a_glsl[9] = {{{glsl}}};\nuint8_t a_spv[9] = {{{spirv}}};"),
    ] {
        sandbox.write("a.h", source(&text));
        sandbox.spvmin("hash a.h").succeeds();
        sandbox.spvmin("pack a.h -o a.spvpack").succeeds();
        assert_eq!(
            unpacked(&sandbox.read("a.spvpack")).unwrap(),
            [("a.spv".to_owned(), module())].into_iter().collect()
        );
    }
}

#[test]
fn a_module_that_is_not_read_is_an_error_in_every_command() {
    let (sandbox, module, not_plain) = (
        Sandbox::new(),
        module(),
        "not a whole list of plain numbers",
    );
    let words = from_bytes(&module);
    let escaped: String = module.iter().map(|byte| format!("\\{byte:03o}")).collect();
    let assignments: String = words
        .iter()
        .enumerate()
        .map(|(at, word)| format!("b[{at}] = {word};"))
        .collect();
    for (second, cause) in [
        ("b = (WORDS)".into(), not_plain),
        ("#define B BYTES".into(), not_plain),
        ("char b[] = { 1, 0, 0, 0, BYTES };".into(), not_plain),
        (
            format!(
                "b = {{ {} }};",
                joined(&module, |byte| format!("std::byte{{{byte}}}"))
            ),
            not_plain,
        ),
        (
            format!("b = [{}];", joined(&module, |byte| format!("{byte:03}"))),
            not_plain,
        ),
        (
            format!("b = {{ MAGIC, {} }};", joined(&words[1..], u32::to_string)),
            not_plain,
        ),
        (assignments, not_plain),
        ("b = { WORDS, (N)-1 };".into(), "expected a number"),
        (format!("b = \"{escaped}\";"), "string literal"),
        (format!("b = b\"\\\n    {escaped}\";"), "string literal"),
        (
            "b = b'\\x03\\x02#\\x07' b'\\x00\\x00\\x01\\x00'".into(),
            "string literal",
        ),
        ("b = 'AwIjBwAAAQALAAgA';".into(), "base64"),
        ("b = \"0302230700000100\";".into(), "hexadecimal"),
        ("b = { BYTES, 0x0a };".into(), "not a whole number of words"),
        (
            format!("b = {{ {}, 0 }};", hex(&module[..24])),
            "not a whole number of words",
        ),
        (
            format!("b = {{ {} }};", bgfx(&module, module.len() + 400)),
            "bgfx",
        ),
        ("b = [WORDS".into(), "ends inside `b`"),
    ] {
        sandbox.write("two.h", source(&format!("int a[] = {{WORDS}};\n{second}")));
        for command in [
            "shrink two.h -o out/",
            "pack two.h -o out.spvpack",
            "hash two.h",
            "stats two.h",
            "dedupe two.h",
        ] {
            sandbox
                .spvmin(command)
                .fails(1, &["two.h: line 2: ", cause]);
        }
        assert!(!sandbox.path("out.spvpack").exists());
    }
}

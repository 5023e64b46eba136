//! C arrays, in and out.

use spvmin::Options;

use crate::archive::unpacked;
use crate::cli_shrink::expected;
use crate::support::corpus::{module_bytes, path};
use crate::support::programs::{SPVMIN, Sandbox};
use crate::support::words::from_bytes;

fn list<T>(items: impl IntoIterator<Item = T>, spell: impl Fn(T) -> String) -> String {
    items
        .into_iter()
        .map(spell)
        .collect::<Vec<_>>()
        .chunks(8)
        .map(|row| row.join(", "))
        .collect::<Vec<_>>()
        .join(",\n")
}

fn hex_words(module: &[u8]) -> String {
    list(from_bytes(module), |word| format!("{word:#010x}"))
}

/// From a file with a misleading name, and from a pipe.
#[track_caller]
fn assert_is_read_as(text: &[u8], module: &[u8]) {
    let sandbox = Sandbox::new();
    sandbox.write("looks-binary.spv", text);
    let wanted = expected(module, &Options::default());
    let shown = String::from_utf8_lossy(&text[..60]);
    let from_file = sandbox.spvmin("shrink looks-binary.spv -o -").succeeds();
    assert!(from_file.stdout == wanted, "{shown}");
    let from_pipe = sandbox.run(SPVMIN, ["shrink"], text).succeeds();
    assert!(from_pipe.stdout == wanted, "{shown}");
}

#[test]
fn every_spelling_gives_the_same_module() {
    let module = module_bytes("sky.rmiss.spv");
    let (words, bytes) = (
        hex_words(&module),
        list(&module, |byte| format!("{byte:#04x}")),
    );
    let decoy = hex_words(&module_bytes("surface.rchit.spv"));
    let dxc = format!(
        "#if 0\n; SPIR-V, which isn't C\n{{ {decoy} }}\n#if X\n#endif\n#endif\nconst unsigned char g_main[] = {{\n{}\n}};",
        list(&module, |b| format!("{b:3}"))
    );
    let mut texts: Vec<Vec<u8>> = [
        format!("{{{words}}}"),
        format!("{words},\n"),
        format!("/* \0 */ {{{words}}}"),
        format!("unsigned char a_spv[] = {{\n{bytes}\n}};\nunsigned int a_spv_len = {};", module.len()),
        format!("static const char* names[] = {{ \"a\\\"{{3,2,35,7\", }};\nint sets[] = {{ 3, 2, }};\nuint8_t data[9000] = {{ /* a */ {bytes}, // b\n}};"),
        format!("constexpr std::array<uint32_t, 9> code{{{{ {} }}}};", list(from_bytes(&module), |word| format!("{word}UL"))),
        format!("#if 1\nchar a[] = {{ {} }};\n#else\nint b[] = {{ {decoy} }};\n#endif", list(&module, |&b| (b as i8).to_string())),
        format!("/* int old[] = {{ {decoy} }}; */ int a[] = {{ {} }};", list(from_bytes(&module), |word| format!("0{word:o}u"))),
        format!("\u{FEFF}{}", dxc.replace('\n', "\r\n")),
    ].map(String::into_bytes).into();
    texts.push(
        format!("\u{FEFF}{dxc}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect(),
    );
    for text in texts {
        assert_is_read_as(&text, &module);
    }
}

#[test]
fn several_modules_are_named_after_their_arrays() {
    let sandbox = Sandbox::new();
    let (a, b) = (sandbox.read("in/a.spv"), sandbox.read("in/deep/b.spv"));
    sandbox.write(
        "in/both.h",
        format!(
            "int first[] = {{{}}};\nint second[] = {{{}}};",
            hex_words(&a),
            hex_words(&b)
        ),
    );
    sandbox.write("in/deep/one.spv.inc", hex_words(&a));
    sandbox
        .spvmin("pack in --include *.h --include deep/*.inc -o all.spvpack")
        .succeeds();
    let names = ["both.first.spv", "both.second.spv", "deep/one.spv"];
    assert_eq!(
        unpacked(&sandbox.read("all.spvpack")).unwrap(),
        names
            .map(String::from)
            .into_iter()
            .zip([a.clone(), b, a])
            .collect()
    );
    sandbox
        .spvmin("shrink in --include *.h --include *.inc -o out")
        .succeeds();
    assert_eq!(sandbox.names("out"), names);
    assert!(
        sandbox
            .spvmin("hash in/both.h")
            .succeeds()
            .text()
            .ends_with("  in/both.h:second\n")
    );
    let before = sandbox.tree("in");
    sandbox
        .spvmin("shrink in/both.h --in-place")
        .fails(1, &["not rewritten in place"]);
    sandbox
        .spvmin("shrink in/deep/one.spv.inc -o in/deep/one.spv.inc --emit c-header")
        .fails(2, &["would overwrite"]);
    assert_eq!(sandbox.tree("in"), before);
}

#[test]
fn malformed_arrays_are_errors_with_a_line() {
    let sandbox = Sandbox::new();
    for (text, cause) in [
        (
            "int a[] = {\n0x07230203,\n0x1G };",
            "line 3: `0x1G` is not a 32-bit word",
        ),
        (
            "char a[] = { 3, 2, 35, 7,\r\n256 };",
            "line 2: `256` is not a byte",
        ),
        (
            "int a[] = { 0x07230203, 1\n2 };",
            "line 2: expected a comma",
        ),
        (
            "int a[] = { 0x07230203, VERSION };",
            "line 1: expected a number",
        ),
        (
            "int a[] = { 0x07230203,\n1,",
            "line 2: the file ends inside `a`",
        ),
        ("#pragma once\nint a[] = { 1, 2 };", "no SPIR-V array"),
    ] {
        sandbox.write("bad.h", text);
        sandbox
            .spvmin("shrink bad.h -o out.spv")
            .fails(1, &["bad.h: ", cause]);
    }
}

#[test]
#[ignore = "needs a C++ compiler"]
fn headers_compile_together_as_c_and_cpp_and_read_back() {
    let sandbox = Sandbox::new();
    for name in ["int", "1st", "a-b", "__x", "計算", "光"] {
        sandbox.write(&format!("in/{name}.spv"), sandbox.read("in/a.spv"));
    }
    sandbox
        .spvmin("shrink in --emit c-header -o out")
        .succeeds();
    sandbox
        .spvmin("pack in --emit c-header -o out/2d.h")
        .succeeds();
    let includes: String = sandbox
        .names("out")
        .iter()
        .map(|name| format!("#include \"out/{name}\"\n").repeat(2))
        .collect();
    let uses = "int main(void) { return int_spv[0] != deep_b_spv[0] || __alignof__(shader_2d_spvpack) < 4; }\n";
    sandbox.write("all.c", includes + uses);
    for flags in [["-xc", "-std=c99"], ["-xc++", "-std=c++11"]] {
        sandbox
            .run(
                "cc",
                flags.iter().chain(&[
                    "-Wall",
                    "-Wextra",
                    "-Wpedantic",
                    "-Werror",
                    "all.c",
                    "-o",
                    "all",
                ]),
                &[],
            )
            .succeeds();
        sandbox
            .run(&sandbox.path("all").display().to_string(), [""; 0], &[])
            .succeeds();
    }
    sandbox.spvmin("shrink --check out/a.h").succeeds();
}

/// Whether a C file that includes these headers and ends with `code` compiles.
fn compiles(sandbox: &Sandbox, headers: &[&str], code: &str) -> bool {
    sandbox.write(
        "use.c",
        headers
            .iter()
            .map(|name| format!("#include \"{name}\"\n"))
            .collect::<String>()
            + code,
    );
    sandbox.run("cc", ["-fsyntax-only", "use.c"], &[]).status == Some(0)
}

#[test]
fn two_different_arrays_of_one_name_do_not_compile_together() {
    let sandbox = Sandbox::new();
    for (folder, module) in [
        ("ui", "in/a.spv"),
        ("hud", "in/deep/b.spv"),
        ("copy", "in/a.spv"),
    ] {
        sandbox.write(&format!("{folder}/text.spv"), sandbox.read(module));
        sandbox
            .spvmin(&format!(
                "shrink {folder}/text.spv --emit c-header -o {folder}/text.h"
            ))
            .succeeds();
        sandbox
            .spvmin(&format!(
                "pack {folder}/text.spv --emit c-header -o {folder}/all.h"
            ))
            .succeeds();
    }
    assert!(compiles(
        &sandbox,
        &["ui/text.h", "copy/text.h", "ui/all.h"],
        "#ifndef SPVMIN_text_spv_H\n#error\n#endif\n"
    ));
    assert!(!compiles(&sandbox, &["ui/text.h", "hud/text.h"], ""));
    assert!(!compiles(&sandbox, &["ui/all.h", "hud/all.h"], ""));
}

#[test]
fn an_identifier_depends_only_on_its_own_file() {
    let sandbox = Sandbox::new();
    sandbox.write("m/光.spv", sandbox.read("in/a.spv"));
    sandbox.write("m/影.spv", sandbox.read("in/deep/b.spv"));
    sandbox
        .spvmin("shrink m --emit c-header -o first")
        .succeeds();
    sandbox.write("m/一.spv", sandbox.read("in/a.spv"));
    sandbox
        .spvmin("shrink m --emit c-header -o second")
        .succeeds();
    assert!(
        sandbox
            .tree("first")
            .iter()
            .all(|(name, text)| *text == sandbox.read(&format!("second/{name}")))
    );
    let both = ["first/光.h", "first/影.h"];
    assert!(compiles(
        &sandbox,
        &both,
        "int size = sizeof u5149_spv + sizeof u5f71_spv;"
    ));
    // The name without those characters works only while it can mean one array.
    assert!(compiles(
        &sandbox,
        &both[..1],
        "int size = sizeof shader_spv;"
    ));
    assert!(!compiles(&sandbox, &both, "int size = sizeof shader_spv;"));

    ["a-b", "a_b"]
        .into_iter()
        .for_each(|name| sandbox.write(&format!("m/{name}.spv"), sandbox.read("in/a.spv")));
    crate::cli_plan::assert_refused(
        &sandbox,
        "shrink m --emit c-header -o third",
        &["a-b.spv", "a_b.spv", "a_b_spv"],
    );
}

mod pinned_tools {
    use super::*;

    #[test]
    #[ignore = "needs glslang"]
    fn glslangs_spellings_give_the_same_module() {
        let sandbox = Sandbox::new();
        let source = path("corpus/shaders/sky.rmiss").display().to_string();
        let common = ["-V", "--target-env", "vulkan1.2", &source, "-o", "out"];
        for spelling in [&["--vn", "sky"][..], &["-x"]] {
            let arguments = [&common[..], spelling].concat();
            sandbox.run("glslangValidator", arguments, &[]).succeeds();
            assert_is_read_as(&sandbox.read("out"), &module_bytes("sky.rmiss.spv"));
        }
    }
}

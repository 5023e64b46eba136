//! Building and running C files. Sources are paths in the repository, and flags come after them.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use rayon::prelude::*;

use crate::c_api::library;
use crate::support::corpus::path;
use crate::support::programs::{Ran, Sandbox};
use crate::support::tools::tool;

const STRICT: [&str; 4] = ["-Wall", "-Wextra", "-pedantic", "-Werror"];
const SANITIZERS: [&str; 4] = [
    "-O1",
    "-g",
    "-fsanitize=address,undefined",
    "-fno-sanitize-recover=all",
];
pub const NATIVE_COMPILERS: [&str; 2] = ["gcc", "clang"];
pub const MINGW: &str = "x86_64-w64-mingw32-gcc";

/// The `lib` folder of zstd's sources, for the targets that have no zstd installed.
static ZSTD_SOURCES: LazyLock<PathBuf> = LazyLock::new(|| {
    let manifest = path("Cargo.toml").display().to_string();
    let flags = [
        "metadata",
        "--format-version=1",
        "--locked",
        "--filter-platform=host-tuple",
        "--manifest-path",
    ];
    let metadata = tool(env!("CARGO"), &[&flags[..], &[&manifest]].concat(), &[]).unwrap();
    let metadata: serde_json::Value = serde_json::from_slice(&metadata).unwrap();
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == "zstd-sys");
    Path::new(package.unwrap()["manifest_path"].as_str().unwrap()).with_file_name("zstd/lib")
});

/// Returns a sandbox that holds the result as `out`.
#[track_caller]
fn compile(compiler: &str, language: &[&str], sources: &[&str], flags: &[&str]) -> Sandbox {
    let mut arguments: Vec<String> = language.iter().map(|&flag| flag.into()).collect();
    arguments
        .extend(["c", "include", "tests/c"].map(|folder| format!("-I{}", path(folder).display())));
    arguments.push(format!("-idirafter{}", ZSTD_SOURCES.display()));
    arguments.extend(
        sources
            .iter()
            .map(|source| path(source).display().to_string()),
    );
    arguments.extend(["-o", "out"].iter().chain(flags).map(|&flag| flag.into()));
    let sandbox = Sandbox::new();
    sandbox.run(compiler, arguments, &[]).succeeds();
    sandbox
}

/// A built program, in the folder that it runs in.
pub struct Program {
    pub sandbox: Sandbox,
    emulator: Option<&'static str>,
}

impl Program {
    /// Under the address and undefined-behaviour sanitizers.
    pub fn sanitized(sources: &[&str], flags: &[&str]) -> Self {
        let flags = [&STRICT[..], &SANITIZERS, flags].concat();
        Self {
            sandbox: compile("clang", &["-std=c99"], sources, &flags),
            emulator: None,
        }
    }

    pub fn as_cpp(sources: &[&str], flags: &[&str]) -> Self {
        Self {
            sandbox: compile("g++", &["-xc++"], sources, flags),
            emulator: None,
        }
    }

    /// For 32-bit, big-endian PowerPC.
    pub fn big_endian(sources: &[&str], flags: &[&str]) -> Self {
        let flags = [&["-static"], flags].concat();
        Self {
            sandbox: compile("powerpc-linux-gnu-gcc", &["-std=c99"], sources, &flags),
            emulator: Some("qemu-ppc"),
        }
    }

    /// The arguments are split at spaces.
    pub fn run(&self, arguments: &str) -> Ran {
        let program = self.sandbox.path("out").display().to_string();
        let mut words = self
            .emulator
            .into_iter()
            .chain([&program[..]])
            .chain(arguments.split_whitespace());
        self.sandbox.run(words.next().unwrap(), words, &[])
    }
}

/// With each compiler, as C99 and as C++. Optimising brings out more warnings.
pub fn assert_no_warnings(compilers: &[&str], sources: &[&str], flags: &[&str]) {
    let flags = [
        &STRICT[..],
        &["-c", "-O1", "-Wconversion", "-Wshadow"],
        flags,
    ]
    .concat();
    compilers.par_iter().for_each(|compiler| {
        for source in sources {
            compile(compiler, &["-std=c99"], &[source], &flags);
            compile(compiler, &["-xc++", "-std=c++11"], &[source], &flags);
        }
    });
}

/// What a file compiles to at `-Os`.
pub struct Footprint {
    /// Code, constants and unwinding tables.
    pub read_only_bytes: usize,
    pub writable_bytes: usize,
    /// The symbols that it needs, sorted.
    pub imports: Vec<String>,
}

/// Also fails if a function's stack frame is over 512 bytes.
pub fn footprint(compiler: &str, source: &str, flags: &[&str]) -> Footprint {
    let own = [
        "-c",
        "-Os",
        "-fno-stack-protector",
        "-U_FORTIFY_SOURCE",
        "-Werror",
        "-Wframe-larger-than=512",
    ];
    let sandbox = compile(
        compiler,
        &["-std=c99"],
        &[source],
        &[&own[..], flags].concat(),
    );
    let sizes = sandbox.run("size", ["out"], &[]).succeeds();
    let sizes: Vec<usize> = sizes
        .text()
        .split_whitespace()
        .filter_map(|word| word.parse().ok())
        .collect();
    let imports = sandbox
        .run(
            "nm",
            ["--undefined-only", "--format=just-symbols", "out"],
            &[],
        )
        .succeeds();
    let imports = imports.text().lines().map(String::from).collect();
    Footprint {
        read_only_bytes: sizes[0],
        writable_bytes: sizes[1] + sizes[2],
        imports,
    }
}

/// Runs `fuzz/twins/NAME.c` on the seeds, and on a fixed sequence of their mutations. `fuzz/run` goes further.
pub fn assert_agrees_with_rust(name: &str, seeds: impl IntoIterator<Item = Vec<u8>>, runs: usize) {
    let sources = [format!("fuzz/twins/{name}.c"), format!("c/{name}.c")];
    let flags = [
        "-fsanitize=fuzzer",
        &library("libspvmin.a"),
        "-lz",
        "-Wl,--gc-sections",
    ];
    let fuzzer = Program::sanitized(&[&sources[0], &sources[1]], &flags);
    for (number, seed) in seeds.into_iter().enumerate() {
        fuzzer.sandbox.write(&format!("seeds/{number}"), seed);
    }
    // Operands of comparisons include addresses, which would make each run differ.
    let ran = fuzzer
        .run(&format!("-seed=1 -runs={runs} -use_cmp=0 -reload=0 seeds"))
        .succeeds();
    assert!(
        ran.stderr.contains(&format!("Done {runs} runs")),
        "{}",
        ran.stderr
    );
}

//! A stand-in for glslang's `spirv-remap`.

fn main() -> std::process::ExitCode {
    spvmin::cli::remap_main()
}

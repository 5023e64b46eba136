//! The `spvmin` program.

fn main() -> std::process::ExitCode {
    spvmin::cli::spvmin_main()
}

//! The `spvopt` program.

fn main() -> std::process::ExitCode {
    spvopt::cli::main()
}

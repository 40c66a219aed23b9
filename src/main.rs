//! The `spvopt` program.

#[global_allocator]
static ALLOCATOR: spvopt::cli::Allocator = spvopt::cli::Allocator;

fn main() -> std::process::ExitCode {
    spvopt::cli::main()
}

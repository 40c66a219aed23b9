//! The `spvopt` program.

// On some targets, as with MinGW and Android, a thread's variable is itself allocated at its first
// use, and this allocator would call itself without end.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[global_allocator]
static ALLOCATOR: spvopt::cli::Allocator = spvopt::cli::Allocator;

fn main() -> std::process::ExitCode {
    spvopt::cli::main()
}

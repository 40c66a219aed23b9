//! All integration tests, in one binary to save link time.

mod archives;
mod batch;
mod cache;
mod command_line;
mod reports;
mod sandbox;
mod validation;

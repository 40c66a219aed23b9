//! A name for this build, so that no other build's cached results are taken for its own.
//!
//! Machines share a cache, so the name follows from the sources alone. The host, the compiler and
//! the line endings of the checkout play no part.

use std::path::Path;
use std::{fs, io};

/// Sets `SPVOPT_BUILD` to a hash of all that the program is made from.
pub fn export() -> io::Result<()> {
    let mut hash = Fnv::START;
    for source in ["src", "build", "Cargo.toml", "Cargo.lock"] {
        if Path::new(source).exists() {
            println!("cargo::rerun-if-changed={source}");
            hash_tree(source, &mut hash)?;
        }
    }
    println!("cargo::rustc-env=SPVOPT_BUILD={:016x}", hash.0);
    Ok(())
}

fn hash_tree(path: &str, hash: &mut Fnv) -> io::Result<()> {
    if Path::new(path).is_dir() {
        let names = fs::read_dir(path)?.map(|entry| Ok(entry?.file_name().display().to_string()));
        let mut names = names.collect::<io::Result<Vec<_>>>()?;
        // Editors and file managers leave hidden files behind, such as `.DS_Store`.
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names.iter().try_for_each(|name| hash_tree(&format!("{path}/{name}"), hash))?;
    } else if Path::new(path).is_file() {
        hash.add_text(path.as_bytes());
        hash.add_text(&fs::read(path)?);
    }
    Ok(())
}

/// FNV-1a. The standard library's hasher may change with any release.
struct Fnv(u64);

impl Fnv {
    const START: Self = Self(0xcbf2_9ce4_8422_2325);

    /// Leaves out carriage returns, and ends the text with a zero.
    fn add_text(&mut self, text: &[u8]) {
        for &byte in text.iter().filter(|&&byte| byte != b'\r').chain(&[0]) {
            self.0 = (self.0 ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3);
        }
    }
}

//! Any bytes through the reader and the writer of Fossilize archives.

#![no_main]

use spvopt::testing::rewrite_archive;
use spvopt_fuzz::optimizer;

libfuzzer_sys::fuzz_target!(|archive: &[u8]| {
    // With no pass, only a cut-off tail may go.
    let Ok((copy, failed)) = rewrite_archive(archive, optimizer(&[])) else { return };
    assert!(archive.starts_with(&copy));

    let stripping = optimizer(&["--strip-debug"]);
    let (stripped, _) = rewrite_archive(archive, stripping).expect("it was just read");
    let (again, failed_again) = rewrite_archive(&stripped, optimizer(&[])).expect("we wrote it");
    assert!(failed > 0 || (again == stripped && failed_again == 0));
});

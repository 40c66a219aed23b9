//! Any words through the full validator, which goes on after each fault.

#![no_main]

use spvopt::{ErrorKind, Validator};
use spvopt_fuzz::words;

const FLAGS: [&[&str]; 6] = [
    &[],
    &["--target-env=vulkan1.0"],
    &["--target-env=vulkan1.1", "--before-hlsl-legalization"],
    &["--target-env=vulkan1.3"],
    &["--target-env=vulkan1.4", "--scalar-block-layout", "--workgroup-scalar-block-layout"],
    &["--target-env=opencl2.2"],
];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let words = words(bytes);
    for flags in FLAGS {
        let plain = Validator::new().flags(flags).expect("the flags exist");
        let full = plain.clone().full(true);
        let faults = full.faults(&words);
        assert!(faults.iter().all(|fault| fault.kind() != ErrorKind::Internal), "{faults:?}");
        assert_eq!(faults.first(), full.run(&words).err().as_ref());
        // A valid module may still be one that the passes do not support.
        let refusal = plain.run(&words).err().filter(|it| it.kind() != ErrorKind::Unsupported);
        assert!(!faults.is_empty() || refusal.is_none(), "--full only adds rules: {refusal:?}");
    }
});

//! Fossilize archives, read back by a reader that shares no code with the program's.

use std::io::Read;
use std::process::Command;

use flate2::read::{ZlibDecoder, ZlibEncoder};
use serde_json::Value;

use crate::sandbox::{Sandbox, assert_says, expect_status, has_tools, optimized};

/// Both were written by Fossilize's library, and hold the same 21 entries.
const PLAIN: &[u8] = include_bytes!("fixtures/plain.foz");
const DEFLATE: &[u8] = include_bytes!("fixtures/deflate.foz");
const FLAGS: &str = "-O --preserve-bindings --preserve-interface --preserve-spec-constants";

/// The numbers of an entry's header, by their offsets.
const STORED_SIZE: usize = 40;
const FORMAT: usize = 44;
const CHECKSUM: usize = 48;
const SIZE: usize = 52;

fn number(entry: &[u8], at: usize) -> usize {
    u32::from_le_bytes(entry[at..at + 4].try_into().unwrap()) as usize
}

fn set_number(entry: &mut [u8], at: usize, value: usize) {
    entry[at..at + 4].copy_from_slice(&(value as u32).to_le_bytes());
}

/// Panics unless the archive ends where an entry does.
fn entries(archive: &[u8]) -> Vec<Vec<u8>> {
    let mut rest = archive.strip_prefix(b"\x81FOSSILIZEDB\0\0\0\x06").unwrap();
    let next = || (!rest.is_empty()).then(|| rest.split_off(..56 + number(rest, STORED_SIZE)));
    std::iter::from_fn(next).map(|entry| entry.unwrap().to_vec()).collect()
}

fn archive(entries: &[Vec<u8>]) -> Vec<u8> {
    [&PLAIN[..16], &entries.concat()].concat()
}

fn is_module(entry: &[u8]) -> bool {
    entry.starts_with(b"000000000000000000000004")
}

fn module_in(entry: &[u8]) -> Vec<u8> {
    let mut payload = entry[56..].to_vec();
    assert!([0, crc32fast::hash(&payload) as usize].contains(&number(entry, CHECKSUM)));
    if number(entry, FORMAT) == 2 {
        payload.clear();
        ZlibDecoder::new(&entry[56..]).read_to_end(&mut payload).unwrap();
    }
    assert_eq!(payload.len(), number(entry, SIZE));

    let (json, varints) = payload.split_at(payload.iter().position(|&byte| byte == 0).unwrap());
    let json: Value = serde_json::from_slice(json).unwrap();
    let fields = &json["shaderModules"][str::from_utf8(&entry[24..40]).unwrap()];
    let word =
        |bytes: &[u8]| bytes.iter().rfold(0, |word, byte| word * 128 + u32::from(byte % 128));
    let words = varints[1..].split_inclusive(|&byte| byte < 128).map(word);
    let module: Vec<_> = words.flat_map(u32::to_le_bytes).collect();
    let stated = ["varintOffset", "varintSize", "codeSize", "flags"].map(|key| &fields[key]);
    assert_eq!(stated, [0, varints.len() - 1, module.len(), 0].map(Value::from).each_ref());
    module
}

#[track_caller]
fn assert_rewritten(before: &[Vec<u8>], after: &[Vec<u8>]) {
    assert_eq!(before.len(), after.len());
    for (old, new) in before.iter().zip(after) {
        if is_module(old) {
            assert_eq!((&new[..40], number(new, FORMAT)), (&old[..40], number(old, FORMAT)));
            assert_eq!(module_in(new), optimized(FLAGS, &module_in(old)));
        } else {
            assert_eq!(new, old);
        }
    }
}

#[test]
fn modules_are_optimized_under_their_old_hashes_and_the_rest_is_copied() {
    let sandbox = Sandbox::new();
    sandbox.write("in/plain.foz", PLAIN);
    sandbox.write("in/deflate", DEFLATE);
    assert_says(&sandbox.succeed("batch -O in -o out -j 2"), "4 equal to another");
    for (name, before) in [("out/plain.foz", PLAIN), ("out/deflate", DEFLATE)] {
        let after = entries(&sandbox.read(name));
        assert_rewritten(&entries(before), &after);
        for entry in after.iter().filter(|entry| is_module(entry) && has_tools()) {
            sandbox.write("m.spv", module_in(entry));
            expect_status(
                0,
                Command::new("spirv-val").arg(sandbox.path("m.spv")).output().unwrap(),
            );
        }
    }
    sandbox.succeed("batch -O in --in-place -j 1");
    assert_eq!(sandbox.tree("in"), sandbox.tree("out"));
}

#[test]
fn a_cut_off_tail_is_dropped_with_a_warning() {
    let (sandbox, whole) = (Sandbox::new(), entries(DEFLATE));
    let (last, earlier) = whole.split_last().unwrap();
    for cut in [1, last.len() - 56, last.len() - 1] {
        sandbox.write("a.foz", &DEFLATE[..DEFLATE.len() - cut]);
        assert_says(&sandbox.succeed("batch -O a.foz -o out"), "cut off");
        assert_rewritten(earlier, &entries(&sandbox.read("out/a.foz")));
    }
}

#[test]
fn a_damaged_entry_is_named_and_copied() {
    fn hold_a_bomb(entry: &mut Vec<u8>) {
        entry.truncate(56);
        let mut zeros = ZlibEncoder::new(&[0; 100_000][..], Default::default());
        let stored = zeros.read_to_end(entry).unwrap();
        set_number(entry, STORED_SIZE, stored);
        set_number(entry, CHECKSUM, 0);
    }
    type Damage = fn(&mut Vec<u8>);
    let damages: [(Damage, &str); 4] = [
        (|entry| entry[70] ^= 1, "is damaged: its checksum is wrong"),
        (|entry| set_number(entry, FORMAT, 3), "is damaged: format 3 is unknown"),
        (|entry| set_number(entry, SIZE, 1 << 31), "is larger than the limit"),
        (hold_a_bomb, "is damaged: it does not decompress to the stated"),
    ];
    for (damage, message) in damages {
        let (sandbox, mut before) = (Sandbox::new(), entries(DEFLATE));
        let victim = before.iter().position(|entry| is_module(entry)).unwrap();
        damage(&mut before[victim]);
        sandbox.write("a.foz", archive(&before));

        let hash = str::from_utf8(&before[victim][24..40]).unwrap();
        sandbox.fail("batch -O a.foz -o out", &format!("a.foz#{hash}: the entry {message}"));

        let mut after = entries(&sandbox.read("out/a.foz"));
        assert_eq!(after.remove(victim), before.remove(victim));
        assert_rewritten(&before, &after);
    }
}

#[test]
fn a_damaged_size_is_not_taken_for_a_cut_off_tail() {
    for sample in [PLAIN, DEFLATE] {
        let (sandbox, mut before) = (Sandbox::new(), entries(sample));
        set_number(&mut before[0], STORED_SIZE, 1 << 20);
        sandbox.write("a.foz", archive(&before));
        sandbox.fail("batch -O a.foz -o out", "a.foz#byte 16: the entry is damaged");
        assert_eq!(sandbox.read("out/a.foz"), archive(&before));
    }
}

#[test]
fn empty_module_entries_and_unknown_tags_are_copied() {
    let mut empty = entries(PLAIN).into_iter().find(|entry| is_module(entry)).unwrap();
    let mut unknown = empty.clone();
    unknown[22] = b'f';
    empty.truncate(56);
    [STORED_SIZE, SIZE].into_iter().for_each(|field| set_number(&mut empty, field, 0));
    let sandbox = Sandbox::new();
    sandbox.write("a.foz", archive(&[empty, unknown]));
    sandbox.succeed("batch -O a.foz -o out");
    assert_eq!(sandbox.read("out/a.foz"), sandbox.read("a.foz"));
}

#[test]
fn an_archive_with_a_bad_header_fails_and_is_copied() {
    let sandbox = Sandbox::new();
    sandbox.write("in/short.foz", &PLAIN[..14]);
    sandbox.write("in/newer.foz", [&PLAIN[..15], &[7], &PLAIN[16..]].concat());
    let output = sandbox.fail("batch -O in -o out", "newer.foz: Fossilize version 7");
    assert_says(&output, "short.foz: not a Fossilize archive");
    assert_eq!(sandbox.tree("out"), sandbox.tree("in"));
}

#[test]
fn an_entry_too_large_to_load_is_copied_and_later_ones_are_still_optimized() {
    let mut before = entries(PLAIN);
    let size = (64 << 20) + 1;
    let mut huge = [&before[0][..56], &vec![0; size]].concat();
    [STORED_SIZE, SIZE].into_iter().for_each(|field| set_number(&mut huge, field, size));
    before[0] = huge;
    let sandbox = Sandbox::new();
    sandbox.write("a.foz", archive(&before));
    assert_says(&sandbox.succeed("batch -O a.foz -o out"), "4 modules");
    assert_rewritten(&before, &entries(&sandbox.read("out/a.foz")));
}

#[test]
fn an_entry_with_too_much_json_is_named_and_copied() {
    let mut before = entries(PLAIN);
    let victim = before.iter().position(|entry| is_module(entry)).unwrap();
    let json = format!(r#"{{"version":6,"shaderModules":{{}},"x":[{}0]}}"#, "{},".repeat(10_000));
    before[victim].splice(56.., json.bytes());
    for field in [STORED_SIZE, SIZE] {
        set_number(&mut before[victim], field, json.len());
    }
    let sandbox = Sandbox::new();
    sandbox.write("a.foz", archive(&before));
    sandbox.fail("batch -O a.foz -o out", "JSON has more than the limit of 10000 values");
    let mut after = entries(&sandbox.read("out/a.foz"));
    assert_eq!(after.remove(victim), before.remove(victim));
    assert_rewritten(&before, &after);
}

#[test]
fn a_cut_anywhere_costs_only_the_entry_that_it_is_in() {
    let (sandbox, whole) = (Sandbox::new(), entries(DEFLATE));
    let last = whole.iter().find(|entry| is_module(entry)).unwrap();
    for length in 1..last.len() {
        sandbox.write(&format!("in/{length}"), archive(&[whole[0].clone(), last[..length].into()]));
    }
    sandbox.succeed("batch -q in -o out");
    let outputs: Vec<_> = sandbox.tree("out").into_values().collect();
    assert_eq!(outputs, vec![archive(&whole[..1]); last.len() - 1]);
}

#[test]
fn a_size_that_swallows_the_next_entry_loses_nothing() {
    let mut before = entries(DEFLATE);
    let victim = before.iter().position(|entry| is_module(entry)).unwrap();
    let both = before[victim].len() + before[victim + 1].len();
    set_number(&mut before[victim], STORED_SIZE, both - 56);
    set_number(&mut before[victim], CHECKSUM, 0);
    let (sandbox, before) = (Sandbox::new(), archive(&before[victim..victim + 2]));
    sandbox.write("a.foz", &before);
    sandbox.fail("batch -O a.foz -o out", "ends before its stored size");
    assert_eq!(sandbox.read("out/a.foz"), before);
}

/// Without a pass, nothing is rewritten. So whatever the exit status, every byte must come through.
#[test]
fn no_flipped_bit_in_a_header_loses_an_entry() {
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(1));
    let all = entries(DEFLATE);
    for has_checksums in [true, false] {
        let mut choose = |is_wanted: fn(&[u8]) -> bool| {
            let wanted: Vec<_> = all.iter().filter(|entry| is_wanted(entry)).collect();
            random.choice(wanted).unwrap().clone()
        };
        let mut chosen = [
            choose(|entry| number(entry, FORMAT) == 1),
            choose(is_module),
            choose(|entry| number(entry, FORMAT) == 2 && !is_module(entry)),
        ];
        for entry in chosen.iter_mut().filter(|_| !has_checksums) {
            set_number(entry, CHECKSUM, 0);
        }
        for (victim, bit) in (0..3).flat_map(|victim| (0..56 * 8).map(move |bit| (victim, bit))) {
            let mut damaged = chosen.clone();
            damaged[victim][bit / 8] ^= 1 << (bit % 8);
            sandbox.write(&format!("in/{has_checksums}-{victim}-{bit}"), archive(&damaged));
        }
    }
    let said = sandbox.fail("batch -j 1 in -o out", "the entry is damaged").stderr;
    assert!(!String::from_utf8_lossy(&said).contains("cut off"));
    for (name, before) in sandbox.tree("in") {
        assert!(sandbox.read(&format!("out/{name}")) == before, "{name}");
    }
}

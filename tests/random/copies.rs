//! Random ways to copy an array and read the copy. General programs seldom fill a variable just once.
//!
//! Each program copies one row of a table. The copy may be flawed, and the table may change before
//! it is read, so that reading the table instead would be wrong.

use std::fmt::Write;

use fastrand::Rng;
use spvopt::testing::{self, Verdict};

use super::harness::optimize;
use super::{seed_range, setting};

const LENGTH: u32 = 3;

const HEAD: &str = r#"; Version: 1.5
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main" %Uniform %StorageBuffer %alias %out %Workgroup %Private
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %LaidRow ArrayStride 16  OpDecorate %LaidTable ArrayStride 48
OpMemberDecorate %Laid 0 Offset 0  OpDecorate %Laid Block
OpDecorate %StorageBuffer DescriptorSet 0  OpDecorate %StorageBuffer Binding 0
OpDecorate %alias DescriptorSet 0  OpDecorate %alias Binding 0
OpDecorate %out DescriptorSet 0  OpDecorate %out Binding 1
OpDecorate %Uniform DescriptorSet 0  OpDecorate %Uniform Binding 2
%void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool  %uint = OpTypeInt 32 0
%u0 = OpConstant %uint 0  %u1 = OpConstant %uint 1  %u2 = OpConstant %uint 2
%u3 = OpConstant %uint 3  %u31 = OpConstant %uint 31
%LaidRow = OpTypeArray %uint %u3  %LaidTable = OpTypeArray %LaidRow %u2  %Laid = OpTypeStruct %LaidTable
%PlainRow = OpTypeArray %uint %u3  %PlainTable = OpTypeArray %PlainRow %u2  %Plain = OpTypeStruct %PlainTable
%zeros = OpConstantNull %PlainRow
"#;

/// Each storage class, which also names its table, with the type of that.
const TABLES: [(&str, &str); 5] = [
    ("Uniform", "Laid"),
    ("StorageBuffer", "Laid"),
    ("Workgroup", "Plain"),
    ("Private", "Plain"),
    ("Function", "Plain"),
];

struct Writer {
    rng: Rng,
    text: String,
    ids: u32,
    block: String,
    class: &'static str,
    layout: &'static str,
    /// Whether the copy may be flawed. It then starts as zeros, so that every read is defined.
    has_flaws: bool,
}

impl Writer {
    fn id(&mut self) -> String {
        self.ids += 1;
        format!("%v{}", self.ids)
    }

    fn line(&mut self, text: &str) {
        writeln!(self.text, "{text}").unwrap();
    }

    fn value(&mut self, text: &str) -> String {
        let id = self.id();
        self.line(&format!("{id} = {text}"));
        id
    }

    fn enter(&mut self, label: &str) {
        self.line(&format!("{label} = OpLabel"));
        self.block = label.to_owned();
    }

    fn is_flawed(&mut self) -> bool {
        self.has_flaws && self.rng.u8(..8) == 0
    }

    fn repeat(&mut self, first: u32, end: u32, body: impl FnOnce(&mut Self, &str)) {
        let [header, inside, latch, merge, next] = [(); 5].map(|()| self.id());
        let entry = self.block.clone();
        self.line(&format!("OpBranch {header}"));
        self.enter(&header);
        let counter = self.value(&format!("OpPhi %uint %u{first} {entry} {next} {latch}"));
        let goes_on = self.value(&format!("OpULessThan %bool {counter} %u{end}"));
        self.line(&format!("OpLoopMerge {merge} {latch} None"));
        self.line(&format!("OpBranchConditional {goes_on} {inside} {merge}"));
        self.enter(&inside);
        body(self, &counter);
        self.line(&format!("OpBranch {latch}"));
        self.enter(&latch);
        self.line(&format!("{next} = OpIAdd %uint {counter} %u1  OpBranch {header}"));
        self.enter(&merge);
    }

    /// Runs the body, and if that is a flaw, only on a condition.
    fn surely(&mut self, body: impl FnOnce(&mut Self)) {
        if !self.is_flawed() {
            return body(self);
        }
        let (bit, inside, merge) = (self.number_below(2), self.id(), self.id());
        let condition = self.value(&format!("OpIEqual %bool {bit} %u0"));
        self.line(&format!("OpSelectionMerge {merge} None"));
        self.line(&format!("OpBranchConditional {condition} {inside} {merge}"));
        self.enter(&inside);
        body(self);
        self.line(&format!("OpBranch {merge}"));
        self.enter(&merge);
    }

    /// The next of a sequence that depends on the input and on all that was read so far.
    fn digest(&mut self, read: &str) -> String {
        let old = self.value("OpLoad %uint %digest");
        let scaled = self.value(&format!("OpIMul %uint {old} %u31"));
        let new = self.value(&format!("OpIAdd %uint {scaled} {read}"));
        self.line(&format!("OpStore %digest {new}"));
        new
    }

    fn number_below(&mut self, count: u32) -> String {
        let any = self.digest("%u1");
        self.value(&format!("OpUMod %uint {any} %u{count}"))
    }

    fn cell(&mut self, row: &str, column: &str) -> String {
        let class = self.class;
        self.value(&format!("OpAccessChain %{class}_uint %{class} %u0 {row} {column}"))
    }

    fn store_in_copy(&mut self, column: &str, value: &str) {
        let at = self.value(&format!("OpAccessChain %Function_uint %copy {column}"));
        self.line(&format!("OpStore {at} {value}"));
    }

    /// Now and then, something that may change the table.
    fn disturb(&mut self) {
        match self.rng.u8(..16) {
            0 if self.class != "Uniform" => self.repeat(0, 2, Self::overwrite_row),
            1 => self.repeat(0, LENGTH, |it, column| {
                let value = it.digest("%u1");
                let at =
                    it.value(&format!("OpAccessChain %StorageBuffer_uint %alias %u0 %u1 {column}"));
                it.line(&format!("OpStore {at} {value}"));
            }),
            2 => self.line("OpControlBarrier %u2 %u2 %u0"),
            _ => {}
        }
    }

    fn overwrite_row(&mut self, row: &str) {
        self.repeat(0, LENGTH, |it, column| {
            let (at, value) = (it.cell(row, column), it.digest("%u2"));
            it.line(&format!("OpStore {at} {value}"));
        });
    }

    fn load_cell(&mut self, row: &str, column: &str) -> String {
        let row = if self.is_flawed() { self.number_below(2) } else { row.to_owned() };
        let from = if self.is_flawed() { "%u1" } else { column };
        let at = self.cell(&row, from);
        let value = self.value(&format!("OpLoad %uint {at}"));
        self.disturb();
        value
    }

    fn copy_cell(&mut self, row: &str, column: &str) {
        let value = self.load_cell(row, column);
        self.surely(|it| it.store_in_copy(column, &value));
    }

    fn load_row(&mut self, row: &str) -> String {
        let Self { class, layout, .. } = *self;
        let at = self.value(&format!("OpAccessChain %{class}_row %{class} %u0 {row}"));
        let value = self.value(&format!("OpLoad %{layout}Row {at}"));
        self.disturb();
        value
    }

    fn fill(&mut self, row: &str) {
        let (first, end) = (u32::from(self.is_flawed()), LENGTH - u32::from(self.is_flawed()));
        match self.rng.u8(..6) {
            0 => {
                let mut whole = self.load_row(row);
                if self.layout == "Laid" {
                    whole = self.value(&format!("OpCopyLogical %PlainRow {whole}"));
                }
                self.line(&format!("OpStore %copy {whole}"));
            }
            1 => {
                let whole = self.load_row(row);
                for column in first..end {
                    let from = if self.is_flawed() { 0 } else { column };
                    let value = self.value(&format!("OpCompositeExtract %uint {whole} {from}"));
                    self.surely(|it| it.store_in_copy(&format!("%u{column}"), &value));
                }
            }
            2 => (first..end).rev().for_each(|column| self.copy_cell(row, &format!("%u{column}"))),
            3 => {
                let cells = (0..LENGTH).map(|column| self.load_cell(row, &format!("%u{column}")));
                let cells = cells.collect::<Vec<_>>().join(" ");
                let whole = self.value(&format!("OpCompositeConstruct %PlainRow {cells}"));
                self.line(&format!("OpStore %copy {whole}"));
            }
            4 => self.repeat(first, end, |it, column| it.copy_cell(row, column)),
            _ => (first..end).for_each(|column| {
                self.surely(|it| {
                    it.store_in_copy(&format!("%u{column}"), &format!("%u{}", column + 1))
                })
            }),
        }
    }

    fn read(&mut self) {
        let column = self.number_below(LENGTH);
        let at = self.value(&format!("OpAccessChain %Function_uint %copy {column}"));
        let value = self.value(&format!("OpLoad %uint {at}"));
        self.digest(&value);
        self.disturb();
    }

    fn copy_and_read(&mut self, counter: &str) {
        let row = match self.rng.u8(..3) {
            0 => self.number_below(2),
            1 => counter.to_owned(),
            _ => "%u1".to_owned(),
        };
        if self.is_flawed() {
            self.read();
        }
        if self.rng.u8(..6) == 0 {
            self.line("OpStore %copy %zeros");
        }
        self.surely(|it| it.fill(&row));
        self.disturb();
        if self.rng.bool() { self.read() } else { self.repeat(0, 3, |it, _| it.read()) }
    }
}

fn program(seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let ((class, layout), has_flaws) = (TABLES[rng.usize(..TABLES.len())], rng.bool());
    let initializer = if has_flaws || rng.bool() { "%zeros" } else { "" };
    let (text, block) = (HEAD.to_owned(), String::new());
    let mut it = Writer { rng, text, ids: 0, block, class, layout, has_flaws };
    for (class, layout) in TABLES {
        it.line(&format!("%{class}_uint = OpTypePointer {class} %uint"));
        it.line(&format!("%{class}_row = OpTypePointer {class} %{layout}Row"));
        it.line(&format!("%{class}_all = OpTypePointer {class} %{layout}"));
    }
    for name in ["alias", "out"] {
        it.line(&format!("%{name} = OpVariable %StorageBuffer_all StorageBuffer"));
    }
    for (class, _) in TABLES {
        if class == "Function" {
            it.line("%main = OpFunction %void None %fn");
            it.enter("%entry");
        }
        it.line(&format!("%{class} = OpVariable %{class}_all {class}"));
    }
    it.line(&format!("%copy = OpVariable %Function_row Function {initializer}"));
    it.line("%digest = OpVariable %Function_uint Function");
    it.line("%result = OpAccessChain %StorageBuffer_uint %out %u0 %u0 %u0");
    it.line("%input = OpLoad %uint %result  OpStore %digest %input");
    if layout == "Plain" {
        it.repeat(0, 2, Writer::overwrite_row);
    }
    if it.rng.bool() {
        it.copy_and_read("%u0")
    } else {
        it.repeat(0, 2, Writer::copy_and_read)
    }
    it.line("%last = OpLoad %uint %digest  OpStore %result %last  OpReturn  OpFunctionEnd");
    it.text
}

#[test]
fn copies_are_read_in_place_only_where_that_is_the_same() {
    let mut kept = 0;
    let seeds = setting("SPVOPT_RANDOM_SEEDS", seed_range).unwrap_or(0..150);
    for seed in seeds.clone() {
        let text = program(seed);
        let fail = |why: String| -> ! { panic!("seed {seed}: {why}\n{text}") };
        let input = testing::assemble(text.as_bytes()).unwrap_or_else(|why| fail(why.to_string()));
        testing::validate(&input).unwrap_or_else(|why| fail(why));
        for flags in [&["--copy-propagate-arrays"], &["-O"]] {
            let output = optimize(flags, &input).unwrap_or_else(|why| fail(why));
            testing::validate(&output).unwrap_or_else(|why| fail(why));
            match testing::verify(&input, &output, false) {
                Verdict::Same => kept += usize::from(output == input),
                Verdict::Different(why) | Verdict::Inconclusive(why) => fail(why),
            }
        }
    }
    // `-O` changes every program, so these are the ones that the pass alone has left.
    let count = seeds.count();
    assert!(count < 100 || (count / 5..count * 4 / 5).contains(&kept), "{kept} kept");
}

//! Makes a module of the lines drawn from a case: one function, from its inputs to its last value.

use std::collections::{BTreeMap, HashMap};
use std::fmt::Write;

use fastrand::Rng;
use rspirv::grammar::INSTRUCTION_TABLE;
use spvopt::testing;

use super::{constants, types};

/// The freedoms of `FPFastMathMode` that rules ask for, in the order in which they are withdrawn.
pub const FREEDOMS: [(&str, u32); 6] = [
    ("AllowTransform|AllowContract", 1 << 18 | 1 << 16),
    ("AllowReassoc", 1 << 17),
    ("NotNaN", 1),
    ("NotInf", 2),
    ("NSZ", 4),
    ("AllowRecip", 8),
];

const PREAMBLE: &str = r#"
OpCapability Shader
OpCapability Int8
OpCapability Int16
OpCapability Int64
OpCapability Float16
OpCapability Float64
OpCapability ImageQuery
OpCapability StorageBuffer8BitAccess
OpCapability StorageBuffer16BitAccess
OpCapability DotProduct
OpCapability DotProductInputAll
OpCapability DotProductInput4x8Bit
OpCapability DotProductInput4x8BitPacked
OpCapability FloatControls2
OpExtension "SPV_KHR_float_controls2"
%glsl = OpExtInstImport "GLSL.std.450"
OpMemoryModel Logical GLSL450
"#;

/// The sections of a module under construction.
#[derive(Default)]
pub struct Instance {
    interface: String,
    modes: String,
    names: String,
    decorations: String,
    declarations: String,
    main: String,
    body: String,
    /// The ids of types, by their short names, and of constants, by their definitions.
    declared: HashMap<String, String>,
    /// Names and type ids.
    parameters: BTreeMap<String, String>,
    /// The types of the inputs and results so far.
    types: HashMap<String, String>,
    last: String,
}

impl Instance {
    /// Each line is `NAME = OPCODE TYPE OPERANDS...`.
    pub fn new(lines: &[Vec<String>], rng: &mut Rng) -> Self {
        let mut instance = Self::default();
        lines.iter().for_each(|line| instance.add(line, rng));
        instance
    }

    fn add(&mut self, line: &[String], rng: &mut Rng) {
        let [name, _, op, ty, rest @ ..] = line else { panic!("cannot read {line:?}") };
        let ty = types::resolve(ty);
        let type_id = self.ty(&ty);
        let (mut operands, mut freedoms) = (Vec::new(), Vec::new());
        for word in rest {
            match word.strip_prefix('+') {
                Some(mark) if FREEDOMS.iter().any(|it| it.0 == mark) => freedoms.push(mark),
                Some(mark) => self.decorate(name, mark),
                None => operands.push(self.operand(word, &ty, rng)),
            }
        }
        if !freedoms.is_empty() {
            self.decorate(name, &format!("FPFastMathMode {}", freedoms.join("|")));
        }
        let is_core = INSTRUCTION_TABLE.iter().any(|inst| inst.opname == op);
        let start = if is_core {
            format!("Op{op} {type_id}")
        } else {
            format!("OpExtInst {type_id} %glsl {op}")
        };
        writeln!(self.body, "%{name} = {start} {}", operands.join(" ")).unwrap();
        self.types.insert(name.clone(), ty);
        self.last = name.clone();
    }

    fn decorate(&mut self, name: &str, decoration: &str) {
        writeln!(self.decorations, "OpDecorate %{name} {decoration}").unwrap();
    }

    fn declare(&mut self, key: &str, definition: &str) -> String {
        let fresh = format!("%d{}", self.declared.len());
        let id = self.declared.entry(key.to_owned()).or_insert_with(|| {
            writeln!(self.declarations, "{fresh} = {definition}").unwrap();
            fresh
        });
        id.clone()
    }

    fn ty(&mut self, ty: &str) -> String {
        if let Some(id) = self.declared.get(ty) {
            return id.clone();
        }
        let definition = match (ty, ty.strip_prefix('*')) {
            (_, Some(pointee)) => format!("Pointer Function {}", self.ty(pointee)),
            ("bool", _) => "Bool".to_owned(),
            ("sampler", _) => "Sampler".to_owned(),
            ("image", _) => format!("Image {} 2D 0 0 0 1 Unknown", self.ty("f32")),
            ("sampled", _) => format!("SampledImage {}", self.ty("image")),
            _ => match types::composite(ty) {
                Some(("Struct", members)) => {
                    let members: Vec<String> = members.iter().map(|it| self.ty(it)).collect();
                    format!("Struct {}", members.join(" "))
                }
                Some(("Array", parts)) => {
                    format!(
                        "Array {} {}",
                        self.ty(parts[0]),
                        self.scalar("u32", parts.len() as u64)
                    )
                }
                Some((op, parts)) => format!("{op} {} {}", self.ty(parts[0]), parts.len()),
                None if ty.starts_with('f') => return self.float_type(ty),
                None => format!("Int {} {}", types::width(ty), u8::from(ty.starts_with('i'))),
            },
        };
        self.declare(ty, &format!("OpType{definition}"))
    }

    /// The default is `AllowRecip`, which assumes nothing of any value and still lets all folding be.
    fn float_type(&mut self, ty: &str) -> String {
        let id = self.declare(ty, &format!("OpTypeFloat {}", types::width(ty)));
        let mask = self.scalar("u32", 8);
        writeln!(self.modes, "OpExecutionModeId %main FPFastMathDefault {id} {mask}").unwrap();
        id
    }

    fn operand(&mut self, word: &str, result_type: &str, rng: &mut Rng) -> String {
        if word.starts_with(|c: char| c.is_ascii_digit() || c.is_ascii_uppercase()) {
            return word.to_owned();
        }
        let (value, ty) = word.split_once(':').unwrap_or((word, result_type));
        let ty = types::resolve(ty);
        if let Some(text) = value.strip_prefix('#') {
            return self.constant(text, &ty, types::width(result_type).max(2), rng);
        }
        let name = value.trim_start_matches('@');
        if !self.types.contains_key(name) {
            self.types.insert(name.to_owned(), ty.clone());
            let type_id = self.ty(&ty);
            if value == name {
                writeln!(self.names, "OpName %{name} \"{name}\"").unwrap();
                self.parameters.insert(name.to_owned(), type_id);
            } else {
                let chain = self.buffer(name, &ty);
                writeln!(self.decorations, "OpMemberDecorate %{name}_block 0 NonWritable").unwrap();
                writeln!(self.body, "{chain}\n%{name} = OpLoad {type_id} %{name}_at").unwrap();
            }
        }
        format!("%{name}")
    }

    fn constant(&mut self, text: &str, ty: &str, limit: u32, rng: &mut Rng) -> String {
        let type_id = self.ty(ty);
        let definition = match (text, types::composite(ty)) {
            ("undef", _) => format!("OpUndef {type_id}"),
            ("null", _) => format!("OpConstantNull {type_id}"),
            (_, None) => return self.scalar(ty, constants::bits(text, ty, limit, rng)),
            (_, Some((_, parts))) => {
                // Most rules look for one value in all lanes, which equal generators give.
                let same = (rng.u8(..3) > 0).then(|| rng.fork());
                let part = |(ty, text)| {
                    self.constant(text, ty, limit, &mut same.clone().unwrap_or_else(|| rng.fork()))
                };
                let parts: Vec<String> =
                    parts.into_iter().zip(text.split(',').cycle()).map(part).collect();
                format!("OpConstantComposite {type_id} {}", parts.join(" "))
            }
        };
        self.declare(&definition, &definition)
    }

    fn scalar(&mut self, ty: &str, bits: u64) -> String {
        let (type_id, spare) = (self.ty(ty), 64 - types::width(ty));
        let extended =
            if ty.starts_with('i') { ((bits << spare) as i64 >> spare) as u64 } else { bits };
        let definition = match types::width(ty) {
            1 => format!("OpConstant{} {type_id}", if bits == 0 { "False" } else { "True" }),
            64 => format!("OpConstant {type_id} !{} !{}", bits as u32, bits >> 32),
            _ => format!("OpConstant {type_id} !{}", extended as u32),
        };
        self.declare(&definition, &definition)
    }

    /// Declares a buffer of one value, and gives the instruction that points at it as `%NAME_at`.
    fn buffer(&mut self, name: &str, ty: &str) -> String {
        let (type_id, zero) = (self.ty(ty), self.scalar("u32", 0));
        let binding = self.interface.matches('%').count();
        let pointer = format!("OpTypePointer StorageBuffer {type_id}");
        let pointer = self.declare(&pointer, &pointer);
        self.interface += &format!(" %{name}_buffer");
        self.names += &format!("OpName %{name}_buffer \"{name}\"\n");
        self.decorations += &format!(
            "OpDecorate %{name}_block Block
             OpMemberDecorate %{name}_block 0 Offset 0
             OpDecorate %{name}_buffer DescriptorSet 0
             OpDecorate %{name}_buffer Binding {binding}\n"
        );
        self.declarations += &format!(
            "%{name}_block = OpTypeStruct {type_id}
             %{name}_pointer = OpTypePointer StorageBuffer %{name}_block
             %{name}_buffer = OpVariable %{name}_pointer StorageBuffer\n"
        );
        format!("%{name}_at = OpAccessChain {pointer} %{name}_buffer {zero}")
    }

    /// Lets the entry point store the result, of a function without inputs, at binding 0.
    pub fn storing_result(mut self) -> Self {
        let ty = self.types[&self.last].clone();
        let (chain, type_id) = (self.buffer("result", &ty), self.ty(&ty));
        self.main = format!(
            "{chain}\n%call = OpFunctionCall {type_id} %function\nOpStore %result_at %call"
        );
        self
    }

    pub fn assemble(self) -> Vec<u32> {
        let Self { interface, modes, names, decorations, declarations, main, body, last, .. } =
            &self;
        let result = &self.declared[&self.types[last]];
        let signature: String = self.parameters.values().map(|ty| format!(" {ty}")).collect();
        let parameter = |(name, ty)| format!("%{name} = OpFunctionParameter {ty}\n");
        let parameters: String = self.parameters.iter().map(parameter).collect();
        let text = format!(
            "{PREAMBLE} OpEntryPoint GLCompute %main \"main\"{interface}
             OpExecutionMode %main LocalSize 1 1 1
             {modes}{names}{decorations}{declarations}%void = OpTypeVoid
             %main_type = OpTypeFunction %void
             %function_type = OpTypeFunction {result}{signature}
             %main = OpFunction %void None %main_type
             %main_entry = OpLabel
             {main}
             OpReturn
             OpFunctionEnd
             %function = OpFunction {result} None %function_type
             {parameters}%entry = OpLabel
             {body}OpReturnValue %{last}
             OpFunctionEnd"
        );
        let assembled = testing::assemble_named(&text, "vulkan1.3".parse().ok());
        assembled.unwrap_or_else(|why| panic!("{why}\n{text}")).0
    }
}

//! The time to make a variant, beside spirv-opt's. `docs/specialization.md` has the command.
//!
//! | Variable | Meaning |
//! | --- | --- |
//! | `SPVOPT_VARIANTS` | A table of lines `SET/MODULE<tab>ID:VALUE ...`, below a line of headings. Without it, a generated module is used |
//! | `SPVOPT_PEER_LIBRARY` | The path of libSPIRV-Tools-opt |
//! | `SPVOPT_PEER_CACHE` | A file that keeps spirv-opt's results between runs |
//! | `SPVOPT_BENCH_EVERY` | Takes every Nth line only |
//! | `SPVOPT_BENCH_KEEP` | A folder for the variants, each named by its line's number |
//!
//! Times are CPU time on one thread, from the values to the output words. Each variant is made once
//! by each side, without validation. Code is counted in instructions of function bodies.

use std::collections::BTreeMap;
use std::ffi::{CString, c_char, c_void};
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use cpu_time::ThreadTime;
use libloading::Library;
use spvopt::rspirv::spirv::Op;
use spvopt::{Optimizer, SpecValue, SpecValues};

struct Variant {
    line: usize,
    module: String,
    values: String,
}

#[derive(Clone, Copy, Default)]
struct Cost {
    seconds: f64,
    code: usize,
}

#[derive(Default)]
struct Totals {
    modules: usize,
    variants: usize,
    prepare_seconds: f64,
    ours: Cost,
    peers: Cost,
}

fn main() {
    let table = env::var_os("SPVOPT_VARIANTS").map(PathBuf::from);
    let every = env::var("SPVOPT_BENCH_EVERY").map_or(1, |text| text.parse().expect("a number"));
    let text =
        table.as_ref().map_or_else(generated_table, |path| fs::read_to_string(path).unwrap());
    let rows = text.lines().zip(1..).skip(1).step_by(every).filter_map(|(row, line)| {
        let (module, values) = row.split_once('\t')?;
        Some(Variant { line, module: module.to_owned(), values: values.to_owned() })
    });
    let variants: Vec<Variant> = rows.collect();
    let optimizer =
        Optimizer::new().validate(false).flag("-O").and_then(|it| it.flag("--serial")).unwrap();
    let mut peer = Peer::from_environment();
    let mut sets = BTreeMap::<&str, Totals>::new();

    for of_module in variants.chunk_by(|a, b| a.module == b.module) {
        let name = &of_module[0].module;
        let words =
            table.as_ref().map_or_else(generated_module, |it| read(&it.with_file_name(name)));
        let totals = sets.entry(name.split('/').next().unwrap_or(name)).or_default();
        let (specializer, seconds) = timed(|| optimizer.prepare(&words));
        let specializer = specializer.unwrap_or_else(|error| panic!("{name}: {error}"));
        totals.modules += 1;
        totals.prepare_seconds += seconds;
        for variant in of_module {
            let values = variant.spec_values();
            let (made, seconds) = timed(|| specializer.specialize(&values));
            let made = made.unwrap_or_else(|error| panic!("line {}: {error}", variant.line)).words;
            totals.variants += 1;
            totals.ours.add(Cost { seconds, code: code_size(&made) });
            if let Some(folder) = env::var_os("SPVOPT_BENCH_KEEP").map(PathBuf::from) {
                let bytes: Vec<u8> = made.iter().flat_map(|word| word.to_le_bytes()).collect();
                fs::create_dir_all(&folder).unwrap();
                fs::write(folder.join(format!("{}.spv", variant.line)), bytes).unwrap();
            }
        }
        if let Some(peer) = &mut peer {
            of_module.iter().for_each(|variant| totals.peers.add(peer.cost(&words, variant)));
        }
    }
    sets.iter().for_each(|(name, totals)| totals.print(name));
}

impl Variant {
    fn spec_values(&self) -> SpecValues {
        let pairs = self.values.split_whitespace().filter_map(|pair| pair.split_once(':'));
        pairs.fold(SpecValues::new().freeze(true), |values, (id, text)| {
            values.set(id.parse::<u32>().unwrap(), SpecValue::Text(text.to_owned()))
        })
    }
}

impl Cost {
    fn add(&mut self, other: Self) {
        self.seconds += other.seconds;
        self.code += other.code;
    }
}

impl Totals {
    fn print(&self, name: &str) {
        let Self { modules, variants, prepare_seconds, ours, peers } = *self;
        let each = |cost: Cost| cost.seconds * 1e3 / variants as f64;
        println!("{name}: {variants} variants of {modules} modules");
        println!("  prepare    {:9.3} ms a module", prepare_seconds * 1e3 / modules as f64);
        println!("  spvopt     {:9.3} ms a variant, code {}", each(ours), ours.code);
        if peers.code > 0 {
            println!("  spirv-opt  {:9.3} ms a variant, code {}", each(peers), peers.code);
            let share = ours.code as f64 / peers.code as f64;
            println!(
                "  {:.0} times as fast, with {share:.3} of the code",
                peers.seconds / ours.seconds
            );
        }
    }
}

fn timed<R>(work: impl FnOnce() -> R) -> (R, f64) {
    let start = ThreadTime::now();
    (work(), start.elapsed().as_secs_f64())
}

fn read(path: &Path) -> Vec<u32> {
    let bytes = fs::read(path).unwrap_or_else(|error| panic!("{}: {error}", path.display()));
    bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

fn code_size(words: &[u32]) -> usize {
    let mut rest = &words[5..];
    let instructions = std::iter::from_fn(|| rest.split_off(..(rest.first()? >> 16) as usize));
    let code =
        instructions.map(|inst| inst[0] & 0xffff).skip_while(|&op| op != Op::Function as u32);
    code.filter(|&op| op != Op::Line as u32 && op != Op::NoLine as u32).count()
}

/// How many switchable features the generated module has.
const FEATURES: u32 = 32;

fn generated_table() -> String {
    let mut rng = fastrand::Rng::with_seed(1);
    let rows = (0..100).map(|_| format!("generated\t0:{}\n", rng.u32(..)));
    std::iter::once("module\tvalues\n".to_owned()).chain(rows).collect()
}

/// A fragment shader in which each bit of one constant switches a run of arithmetic on.
fn generated_module() -> Vec<u32> {
    let (mut constants, mut code) = (String::new(), String::new());
    for n in 0..FEATURES {
        let (bit, next) = (1u32 << n, n + 1);
        writeln!(constants, "%bit{n} = OpConstant %uint {bit}  %k{n} = OpConstant %float {n}.5")
            .ok();
        code += &format!(
            "%masked{n} = OpBitwiseAnd %uint %flags %bit{n}
             %on{n} = OpIEqual %bool %masked{n} %bit{n}
             OpSelectionMerge %b{next} None  OpBranchConditional %on{n} %arm{n} %b{next}
             %arm{n} = OpLabel  %t{n}_0 = OpFAdd %float %x{n} %k{n}\n"
        );
        for step in 1..=60 {
            let op = ["OpFMul", "OpFSub"][step % 2];
            writeln!(code, "%t{n}_{step} = {op} %float %t{n}_{} %x0", step - 1).ok();
        }
        code += &format!(
            "OpBranch %b{next}
             %b{next} = OpLabel  %x{next} = OpPhi %float %x{n} %b{n} %t{n}_60 %arm{n}\n"
        );
    }
    let source = format!(
        "; Version: 1.3
         OpCapability Shader  OpMemoryModel Logical GLSL450
         OpEntryPoint Fragment %main \"main\" %in %out  OpExecutionMode %main OriginUpperLeft
         OpDecorate %flags SpecId 0  OpDecorate %in Location 0  OpDecorate %out Location 0
         %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool
         %uint = OpTypeInt 32 0  %float = OpTypeFloat 32  %flags = OpSpecConstant %uint 0
         %input = OpTypePointer Input %float  %in = OpVariable %input Input
         %output = OpTypePointer Output %float  %out = OpVariable %output Output
         {constants}
         %main = OpFunction %void None %fn  %b0 = OpLabel  %x0 = OpLoad %float %in
         {code}
         OpStore %out %x{FEATURES}  OpReturn  OpFunctionEnd"
    );
    spvopt::testing::assemble(source.as_bytes()).unwrap()
}

/// spirv-opt, in this process and with its validator off.
struct Peer {
    library: Library,
    cache_path: Option<PathBuf>,
    cache: BTreeMap<String, Cost>,
}

/// `spv_binary_t`.
#[repr(C)]
struct Binary {
    code: *const u32,
    word_count: usize,
}

const CACHE_HEADING: &str = "spvopt peer cache 1";
const SPV_ENV_VULKAN_1_3: i32 = 25;

impl Peer {
    fn from_environment() -> Option<Self> {
        // SAFETY: the user names a build of SPIRV-Tools, whose initializers are harmless.
        let library = unsafe { Library::new(env::var_os("SPVOPT_PEER_LIBRARY")?) }.unwrap();
        let cache_path = env::var_os("SPVOPT_PEER_CACHE").map(PathBuf::from);
        let text = cache_path.as_ref().and_then(|path| fs::read_to_string(path).ok());
        let rows = text.as_deref().and_then(|text| text.strip_prefix(CACHE_HEADING));
        let cache = rows.unwrap_or_default().lines().filter_map(|row| {
            let [seconds, code, key] = row.splitn(3, '\t').collect::<Vec<_>>()[..] else {
                return None;
            };
            Some((
                key.to_owned(),
                Cost { seconds: seconds.parse().ok()?, code: code.parse().ok()? },
            ))
        });
        Some(Self { library, cache: cache.collect(), cache_path })
    }

    fn cost(&mut self, words: &[u32], variant: &Variant) -> Cost {
        let key = format!("{}\t{}", variant.module, variant.values);
        if let Some(&cost) = self.cache.get(&key) {
            return cost;
        }
        let cost = self.run(words, &variant.values).expect("it is the library of SPIRV-Tools");
        self.cache.insert(key, cost);
        if let Some(path) = &self.cache_path {
            let row = |(key, cost): (_, &Cost)| format!("\n{}\t{}\t{key}", cost.seconds, cost.code);
            let rows: String = self.cache.iter().map(row).collect();
            fs::write(path, format!("{CACHE_HEADING}{rows}")).unwrap();
        }
        cost
    }

    fn run(&self, words: &[u32], values: &str) -> Result<Cost, libloading::Error> {
        type Handle = *mut c_void;
        type Run = unsafe extern "C" fn(Handle, *const u32, usize, *mut *mut Binary, Handle) -> i32;
        type Register = unsafe extern "C" fn(Handle, *const c_char) -> bool;
        type Destroy = unsafe extern "C" fn(Handle);
        let set = format!("--set-spec-const-default-value={values}");
        let flags = [&set, "--freeze-spec-const", "--fold-spec-const-op-composite", "-O"];
        let library = &self.library;
        // SAFETY: the signatures are those of libspirv.h, and each handle is destroyed once, last.
        unsafe {
            let optimizer = library
                .get::<unsafe extern "C" fn(i32) -> Handle>("spvOptimizerCreate")?(
                SPV_ENV_VULKAN_1_3,
            );
            let options =
                library.get::<unsafe extern "C" fn() -> Handle>("spvOptimizerOptionsCreate")?();
            library
                .get::<unsafe extern "C" fn(Handle, bool)>("spvOptimizerOptionsSetRunValidator")?(
                options, false,
            );
            let register = library.get::<Register>("spvOptimizerRegisterPassFromFlag")?;
            for flag in flags.map(|flag| CString::new(flag).unwrap()) {
                assert!(register(optimizer, flag.as_ptr()), "spirv-opt refuses {flag:?}");
            }
            let (run, mut output) = (library.get::<Run>("spvOptimizerRun")?, std::ptr::null_mut());
            let (status, seconds) =
                timed(|| run(optimizer, words.as_ptr(), words.len(), &raw mut output, options));
            assert_eq!(status, 0, "spirv-opt fails with {values}");
            let code = code_size(std::slice::from_raw_parts((*output).code, (*output).word_count));
            library.get::<Destroy>("spvBinaryDestroy")?(output.cast());
            library.get::<Destroy>("spvOptimizerOptionsDestroy")?(options);
            library.get::<Destroy>("spvOptimizerDestroy")?(optimizer);
            Ok(Cost { seconds, code })
        }
    }
}

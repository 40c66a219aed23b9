//! A scratch folder to run the program in, and modules to give it.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::sync::LazyLock;

use serde_json::Value;
use spvopt::Optimizer;

/// Under an emulator, a script that runs the program takes its place.
pub const PROGRAM: &str = match option_env!("SPVOPT_TEST_PROGRAM") {
    Some(script) => script,
    None => env!("CARGO_BIN_EXE_spvopt"),
};

/// Stores a constant by way of a variable, which `-O` removes.
pub const SOURCE: &str = r#"; Version: 1.0
          OpCapability Shader
          OpMemoryModel Logical GLSL450
          OpEntryPoint Fragment %main "main" %out
          OpExecutionMode %main OriginUpperLeft
          OpDecorate %out Location 0
  %void = OpTypeVoid
    %fn = OpTypeFunction %void
  %uint = OpTypeInt 32 0
%output = OpTypePointer Output %uint
 %local = OpTypePointer Function %uint
   %out = OpVariable %output Output
  %seed = OpConstant %uint 0x64656573
  %main = OpFunction %void None %fn
 %entry = OpLabel
  %cell = OpVariable %local Function
          OpStore %cell %seed
 %value = OpLoad %uint %cell
          OpStore %out %value
          OpReturn
          OpFunctionEnd
"#;

/// [`SOURCE`] assembled, with `seed` as its constant.
pub fn module(seed: u32) -> Vec<u8> {
    static TEMPLATE: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let sandbox = Sandbox::new();
        sandbox.write("source", SOURCE);
        sandbox.succeed("asm source -o -").stdout
    });
    let patch = |word: &[u8; 4]| if word == b"seed" { seed.to_le_bytes() } else { *word };
    TEMPLATE.as_chunks().0.iter().flat_map(patch).collect()
}

/// What the library makes of a module.
pub fn optimized(flags: &str, module: &[u8]) -> Vec<u8> {
    let optimizer = flags.split_whitespace().try_fold(Optimizer::new(), Optimizer::flag).unwrap();
    let words: Vec<_> = module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)).collect();
    optimizer.run(&words).unwrap().words.into_iter().flat_map(u32::to_le_bytes).collect()
}

/// Whether the tests may use outside programs.
pub fn has_tools() -> bool {
    std::env::var_os("SPVOPT_TEST_TOOLS").is_some()
}

pub struct Sandbox(tempfile::TempDir);

impl Sandbox {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    /// With the distinct modules `in/0.spv`, `in/1.spv` and so on.
    pub fn with_modules(count: u32) -> Self {
        let sandbox = Self::new();
        (0..count).for_each(|seed| sandbox.write(&format!("in/{seed}.spv"), module(seed)));
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn json(&self, name: &str) -> Value {
        serde_json::from_slice(&self.read(name)).unwrap()
    }

    /// All files below a folder, by their relative paths.
    pub fn tree(&self, folder: &str) -> BTreeMap<String, Vec<u8>> {
        let entries = walkdir::WalkDir::new(self.path(folder)).into_iter().flatten();
        let name = |path: &Path| path.to_str().unwrap().replace('\\', "/");
        entries
            .filter(|entry| entry.file_type().is_file())
            .map(|file| (name(file.relative_path()), fs::read(file.path()).unwrap()))
            .collect()
    }

    pub fn names(&self, folder: &str) -> Vec<String> {
        self.tree(folder).into_keys().collect()
    }

    /// The program, with arguments as a shell would split them.
    pub fn command(&self, args: &str) -> Command {
        let mut command = Command::new(PROGRAM);
        command.current_dir(self.0.path()).args(shlex::split(args).unwrap());
        command
    }

    #[track_caller]
    pub fn succeed(&self, args: &str) -> Output {
        expect_status(0, self.command(args).output().unwrap())
    }

    /// Expects exit status 1, and `message` on standard error.
    #[track_caller]
    pub fn fail(&self, args: &str, message: &str) -> Output {
        let output = expect_status(1, self.command(args).output().unwrap());
        assert_says(&output, message);
        output
    }

    /// Runs a script that finds the program on its path.
    #[cfg(unix)]
    pub fn shell(&self, script: &str) -> Output {
        let bin = Path::new(PROGRAM).parent().unwrap().display();
        let path = format!("{bin}:{}", std::env::var("PATH").unwrap());
        let mut shell = Command::new("sh");
        shell.current_dir(self.0.path()).env("PATH", path).args(["-c", script]).output().unwrap()
    }

    /// Opens a page in Chromium with a script added, and returns the JSON that this puts in an
    /// `<output>`.
    #[cfg(unix)]
    pub fn browse(&self, page: &str, probe: &str) -> Value {
        let probe = format!("<script type=module>{probe}</script>");
        self.write("probed.html", [self.read(page), probe.into()].concat());
        let browser = self.shell(
            "chromium --headless --disable-gpu --disable-quic --no-first-run --disable-sync \
             --disable-background-networking --disable-component-update --user-data-dir=profile \
             $([ $(id -u) = 0 ] && echo --no-sandbox) --dump-dom \"file://$PWD/probed.html\"",
        );
        let page = String::from_utf8(expect_status(0, browser).stdout).unwrap();
        let seen = page.split_once("<output>").unwrap().1.split_once("</output>").unwrap().0;
        let seen = seen.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
        serde_json::from_str(&seen).unwrap()
    }
}

#[track_caller]
pub fn expect_status(status: i32, output: Output) -> Output {
    assert_eq!(output.status.code(), Some(status), "{}", String::from_utf8_lossy(&output.stderr));
    output
}

#[track_caller]
pub fn assert_says(output: &Output, message: &str) {
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(said.contains(message), "expected `{message}` in:\n{said}");
}

/// What spirv-val says against a module, if anything.
pub fn spirv_val(words: &[u32], env: &str) -> Result<(), String> {
    let mut command = Command::new("spirv-val");
    command.args(["--target-env", env, "-"]).stdin(Stdio::piped()).stderr(Stdio::piped());
    let mut child = command.spawn().expect("spirv-val must be on the PATH");
    let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
    child.stdin.take().unwrap().write_all(&bytes).unwrap();
    let output = child.wait_with_output().unwrap();
    let complaint = format!("spirv-val: {}", String::from_utf8_lossy(&output.stderr));
    if output.status.success() { Ok(()) } else { Err(complaint) }
}

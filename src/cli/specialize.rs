//! `spvopt specialize`: lists a module's specialization constants, or makes variants of it.

use std::fmt::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use serde_json::{Map, Number, Value, json};

use super::flags::OptimizerFlags;
use super::{At, Failure, Outcome, exit_status, io};
use crate::hash::{HashMap, HashSet};
use crate::support::atomic::create_folder;
use crate::support::{Workers, overwrite};
use crate::{SpecConstant, SpecKey, SpecType, SpecValue, SpecValues, Specializer};

#[derive(clap::Args)]
pub struct Args {
    /// The module: binary, or assembly if named .spvasm; - is standard input
    input: PathBuf,
    /// Where to write the variant, or the folder for --variants; - is standard output
    #[arg(short, long, required_unless_present = "list")]
    output: Option<PathBuf>,
    /// Give a constant this value; may be repeated
    #[arg(long, value_name = "NAME_OR_ID=VALUE", value_parser = assignment)]
    set: Vec<(String, String)>,
    /// Fix all other constants at their defaults, instead of leaving them open
    #[arg(long)]
    freeze: bool,
    /// Print the id, name, type and default of each constant
    #[arg(long, conflicts_with_all = ["output", "set", "freeze", "variants"])]
    list: bool,
    /// Print that list as JSON
    #[arg(long, requires = "list", conflicts_with = "output")]
    json: bool,
    /// Make each variant in this list: [{"name": "fog", "set": {"USE_FOG": true, "1": 0.5}}]
    #[arg(long, value_name = "FILE.json")]
    variants: Option<PathBuf>,
    /// Threads to use for --variants [default: one per processor]
    #[arg(short, long, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    #[command(flatten)]
    flags: OptimizerFlags,
}

/// An entry of the `--variants` file. It adds to the values of the command line.
#[derive(serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Variant {
    name: String,
    #[serde(default)]
    set: Map<String, Value>,
    freeze: Option<bool>,
}

fn assignment(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) =
        text.rsplit_once('=').ok_or("expected a constant and a value, as in 3=1.5")?;
    Ok((key.trim().to_owned(), value.trim().to_owned()))
}

fn with_text(values: SpecValues, key: &str, text: String) -> SpecValues {
    values.set(key.parse().map_or_else(|_| key.into(), SpecKey::Id), SpecValue::Text(text))
}

impl Args {
    pub fn run(self) -> Outcome {
        let workers = Workers::new(self.jobs)?;
        let optimizer = workers.adapt(self.flags.optimizer()?)?;
        let variants = self.variants.as_deref().map(read_variants).transpose()?;
        let words = io::read_module_for(&self.input, self.flags.target())?;
        let name = io::input_name(&self.input);
        let specializer = workers.install(|| optimizer.prepare(&words)).at(name)?;
        let Some(output) = &self.output else {
            let text = if self.json { list_as_json(&specializer) } else { list(&specializer) };
            return io::print(text).map(|()| ExitCode::SUCCESS);
        };
        let common = self
            .set
            .iter()
            .fold(SpecValues::new(), |values, (key, text)| with_text(values, key, text.clone()));
        let common = common.freeze(self.freeze);
        if let Some(variants) = variants {
            let inputs = self.variants.iter().chain([&self.input]).map(PathBuf::as_path);
            let outputs: Vec<_> = variants.iter().map(|variant| variant.path(output)).collect();
            overwrite::check(inputs, outputs.iter().map(PathBuf::as_path))?;
            return make_all(&specializer, &variants, &common, output, &workers);
        }
        overwrite::check_named(&self.input, output)?;
        let variant = workers.install(|| specializer.specialize(&common)).at(name)?;
        io::report(name, &variant);
        io::write_module(output, &variant.words).map(|()| ExitCode::SUCCESS)
    }
}

fn list(specializer: &Specializer) -> String {
    let names = specializer.constants().iter().map(|it| it.name.as_deref().unwrap_or("-"));
    let names: Vec<String> = names.map(|name| name.escape_debug().to_string()).collect();
    let width = names.iter().map(|name| name.chars().count()).max().unwrap_or(0).clamp(4, 64);
    let mut text = format!("{:<6}{:<width$}  {:<10}default\n", "id", "name", "type");
    for (constant, name) in specializer.constants().iter().zip(names) {
        let (ty, default) = (constant.value_type.to_string(), constant.default_text());
        writeln!(text, "{:<5} {name:<width$}  {ty:<10}{default}", constant.id).ok();
    }
    text
}

fn list_as_json(specializer: &Specializer) -> String {
    let describe = |constant: &SpecConstant| {
        // JSON has no infinity and no NaN, so those stay text.
        let text = constant.default_text();
        let value = match constant.ty {
            SpecType::Float(_) => text.parse().ok().and_then(Number::from_f64).map(Value::Number),
            _ => text.parse().ok(),
        };
        let default = value.unwrap_or(Value::String(text));
        let ty = constant.value_type.to_string();
        json!({"id": constant.id, "name": constant.name, "type": ty, "default": default})
    };
    let constants: Vec<_> = specializer.constants().iter().map(describe).collect();
    format!("{:#}\n", json!({"format": "spvopt-constants", "version": 1, "constants": constants}))
}

fn read_variants(path: &Path) -> Result<Vec<Variant>, Failure> {
    let file = io::input_name(path);
    let variants: Vec<Variant> = serde_json::from_str(&io::read_text(path)?).at(file)?;
    let mut seen = HashSet::default();
    for Variant { name, .. } in &variants {
        if name.is_empty() || name.contains(['/', '\\', ':']) || name.contains(char::is_control) {
            return Err(Failure::at(file, format!("{name:?} cannot be the name of a file")));
        }
        // Some file systems ignore case.
        if !seen.insert(name.to_lowercase()) {
            return Err(Failure::at(file, format!("two variants are named {name:?}")));
        }
    }
    Ok(variants)
}

impl Variant {
    fn path(&self, folder: &Path) -> PathBuf {
        folder.join(format!("{}.spv", self.name))
    }

    fn values(&self, common: &SpecValues) -> SpecValues {
        let values = self.set.iter().fold(common.clone(), |values, (key, value)| {
            with_text(values, key, value.as_str().map_or_else(|| value.to_string(), str::to_owned))
        });
        self.freeze.into_iter().fold(values, SpecValues::freeze)
    }
}

/// A variant that fails does not stop the others.
fn make_all(
    specializer: &Specializer,
    variants: &[Variant],
    common: &SpecValues,
    folder: &Path,
    workers: &Workers,
) -> Outcome {
    create_folder(folder)?;
    let digests = workers.map(variants.iter(), |variant| {
        let path = variant.path(folder);
        let made = specializer.specialize(&variant.values(common));
        let made =
            made.map_err(|cause| Failure::new(format!("variant {}: {cause}", variant.name)))?;
        io::report(&path, &made);
        let bytes = made.to_bytes();
        io::write_output(&path, &bytes).map(|()| blake3::hash(&bytes))
    });
    let (mut firsts, mut failures, mut text) = (HashMap::default(), 0, String::new());
    for (Variant { name, .. }, digest) in variants.iter().zip(digests) {
        match digest.map(|digest| *firsts.entry(digest).or_insert(name)) {
            Ok(first) if first == name => {}
            Ok(first) => text += &format!("{name} equals {first}\n"),
            Err(failure) => {
                io::complain(failure);
                failures += 1;
            }
        }
    }
    let (count, distinct) = (variants.len(), firsts.len());
    io::print(text + &format!("variants: {count}, distinct: {distinct}, failed: {failures}\n"))?;
    Ok(exit_status(failures == 0))
}

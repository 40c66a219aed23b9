//! The flags: options and recipes here, and one for each pass of the catalog.

use super::recipes;
use super::step::Step;
use super::{Error, ErrorKind, Optimizer};
use crate::passes::simplify::{family_names, rule_names, rules_named};
use crate::passes::{PassId, rule};
use crate::sort::Sort;
use crate::validate;

type Apply = fn(&mut Optimizer, &str) -> Result<(), String>;

struct Flag {
    name: &'static str,
    /// What the help calls its value, if it takes one.
    value: Option<&'static str>,
    help: &'static str,
    apply: Apply,
}

macro_rules! switch {
    ($name:literal, $($field:ident).+, $help:literal) => {
        Flag { name: $name, value: None, help: $help, apply: |optimizer, _| {
            optimizer.$($field).+ = true;
            Ok(())
        } }
    };
}

macro_rules! recipe {
    ($name:literal, $recipe:path, $help:literal) => {
        Flag {
            name: $name,
            value: None,
            help: $help,
            apply: |optimizer, _| {
                optimizer.steps.extend($recipe());
                Ok(())
            },
        }
    };
}

#[rustfmt::skip]
static FLAGS: &[Flag] = &[
    recipe!("-O", recipes::performance, "Optimize for speed"),
    recipe!("-Os", recipes::size, "Optimize for size"),
    Flag { name: "--legalize-hlsl", value: None, apply: legalize_hlsl,
        help: "Turn what an HLSL front end emits into valid Vulkan SPIR-V, or fail" },
    Flag { name: "--target-env", value: Some("ENV"), apply: set_target_env,
        help: "The environment that the module is for, such as vulkan1.2" },
    Flag { name: "--max-id-bound", value: Some("N"), apply: set_max_id_bound,
        help: "The highest id bound allowed in the input and the output" },
    Flag { name: "--disable", value: Some("NAMES"), apply: disable,
        help: "Switch off passes, rules or families of rules, with commas between their names" },
    Flag { name: "--stop-after", value: Some("N"), apply: set_stop_after,
        help: "Make only the first N rewrites, as `spvopt bisect` numbers them" },
    switch!("--strict-float", settings.strict_float,
        "Allow only the rewrites that keep every bit of every float"),
    switch!("--preserve-bindings", settings.preserve_bindings,
        "Keep unused descriptors and push constants, and the members of their blocks"),
    switch!("--preserve-interface", settings.preserve_interface,
        "Keep every variable that an entry point lists"),
    switch!("--preserve-spec-constants", settings.preserve_spec_constants,
        "Keep unused specialization constants"),
    switch!("--skip-validation", skips_validation, "Do not validate the input"),
    switch!("--full-validation", validation.is_full,
        "Hold the input and the output to all the rules of `spvopt validate --full`"),
    switch!("--verify", verifies,
        "Run the input and the output, and fail with the rewrite at fault if they differ"),
    switch!("--validate-after-all", settings.checks,
        "Check the IR, the cached analyses and the module after every pass"),
    switch!("--print-all", prints, "Print the module after every pass that changes it"),
    switch!("--stats", settings.reports_stats, "Print the sizes before and after, and what each pass did"),
    switch!("--time-report", settings.reports_stats, "As --stats, which has the time of each pass"),
    switch!("--always-rewrite", always_rewrites,
        "Write the module out afresh even if no pass has changed it"),
    switch!("--serial", is_serial, "Use no thread but the caller's"),
];

/// The validator's flags that relax its rules. Its limits stay, since the passes count on them.
fn relaxations() -> impl Iterator<Item = &'static validate::Flag> {
    let is_own = |name| matches!(name, "--full" | "--strict" | "--target-env");
    validate::FLAGS
        .iter()
        .filter(move |flag| !is_own(flag.name) && !flag.name.starts_with("--max-"))
}

fn legalize_hlsl(optimizer: &mut Optimizer, _: &str) -> Result<(), String> {
    optimizer.steps.extend(recipes::legalization());
    (optimizer.legalizes, optimizer.validation.before_hlsl_legalization) = (true, true);
    optimizer.validation.tolerates_wrong_types = true;
    Ok(())
}

fn set_target_env(optimizer: &mut Optimizer, name: &str) -> Result<(), String> {
    let env = name.parse().map_err(|unknown: crate::UnknownTargetEnv| unknown.to_string())?;
    *optimizer = std::mem::take(optimizer).target_env(env);
    Ok(())
}

fn set_max_id_bound(optimizer: &mut Optimizer, bound: &str) -> Result<(), String> {
    optimizer.validation.max_id_bound = Some(bound.parse().map_err(|cause| format!("{cause}"))?);
    Ok(())
}

fn set_stop_after(optimizer: &mut Optimizer, count: &str) -> Result<(), String> {
    optimizer.settings.stop_after =
        Some(count.parse().map_err(|_| "expected a number of rewrites")?);
    Ok(())
}

fn disable(optimizer: &mut Optimizer, names: &str) -> Result<(), String> {
    for name in names.split(',').map(str::trim) {
        match (PassId::named(name), rules_named(name)) {
            (Some(pass), _) => optimizer.settings.disabled_passes.insert_with_aliases(pass),
            (None, 0) => {
                let steps = &mut optimizer.settings.disabled_steps;
                let cause = "no pass, rule or family of rules has this name; see --list-passes";
                steps.push(
                    rule::ALL.iter().find(|&&it| it == name).ok_or(format!("`{name}`: {cause}"))?,
                );
                steps.stable_sort();
                steps.dedup();
            }
            (None, rules) => optimizer.settings.disabled_rules |= rules,
        }
    }
    Ok(())
}

/// What `--disable` takes.
#[cfg_attr(not(feature = "cli"), allow(dead_code))]
pub(crate) fn switchable_names() -> impl Iterator<Item = &'static str> {
    let rules = rule_names().chain(rule::ALL.iter().copied());
    PassId::listed().map(PassId::name).chain(family_names()).chain(rules)
}

pub(super) fn apply(optimizer: &mut Optimizer, flag: &str) -> Result<(), Error> {
    let (name, value) =
        flag.split_once('=').map_or((flag, None), |(name, value)| (name, Some(value)));
    let outcome = if let Some(option) = FLAGS.iter().find(|option| option.name == name) {
        check_arity(value, option.value.is_some(), option.value.is_some())
            .and_then(|()| (option.apply)(optimizer, value.unwrap_or_default()))
    } else if relaxations().any(|option| option.name == name) {
        let outcome = optimizer.validation.apply(flag);
        return outcome.map_err(|cause| Error::new(ErrorKind::Usage, cause));
    } else if let Some(pass) = name.strip_prefix("--").and_then(PassId::named) {
        step_of(pass, value).map(|step| optimizer.steps.push(step))
    } else {
        Err("spvopt has no such flag; see --help".to_owned())
    };
    outcome.map_err(|cause| Error::new(ErrorKind::Usage, format!("{flag}: {cause}")))
}

fn step_of(pass: PassId, value: Option<&str>) -> Result<Step, String> {
    let row = pass.row();
    check_arity(value, row.parameter.is_some(), row.action.is_none())?;
    Ok(match row.parameter.zip(value) {
        Some((parameter, text)) => Step::with_value(pass, text, (parameter.bind)(text)?),
        None => Step::new(pass),
    })
}

fn check_arity(value: Option<&str>, is_allowed: bool, is_required: bool) -> Result<(), String> {
    match value {
        Some(_) if !is_allowed => Err("it takes no value".to_owned()),
        None if is_required => Err("it needs a value, after `=`".to_owned()),
        _ => Ok(()),
    }
}

/// What `--help` says of a flag.
pub(crate) struct FlagHelp {
    /// With its dashes: `--ccp`, `-O`.
    pub name: String,
    /// What to call its value, if it takes one.
    pub value: Option<&'static str>,
    /// A required value may also be the next argument.
    pub value_is_required: bool,
    pub help: &'static str,
}

pub(crate) fn flag_help() -> impl Iterator<Item = FlagHelp> {
    let own = FLAGS.iter().map(|flag| (flag.name, flag.value, flag.help));
    let options = own.chain(relaxations().map(|flag| (flag.name, flag.value, flag.help)));
    let options = options.map(|(name, value, help)| FlagHelp {
        name: name.to_owned(),
        value,
        value_is_required: value.is_some(),
        help,
    });
    options.chain(PassId::listed().map(PassId::row).map(|pass| FlagHelp {
        name: format!("--{}", pass.name),
        value: pass.parameter.map(|parameter| parameter.name),
        value_is_required: pass.action.is_none(),
        help: pass.help,
    }))
}

/// Whether the flag is one whose value may be the next argument.
#[cfg(feature = "cli")]
pub(crate) fn needs_value(flag: &str) -> bool {
    let pass = || flag.strip_prefix("--").and_then(PassId::named);
    FLAGS.iter().any(|option| option.name == flag && option.value.is_some())
        || relaxations().any(|option| option.name == flag && option.value.is_some())
        || pass().is_some_and(|pass| pass.row().action.is_none())
}

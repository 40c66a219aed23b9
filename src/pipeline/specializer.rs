//! Prepare once, specialize often.
//!
//! Preparing optimizes the module with its constants open, and reads the result back so that its
//! arenas are dense. A variant is a copy of those arenas, one walk over the declarations, and only
//! those passes that fixed constants can give work to.

use std::cell::RefCell;
use std::collections::BTreeMap;

use super::derived::judge;
use super::driver::Driver;
use super::run::read_known;
use super::step::Step;
use super::variant_recipe::variant_steps;
use super::{Error, ErrorKind, Optimized, Optimizer, Warning, run};
use super::{SpecConstant, SpecKey, SpecValues};
use crate::analysis::Cached;
use crate::grammar::{Op, decode_string};
use crate::ir::{Globals, Module, NameTarget, View};
use crate::passes::ModuleContext;
use crate::passes::PassId;
use crate::passes::specialize::{self, EmptyShape, OpenConstant, ValueType};
use crate::sort::Sort;
use crate::{binary, interpret, validate};

/// Bits by `SpecId`.
type Assignment = BTreeMap<u32, u64>;

/// An optimized module with its specialization constants open, from which any number of threads may
/// make variants at once.
///
/// ```
/// # let source = include_bytes!("../../examples/uber.spvasm");
/// # let words = spvopt::assemble(source)?;
/// use spvopt::{Optimizer, SpecValues};
///
/// let specializer = Optimizer::new().flag("-O")?.prepare(&words)?;
/// assert_eq!(specializer.constants()[0].name.as_deref(), Some("USE_FOG"));
///
/// let values = SpecValues::new().freeze(true);
/// let clear = specializer.specialize(&values.clone().set("USE_FOG", false))?;
/// let foggy = specializer.specialize(&values.set("USE_FOG", true))?;
/// assert!(clear.words.len() < foggy.words.len());
/// # Ok::<(), spvopt::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Specializer {
    /// In native byte order.
    original: Vec<u32>,
    is_swapped: bool,
    constants: Vec<SpecConstant>,
    prepared: Module,
    /// What preparing had to say, which every variant repeats.
    warnings: Vec<Warning>,
    log: String,
    /// The caller's options, with the passes of a variant.
    optimizer: Optimizer,
}

impl Optimizer {
    /// Optimizes a module of either byte order, and keeps it ready for making variants.
    ///
    /// An optimizer without a recipe runs `-O` ahead of its passes.
    ///
    /// # Errors
    ///
    /// Those of [`Optimizer::run`]; [`ErrorKind::Unsupported`] for a module that is newer than
    /// spvopt; [`ErrorKind::Usage`] if a pass sets or freezes constants itself.
    pub fn prepare(&self, words: &[u32]) -> Result<Specializer, Error> {
        let decides_constants =
            |step: &&Step| matches!(step.pass, PassId::SetDefaults | PassId::FreezeConstants);
        if let Some(step) = self.steps.iter().find(decides_constants) {
            let cause = format!("--{}: each variant has its own values", step.pass.name());
            return Err(Error::new(ErrorKind::Usage, cause));
        }
        let original = binary::native_order(words).into_owned();
        let Optimized { words: optimized, warnings, log, .. } = self.run_first(&original)?;
        let (constants, prepared) = self.guarded(&original, || {
            // The recipe may drop a constant or its name; it can be given a value all the same.
            Ok((list_constants(&read_known(&original)?.globals), read_known(&optimized)?))
        })?;
        let optimizer = self.follow_up(variant_steps(&prepared));
        Ok(Specializer {
            is_swapped: original.first() != words.first(),
            original,
            constants,
            prepared,
            warnings,
            log,
            optimizer,
        })
    }
}

/// Several declarations may share an id. Of those, only the named ones are listed, if there are any.
fn list_constants(globals: &Globals) -> Vec<SpecConstant> {
    let mut names = globals.table(None);
    for (target, text) in globals.names().iter() {
        if let NameTarget::Global(global) = target {
            names[global] = Some(text);
        }
    }
    let describe = |OpenConstant { global, id }| {
        let name = names[global].map(decode_string).filter(|name| !name.is_empty());
        let name = name.map(|name| String::from_utf8_lossy(&name).into_owned());
        let ty = ValueType::of(globals, globals.type_of(global))?;
        Some(SpecConstant::new(id?, name, ty, specialize::default_bits(globals, global)))
    };
    let mut constants: Vec<_> = specialize::open_constants(globals).filter_map(describe).collect();
    constants.stable_sort_by_key(|constant| (constant.id, constant.name.is_none()));
    constants.dedup_by(|later, kept| {
        later.id == kept.id && (later.name.is_none() || later.name == kept.name)
    });
    constants
}

impl Specializer {
    /// The constants of the original module, by ascending id.
    pub fn constants(&self) -> &[SpecConstant] {
        &self.constants
    }

    /// Makes the variant with these values, in the byte order of the original.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Usage`], naming the constant, for one that the module lacks, for a value that
    /// does not fit its type, and for a value that makes the module invalid.
    pub fn specialize(&self, values: &SpecValues) -> Result<Optimized, Error> {
        let assignment = self.assign(values)?;
        let mut variant = self.optimizer.guarded(&self.original, || {
            let variant = self.build(&assignment, values.freezes);
            variant.map_err(|error| match error.kind() {
                ErrorKind::Internal => self.blame(&assignment, values.freezes).unwrap_or(error),
                _ => error,
            })
        })?;
        if self.optimizer.verifies {
            let mut options = self.optimizer.verify_options();
            options.before_constants.extend(assignment);
            let verdict = interpret::verify(&self.original, &variant.words, &options);
            variant.warnings.extend(judge("specializing", &verdict)?);
        }
        variant.add_earlier(&self.warnings, &self.log);
        if self.is_swapped {
            variant.swap_bytes();
        }
        Ok(variant)
    }

    fn assign(&self, values: &SpecValues) -> Result<Assignment, Error> {
        let mut assignment = Assignment::new();
        for (id, value) in &values.offered {
            if let Some(constant) = self.with_id(*id) {
                assignment.insert(*id, constant.encode(value)?);
            }
        }
        for (key, value) in &values.given {
            let constant = self.find(key).map_err(|cause| Error::new(ErrorKind::Usage, cause))?;
            assignment.insert(constant.id, constant.encode(value)?);
        }
        Ok(assignment)
    }

    fn with_id(&self, id: u32) -> Option<&SpecConstant> {
        let first = self.constants.partition_point(|constant| constant.id < id);
        self.constants.get(first).filter(|constant| constant.id == id)
    }

    pub(crate) fn find(&self, key: &SpecKey) -> Result<&SpecConstant, String> {
        let name = match key {
            SpecKey::Name(name) => name,
            &SpecKey::Id(id) => {
                let unknown = || format!("no specialization constant has the id {id}");
                return self.with_id(id).ok_or_else(unknown);
            }
        };
        let mut named = self.constants.iter().filter(|it| it.name.as_ref() == Some(name));
        let first = named.next();
        let first = first.ok_or_else(|| format!("no specialization constant is named `{name}`"))?;
        match named.find(|other| other.id != first.id) {
            Some(other) => {
                Err(format!("`{name}` names both {} and {}; use an id", first.id, other.id))
            }
            None => Ok(first),
        }
    }

    fn build(&self, assignment: &Assignment, freezes: bool) -> Result<Optimized, Error> {
        let mut module = self.fix(|id| (assignment.get(&id).copied(), freezes));
        self.drop_empty_shapes(&mut module, assignment)?;
        run::run_on(&self.optimizer, &self.original, module)
    }

    /// A size below one is an error. But a length that is computed may come out so for an array that
    /// only other variants use, and is then pardoned if the array goes with its dead code.
    fn drop_empty_shapes(&self, module: &mut Module, assignment: &Assignment) -> Result<(), Error> {
        let (empty, open) = (specialize::empty_shapes(&module.globals), &self.prepared.globals);
        let size = |shape: &EmptyShape| open.arg(shape.declaration, shape.place);
        let mut fatal = empty.iter().find(|shape| open.op(size(shape)) != Op::SpecConstantOp);
        if fatal.is_none() && !empty.is_empty() {
            // Promoting the array to values would hide that it is used.
            let mut steps = self.optimizer.steps.clone();
            steps.retain(|step| step.pass != PassId::Ssa);
            let mut driver = Driver::new(&self.optimizer.settings, module);
            driver.is_serial = self.optimizer.is_serial;
            driver.run(module, &steps, None)?;
            fatal = empty.iter().find(|shape| module.globals.is_live(shape.declaration));
        }
        fatal.map_or(Ok(()), |shape| {
            let ids = specialize::ids_behind(open, size(shape));
            Err(self.invalid_with(&ids, assignment, &shape.cause))
        })
    }

    /// A copy of the module with its declarations settled. For each id, `choose` gives the new bits
    /// if there are any, and whether to fix the constant even without.
    fn fix(&self, choose: impl Fn(u32) -> (Option<u64>, bool)) -> Module {
        let mut module = self.prepared.clone();
        for OpenConstant { global, id } in specialize::open_constants(&self.prepared.globals) {
            let (bits, freezes) = id.map_or((None, true), &choose);
            if let Some(bits) = bits {
                specialize::set_default(&mut module.globals, global, bits);
            }
            if freezes || bits.is_some() {
                specialize::freeze(&mut module.globals, global);
            }
        }
        let cx = ModuleContext {
            settings: &self.optimizer.settings,
            features: &Cached::default(),
            is_serial: self.optimizer.is_serial,
            log: &RefCell::default(),
            rewrites: Default::default(),
        };
        specialize::fold_constants(&mut module, &cx);
        module
    }

    /// If the values alone make the module invalid, the error that names them. The culprits are
    /// those without which the complaint goes away.
    fn blame(&self, assignment: &Assignment, freezes: bool) -> Option<Error> {
        /// Each suspect costs a validation.
        const MOST_SUSPECTS: usize = 64;
        let complaint = |spared: Option<u32>| {
            let module = self.fix(|id| match spared == Some(id) {
                true => (None, false),
                false => (assignment.get(&id).copied(), freezes),
            });
            let words = run::write(&self.optimizer, &module).ok()?;
            validate::validate(&words, &self.optimizer.validation).err()
        };
        let cause = complaint(None)?.to_string();
        let suspects = self.constants.iter().map(|constant| constant.id);
        let mut suspects: Vec<u32> =
            suspects.filter(|id| freezes || assignment.contains_key(id)).collect();
        suspects.dedup();
        let tried = suspects.iter().copied().take(MOST_SUSPECTS);
        let culprits: Vec<u32> = tried.filter(|&id| complaint(Some(id)).is_none()).collect();
        let ids = if culprits.is_empty() { suspects } else { culprits };
        Some(self.invalid_with(&ids, assignment, &format!("the module is invalid: {cause}")))
    }

    fn invalid_with(&self, ids: &[u32], assignment: &Assignment, cause: &str) -> Error {
        let describe = |constant: &SpecConstant| match assignment.get(&constant.id) {
            Some(&bits) => format!("constant {constant} = {}", constant.value_type.print(bits)),
            None => format!("constant {constant} at its default"),
        };
        let values: Vec<_> = ids.iter().filter_map(|&id| self.with_id(id)).map(describe).collect();
        if values.is_empty() {
            return Error::new(ErrorKind::Invalid, cause);
        }
        Error::new(ErrorKind::Usage, format!("with {}, {cause}", values.join(" and ")))
    }
}

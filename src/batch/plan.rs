//! What a run will write, in which order. A plan that would lose a file is refused.
//!
//! The checks see all inputs and not just one shard's, so all shards agree on a refusal.

use std::cmp::Reverse;
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::atomic::{create_folder, folder_of, remove_abandoned};
use super::inputs::{Input, Kind};
use super::memo::{MEMO_BYTES, Memo};
use super::{At, Failure, Shard, Workers};
use crate::hash::{HashMap, HashSet};

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Folder(&'a Path),
    InPlace,
}

pub struct Job {
    pub input: Input,
    pub output: PathBuf,
    /// Shared by the inputs of one size, since only they can be equal, and freed with the last.
    pub memo: Option<Arc<Memo>>,
}

pub struct Plan {
    pub archives: Vec<Job>,
    /// The largest first, so that no thread is left alone with a long one at the end.
    pub modules: Vec<Job>,
    /// The inputs that get no output: skipped and unreadable ones.
    pub others: Vec<Input>,
}

impl Plan {
    pub fn new(
        inputs: Vec<Input>,
        destination: Destination,
        shard: Option<Shard>,
    ) -> Result<Self, Failure> {
        let (mut others, inputs): (Vec<_>, _) = inputs
            .into_iter()
            .partition(|input| matches!(input.kind, Kind::Skipped | Kind::Unreadable(_)));
        let mut jobs = assign_outputs(inputs, destination)?;
        if let Some(shard) = shard {
            jobs.retain(|job| shard.holds(&job.input.name));
            others.retain(|input| shard.holds(&input.name));
        }

        let archives = jobs.extract_if(.., |job| job.input.kind == Kind::Archive).collect();
        jobs.sort_by_key(|job| Reverse(job.input.size));
        for same_size in jobs.chunk_by_mut(have_same_size).filter(|jobs| jobs.len() > 1) {
            let memo = Arc::new(Memo::default());
            same_size.iter_mut().for_each(|job| job.memo = Some(memo.clone()));
        }
        Ok(Self { archives, modules: jobs, others })
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.archives.iter().chain(&self.modules)
    }

    /// Where more modules have one size than a memo holds, puts equal ones side by side.
    pub fn gather_equal_modules(&mut self, workers: &Workers) {
        for same_size in self.modules.chunk_by_mut(have_same_size) {
            let size = same_size[0].input.size;
            if size < MEMO_BYTES && size * same_size.len() as u64 > MEMO_BYTES {
                let checksum =
                    |job: &Job| fs::read(&job.input.path).map(|bytes| crc32fast::hash(&bytes));
                let checksums =
                    workers.map(same_size.iter(), |job| (job.output.clone(), checksum(job).ok()));
                let checksums: HashMap<_, _> = checksums.into_iter().collect();
                same_size.sort_by_cached_key(|job| checksums[&job.output]);
            }
        }
    }

    /// Makes the output folders and clears them of what killed runs left. Returns whether all are
    /// new, in which case there is no old output to compare with.
    pub fn prepare_folders(&self, destination: Destination) -> Result<bool, Failure> {
        let mut all_are_new = false;
        if let Destination::Folder(root) = destination {
            all_are_new =
                fs::metadata(root).is_err_and(|error| error.kind() == ErrorKind::NotFound);
            create_folder(root)?;
        }
        let mut seen = HashSet::default();
        for folder in self.jobs().map(|job| folder_of(&job.output)) {
            if seen.insert(folder.as_os_str()) {
                create_folder(folder)?;
                if !all_are_new {
                    remove_abandoned(folder);
                }
            }
        }
        Ok(all_are_new)
    }
}

fn have_same_size(one: &Job, other: &Job) -> bool {
    one.input.size == other.input.size
}

/// The jobs, sorted by output. A file that was named twice gets one.
fn assign_outputs(inputs: Vec<Input>, destination: Destination) -> Result<Vec<Job>, Failure> {
    let mut jobs = Vec::with_capacity(inputs.len());
    for input in inputs {
        let output = match destination {
            Destination::Folder(root) => root.join(&input.name),
            Destination::InPlace if input.kind == Kind::Assembly => {
                return Err(Failure::at(&input.path, "assembly cannot be optimized --in-place"));
            }
            Destination::InPlace => input.path.canonicalize().at(&input.path)?,
        };
        jobs.push(Job { input, output, memo: None });
    }
    jobs.sort_unstable_by(|a, b| a.output.cmp(&b.output).then(a.input.name.cmp(&b.input.name)));
    let real = |job: &Job| job.input.path.canonicalize().ok();
    jobs.dedup_by(|one, other| one.output == other.output && real(one) == real(other));

    if let Destination::Folder(root) = destination {
        refuse_collisions(&jobs)?;
        refuse_overwriting_inputs(&jobs, root)?;
    }
    Ok(jobs)
}

/// Paths sort by their parts, so a file is also next to any folder of the same name.
fn refuse_collisions(sorted: &[Job]) -> Result<(), Failure> {
    match sorted.windows(2).find(|pair| pair[1].output.starts_with(&pair[0].output)) {
        Some([one, other]) => Err(Failure::new(format_args!(
            "{} and {} would both write {}; --base DIR keeps the paths below DIR",
            one.input.path.display(),
            other.input.path.display(),
            one.output.display()
        ))),
        _ => Ok(()),
    }
}

fn refuse_overwriting_inputs(sorted: &[Job], root: &Path) -> Result<(), Failure> {
    let Ok(real_root) = root.canonicalize() else { return Ok(()) };
    let mut places = HashMap::default();
    for path in sorted.iter().map(|job| &job.input.path) {
        let folder = folder_of(path);
        let place = places.entry(folder.as_os_str()).or_insert_with(|| {
            Some(root.join(folder.canonicalize().ok()?.strip_prefix(&real_root).ok()?))
        });
        if let (Some(place), Some(name)) = (place, path.file_name())
            && sorted.binary_search_by(|job| job.output.cmp(&place.join(name))).is_ok()
        {
            let cause = "an output would overwrite this input; to replace inputs, use --in-place";
            return Err(Failure::at(path, cause));
        }
    }
    Ok(())
}

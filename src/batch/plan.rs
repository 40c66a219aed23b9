//! What a run will write, in which order. A plan that would lose a file is refused.
//!
//! The checks see all inputs and not just one shard's, so all shards agree on a refusal.

use std::cmp::Reverse;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::memo::{MEMO_BYTES, Memo};
use super::nested::{Claim, NestedOutput};
use super::shard::Shard;
use crate::hash::HashSet;
use crate::sort::Sort;
use crate::support::atomic::{create_folder, remove_abandoned};
use crate::support::inputs::{Input, Kind, is_shader_file};
use crate::support::overwrite::{self, Clash};
use crate::support::paths::folder_of;
use crate::support::{At, Failure, ReportFile, Workers};

/// A memo keeps this much input of one size, to spare reading it twice.
const UNSORTED_BYTES: u64 = 4 << 20;

#[derive(Clone, Copy)]
pub enum Destination<'a> {
    Folder(&'a Path),
    InPlace,
}

impl Destination<'_> {
    /// A shader that the run leaves out is still an original, unless it lies among the results.
    fn must_spare(self, input: &Input) -> bool {
        let is_below = |root: &Path| {
            let real = root.canonicalize().ok().zip(input.path.canonicalize().ok());
            real.is_some_and(|(root, path)| path.starts_with(root))
        };
        match (&input.kind, self) {
            (Kind::Skipped, Self::Folder(root)) => is_shader_file(&input.path) && !is_below(root),
            (Kind::Skipped, Self::InPlace) => false,
            _ => true,
        }
    }
}

pub struct Job {
    pub input: Input,
    pub output: PathBuf,
    pub is_in_place: bool,
    /// Of the input, if it has been worth reading for one.
    pub checksum: Option<u32>,
    /// Shared by the inputs that may be equal, and freed with the last.
    pub memo: Option<Arc<Memo>>,
}

pub struct Plan<'a> {
    destination: Destination<'a>,
    claim: Option<Claim>,
    pub archives: Vec<Job>,
    /// The largest first, so that no thread is left alone with a long one at the end.
    pub modules: Vec<Job>,
    /// The inputs that get no output: skipped and unreadable ones.
    pub others: Vec<Input>,
}

impl Job {
    pub fn cannot_write(&self, cause: &io::Error) -> String {
        format!("cannot write {}: {cause}", self.output.display())
    }
}

impl<'a> Plan<'a> {
    /// `lists` and `reports` are the other files that the run reads and writes.
    pub fn new(
        inputs: Vec<Input>,
        destination: Destination<'a>,
        nested: Option<NestedOutput>,
        shard: Option<Shard>,
        lists: &[PathBuf],
        reports: &[ReportFile],
    ) -> Result<Self, Failure> {
        let (mut others, inputs): (Vec<_>, _) = inputs
            .into_iter()
            .partition(|input| matches!(input.kind, Kind::Skipped | Kind::Unreadable(_)));
        let mut jobs = assign_outputs(inputs, destination)?;

        let kept = jobs.iter().filter(|job| !job.is_in_place).map(|job| &job.input);
        let kept = kept.chain(others.iter().filter(|input| destination.must_spare(input)));
        let kept = kept.map(|input| &input.path).chain(lists).map(PathBuf::as_path);
        let written = jobs.iter().map(|job| &*job.output).chain(ReportFile::paths(reports));
        overwrite::check(kept, written).map_err(|clash| explain(clash, &jobs))?;
        let inputs = || jobs.iter().map(|job| &job.input).collect::<Vec<_>>();
        let claim = nested.map(|folder| folder.claim(&inputs())).transpose()?;

        if let Some(shard) = shard {
            jobs.retain(|job| shard.holds(&job.input.name));
            others.retain(|input| shard.holds(&input.name));
        }

        let archives = jobs.extract_if(.., |job| job.input.kind == Kind::Archive).collect();
        share_memos(&mut jobs);
        Ok(Self { destination, claim, archives, modules: jobs, others })
    }

    pub fn jobs(&self) -> impl Iterator<Item = &Job> {
        self.archives.iter().chain(&self.modules)
    }

    /// Where many modules have one size, lets only those share one that have the
    /// same checksum too, and puts them side by side.
    pub fn gather_equal_modules(&mut self, workers: &Workers) {
        for same_size in self.modules.chunk_by_mut(have_same_size) {
            let size = same_size[0].input.size;
            if size < MEMO_BYTES
                && size * same_size.len() as u64 > UNSORTED_BYTES
                && same_size.len() > 1
            {
                let checksum =
                    |job: &Job| fs::read(&job.input.path).map(|bytes| crc32fast::hash(&bytes));
                workers.map(same_size.iter_mut(), |job| job.checksum = checksum(job).ok());
                share_memos(same_size);
            }
        }
    }

    /// Makes the output folders and clears them of what killed runs left. Returns whether all are
    /// new, in which case there is no old output to compare with.
    pub fn prepare_folders(&self) -> Result<bool, Failure> {
        let mut all_are_new = false;
        if let Destination::Folder(root) = self.destination {
            create_folder(root)?;
            all_are_new = fs::read_dir(root).is_ok_and(|mut entries| entries.next().is_none());
        }
        self.claim.iter().try_for_each(Claim::save)?;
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

/// Sorts the jobs, the largest first, and gives one memo to each run of them that may be equal.
fn share_memos(jobs: &mut [Job]) {
    let key = |job: &Job| (Reverse(job.input.size), job.checksum);
    jobs.stable_sort_by_key(key);
    for alike in jobs.chunk_by_mut(|one, other| key(one) == key(other)) {
        let memo = (alike.len() > 1).then(Arc::default);
        alike.iter_mut().for_each(|job| job.memo = memo.clone());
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
        let is_in_place = matches!(destination, Destination::InPlace);
        jobs.push(Job { input, output, is_in_place, checksum: None, memo: None });
    }
    jobs.stable_sort_by(|a, b| a.output.cmp(&b.output).then(a.input.name.cmp(&b.input.name)));
    let real = |job: &Job| job.input.path.canonicalize().ok();
    jobs.dedup_by(|one, other| one.output == other.output && real(one) == real(other));
    Ok(jobs)
}

/// Adds the option that would help, if there is one.
fn explain(clash: Clash, jobs: &[Job]) -> Failure {
    match &clash {
        Clash::Input { output, .. } if jobs.iter().any(|job| job.output == *output) => {
            Failure::new(format_args!("{clash}; to replace inputs, use --in-place"))
        }
        Clash::Outputs(first, second) if second.starts_with(first) => {
            let mut writers = jobs.iter().filter(|job| [first, second].contains(&&job.output));
            let Some((one, other)) = writers.next().zip(writers.next()) else {
                return clash.into();
            };
            Failure::new(format_args!(
                "{} and {} would both write {}; --base DIR keeps the paths below DIR",
                one.input.path.display(),
                other.input.path.display(),
                first.display()
            ))
        }
        _ => clash.into(),
    }
}

//! What one program is about. Each has a stage and a few of the features that its stage allows.

use fastrand::Rng;

use super::{Generator, expressions, statements};
use crate::random::ast::{DebugInfo, Settings, Stage};

#[derive(Clone, Copy)]
pub struct Features {
    pub has_descriptor_arrays: bool,
    /// A uniform buffer and push constants.
    pub has_uniform_blocks: bool,
    has_images: bool,
    has_derivatives: bool,
    pub has_subgroups: bool,
    pub has_discards: bool,
}

pub fn draw_settings(rng: &mut Rng) -> Settings {
    use Stage::{Compute, Fragment, Vertex};
    let debug_infos = [DebugInfo::Core, DebugInfo::NonSemantic];
    let stage = [Compute, Compute, Compute, Compute, Vertex, Fragment, Fragment][rng.usize(..7)];
    let has_wild_floats = rng.u32(..10) == 0;
    Settings {
        minor_version: [0, 3, 3, 4, 5, 6][rng.usize(..6)],
        stage,
        entry_points: 1 + usize::from(rng.u32(..10) == 0),
        debug_info: debug_infos.get(rng.usize(..10)).copied().unwrap_or(DebugInfo::None),
        has_wild_floats,
        invocations: if stage == Compute { [1, 1, 1, 2, 2, 4][rng.usize(..6)] } else { 1 },
        has_relaxed: !has_wild_floats && rng.u32(..4) == 0,
        has_uniform_marks: rng.u32(..8) == 0,
        keeps_unused: rng.u32(..6) == 0,
        has_spec_ops: rng.bool(),
    }
}

/// Whether invocations can go different ways.
pub fn can_diverge(settings: &Settings) -> bool {
    settings.stage == Stage::Fragment || settings.invocations > 1
}

/// Repeats each item by its weight, except that all but the first may be dropped or favoured.
fn swarm<T: Copy>(rng: &mut Rng, weighted: &[(T, usize)]) -> Vec<T> {
    let mut factor = |at| if at == 0 { 1 } else { [0, 1, 1, 3][rng.usize(..4)] };
    let repeats =
        weighted.iter().enumerate().map(|(at, &(it, weight))| vec![it; weight * factor(at)]);
    repeats.flatten().collect()
}

fn present<T: Copy, const N: usize>(weighted: [(bool, T, usize); N]) -> impl Iterator<Item = T> {
    weighted
        .into_iter()
        .filter(|it| it.0)
        .flat_map(|(_, it, weight)| std::iter::repeat_n(it, weight))
}

impl Features {
    pub fn draw(rng: &mut Rng, settings: &Settings) -> Self {
        let is_fragment = settings.stage == Stage::Fragment;
        // A NaN as an operand makes a texel or a derivative undefined.
        let is_tame = !settings.has_wild_floats;
        let odds = if can_diverge(settings) { 3 } else { 8 };
        let mut sometimes = || rng.u32(..odds) == 0;
        Self {
            has_descriptor_arrays: sometimes(),
            has_uniform_blocks: sometimes(),
            has_images: sometimes() && is_tame,
            has_derivatives: sometimes() && is_tame && is_fragment,
            has_subgroups: sometimes() && settings.minor_version >= 3,
            has_discards: sometimes() && is_fragment,
        }
    }

    fn has_uniform_indexes(self) -> bool {
        self.has_descriptor_arrays || self.has_uniform_blocks
    }

    /// Whether it matters which invocations run an instruction together.
    fn minds_divergence(self, settings: &Settings) -> bool {
        let others =
            [self.has_images, self.has_derivatives, self.has_subgroups, settings.has_uniform_marks];
        can_diverge(settings) && (self.has_uniform_indexes() || others.contains(&true))
    }

    pub fn statement_kinds(self, rng: &mut Rng, settings: &Settings) -> Vec<statements::Kind> {
        let minds_divergence = self.minds_divergence(settings);
        let mut kinds = swarm(rng, statements::KINDS);
        kinds.extend(present::<statements::Kind, _>([
            (minds_divergence, Generator::split, 4),
            (minds_divergence, Generator::recomputation, 6),
            (self.has_discards, Generator::discard, 3),
            (self.has_images && !can_diverge(settings), Generator::image_write, 2),
        ]));
        kinds
    }

    pub fn expression_kinds(self, rng: &mut Rng, settings: &Settings) -> Vec<expressions::Kind> {
        let minds_divergence = self.minds_divergence(settings);
        let mut kinds = swarm(rng, expressions::KINDS);
        kinds.extend(present::<expressions::Kind, _>([
            (minds_divergence, Generator::last_trip, 5),
            (minds_divergence, Generator::agreed_arithmetic, 2),
            (self.has_uniform_indexes(), Generator::block_read, 10),
            (self.has_descriptor_arrays, Generator::array_length, 2),
            (self.has_images, Generator::image_read, 8),
            (self.has_derivatives, Generator::quad_operation, 10),
            (self.has_subgroups, Generator::subgroup_operation, 8),
            (self.has_discards, Generator::is_helper, 3),
            (settings.has_relaxed, Generator::pattern, 12),
            (settings.has_relaxed, Generator::narrowed, 4),
            (settings.has_relaxed, Generator::table, 2),
        ]));
        kinds
    }
}

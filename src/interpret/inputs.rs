//! Seeded inputs, made when they are first read.
//!
//! The first read of a byte decides its value, for the type that reads it. All runs on one seed
//! share the result, so they see the same memory however they go about reading it.

use std::hash::{BuildHasher, BuildHasherDefault};

use super::place::{DEVICE_MEMORY, ELEMENT, Place, Port, RESOURCE};
use super::program::Leaf;
use super::source::join;
use crate::eval::{Lane, Scalar, from_f64};
use crate::hash::{HashMap, MixedFx};
use crate::sort::Sort;

/// How many of the values that were read a report shows.
const SHOWN: usize = 8;

/// Combines two words into well-spread bits.
#[inline]
pub fn mix(x: u64, y: u64) -> u64 {
    let mut bits = (x.rotate_left(23) ^ y).wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

/// A number in `0..1`.
#[inline]
pub fn fraction(noise: u64) -> f64 {
    (noise >> 40) as f64 / f64::from(1 << 24)
}

/// Shaders take integers as counts, indices and sets of flags; no one range suits them all.
#[derive(Clone, Copy, PartialEq)]
enum Integers {
    Between(u64, u64),
    /// By their least and greatest exponent.
    PowersOfTwo(u64, u64),
    /// Small, but for one in this many.
    Wide(u64),
}

/// The two lists have coprime lengths, so that seeds go through every pairing.
const INTEGERS: [Integers; 9] = [
    Integers::Between(1, 8),
    Integers::Between(0, 3),
    Integers::Wide(2),
    Integers::PowersOfTwo(0, 6),
    Integers::Between(0, 1),
    Integers::Between(0, 24),
    Integers::Wide(6),
    Integers::Between(1, 3),
    Integers::PowersOfTwo(3, 11),
];

/// The least and the greatest float, and the share that are exactly zero or one.
const FLOATS: [(f64, f64, f64); 7] = [
    (0.05, 1.0, 0.0),
    (-1.0, 1.0, 0.0),
    (0.0, 1.0, 0.3),
    (0.1, 2.0, 0.0),
    (0.01, 0.4, 0.0),
    (-2.0, 6.0, 0.1),
    (0.5, 12.0, 0.0),
];

/// One value in this many is extreme, on the seeds that have such values.
const EXTREME_RARITY: [u64; 4] = [1, 2, 8, 2];

/// A 32-bit number of few digits and any size, or one near a landmark.
fn extreme(noise: u64, scalar: Scalar, landmarks: &[f64]) -> u64 {
    let draw = |question, count: u64| mix(noise, question) % count;
    let (digits, exponent) = (1 + draw(0, 7), draw(1, 24));
    let sign = if draw(2, 3) == 0 { -1.0 } else { 1.0 };
    let float = match draw(3, 6) {
        0 | 1 if !landmarks.is_empty() => {
            landmarks[draw(4, landmarks.len() as u64) as usize] + digits as f64
        }
        0 | 2 => (digits << exponent) as f64,
        3 => digits as f64 / f64::from(1 << exponent),
        _ => digits as f64 / 4.0,
    };
    match draw(5, 4) {
        // Shaders often read floats from a buffer of words.
        kind if kind == 0 || scalar.is_float() => from_f64(sign * float, 32),
        1 => digits << (exponent + 4),
        2 => noise & scalar.mask() >> exponent,
        _ => noise & scalar.mask(),
    }
}

/// Eight aligned bytes, of which those in the mask `present` have a value.
#[derive(Clone, Copy, Default)]
pub struct Chunk {
    pub bits: u64,
    pub present: u64,
}

/// Where a scalar lies. An address that is not aligned is rounded down.
pub struct Field {
    pub chunk: u64,
    pub shift: u64,
    pub mask: u64,
}

impl Field {
    #[inline]
    pub fn new(address: u64, scalar: Scalar) -> Self {
        let bytes = u64::from(scalar.width().div_ceil(8));
        let shift = address % 8 / bytes * bytes * 8;
        Self { chunk: address / 8, shift, mask: scalar.mask() << shift }
    }
}

pub struct Inputs {
    pub seed: u32,
    memory: HashMap<u64, Chunk>,
    /// The buffers that are one and the same on this seed, sorted.
    aliased: Vec<u64>,
    /// The size of the one buffer that was given and not generated.
    given_bytes: Option<u64>,
    /// If some inputs are to lie at and beyond the edges of 16 bits, floats to stay close to.
    landmarks: Option<Vec<f64>>,
    /// The first values that were read.
    pub shown: Vec<(Place, Lane)>,
}

impl Inputs {
    pub fn new(seed: u32, aliased: &[u64]) -> Self {
        let mut aliased = if seed % 4 == 1 { aliased.to_vec() } else { Vec::new() };
        aliased.stable_sort();
        Self {
            seed,
            memory: HashMap::default(),
            aliased,
            given_bytes: None,
            landmarks: None,
            shown: Vec::new(),
        }
    }

    /// Makes some values such that a relaxed instruction cannot hold them, while what is computed
    /// from them at full precision may well fit.
    pub fn with_extremes(self, landmarks: Vec<f64>) -> Self {
        Self { landmarks: Some(landmarks), ..self }
    }

    pub fn with_buffer(address: u64, words: &[u32]) -> Self {
        let mut inputs = Self { given_bytes: Some(words.len() as u64 * 4), ..Self::new(0, &[]) };
        for (chunk, pair) in (address / 8..).zip(words.chunks(2)) {
            inputs.memory.insert(chunk, Chunk { bits: join(pair), present: u64::MAX });
        }
        inputs
    }

    /// Bits that depend on the seed and the key alone.
    #[inline]
    pub fn noise(&self, key: u64) -> u64 {
        mix(self.seed.into(), key)
    }

    fn integers(&self) -> Integers {
        INTEGERS[self.seed as usize % INTEGERS.len()]
    }

    /// Whether a loop that counts up to an input is likely to run for ever.
    pub fn has_wide_integers(&self) -> bool {
        matches!(self.integers(), Integers::Wide(_)) || self.landmarks.is_some()
    }

    pub fn number(&self, noise: u64, scalar: Scalar) -> u64 {
        let (choice, noise) = (noise, mix(noise, 1));
        if let Some(landmarks) = &self.landmarks
            && scalar.width() == 32
            && mix(choice, 2).is_multiple_of(EXTREME_RARITY[self.seed as usize % 4])
        {
            return extreme(noise, scalar, landmarks);
        }
        let between = |least: u64, greatest: u64| least + noise % (greatest - least + 1);
        let bits = match (scalar, self.integers()) {
            (Scalar::Float { width }, _) => {
                let (least, greatest, whole_share) = FLOATS[self.seed as usize % FLOATS.len()];
                let is_whole = fraction(choice) < whole_share;
                let any = least + (greatest - least) * fraction(noise);
                from_f64(if is_whole { (noise & 1) as f64 } else { any }, width)
            }
            // Narrow integers are packed data more often than counts.
            (Scalar::Bool | Scalar::Int { width: 8 | 16, .. }, _) => noise,
            (_, Integers::Between(least, greatest)) => between(least, greatest),
            (_, Integers::PowersOfTwo(least, greatest)) => 1 << between(least, greatest),
            (_, Integers::Wide(rarity)) if choice % rarity != 0 => noise % 5,
            (_, Integers::Wide(_)) => match choice >> 61 {
                0 => (noise % 4).wrapping_neg(),
                1 => (scalar.mask() >> 1) + noise % 2,
                _ => noise,
            },
        };
        bits & scalar.mask()
    }

    /// One of several unrelated values for an input; the first is what a lone invocation gets.
    pub fn port(&self, port: Port, scalar: Scalar, variant: u32) -> u64 {
        let key = BuildHasherDefault::<MixedFx>::default().hash_one(port);
        self.number(self.noise(key.wrapping_add(variant.into())), scalar)
    }

    /// What memory holds before anything is written.
    pub fn memory(&mut self, address: u64, leaf: Leaf) -> u64 {
        let (scalar, field) = (leaf.scalar(), Field::new(address, leaf.scalar()));
        let mut chunk = self.memory.get(&field.chunk).copied().unwrap_or_default();
        let missing = field.mask & !chunk.present;
        if missing != 0 {
            let bits = match leaf {
                Leaf::Number(scalar) => self.number(self.noise(address), scalar),
                _ => DEVICE_MEMORY + self.noise(address) % (RESOURCE / ELEMENT) * ELEMENT,
            };
            chunk.bits |= bits << field.shift & missing;
            chunk.present |= missing;
            self.memory.insert(field.chunk, chunk);
            self.show(Place::Memory(address), Lane { scalar, bits });
        }
        (chunk.bits & field.mask) >> field.shift
    }

    pub fn show(&mut self, place: Place, value: Lane) {
        if self.shown.len() < SHOWN && self.shown.iter().all(|shown| shown.0 != place) {
            self.shown.push((place, value));
        }
    }

    /// The address in the first of the buffers that are the same as this one.
    #[inline]
    pub fn resolve(&self, address: u64) -> u64 {
        let offset = address % RESOURCE;
        self.aliased
            .binary_search(&(address - offset))
            .map_or(address, |_| self.aliased[0] + offset)
    }

    /// The length of the runtime array that starts `offset` bytes into a buffer.
    pub fn array_length(&self, buffer: u64, offset: u64, stride: u64) -> u64 {
        match self.given_bytes {
            Some(bytes) => bytes.saturating_sub(offset) / stride.max(1),
            None => 8 + self.noise(!buffer) % 32,
        }
    }
}

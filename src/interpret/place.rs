//! Names for inputs and outputs that no optimizer may change: never an id or a member's index.

use std::fmt;
use std::hash::Hash;

use crate::grammar::Enumeration;
use crate::hash::HashMap;

/// An address holds a resource, an element of its descriptor array, and a byte offset.
pub const ELEMENT: u64 = 1 << 36;
pub const RESOURCE: u64 = 1 << 52;
/// Where the pointers lead that are read from buffers. No resource lies here, nor at zero.
pub const DEVICE_MEMORY: u64 = RESOURCE.wrapping_neg();
/// Memory that starts undefined and is no output: Workgroup blocks, and the variables of kernels.
pub const SCRATCH: u64 = DEVICE_MEMORY - RESOURCE;
/// How far apart the invocations' copies of a kernel's variable lie.
pub const PRIVATE_BYTES: u64 = 1 << 24;
/// A texel has four lanes of up to eight bytes.
pub const TEXEL_BYTES: u64 = 32;
/// Each coordinate of a texel wraps at this size.
pub const IMAGE_SIDE: u64 = 1 << 12;

pub fn is_scratch(address: u64) -> bool {
    (SCRATCH..DEVICE_MEMORY).contains(&address)
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Resource {
    Buffer {
        set: u32,
        binding: u32,
    },
    Image {
        set: u32,
        binding: u32,
    },
    /// An OpenGL uniform outside any block.
    Uniform {
        location: u32,
    },
    /// What a kernel is given, or the buffer that it points to.
    Argument(u32),
    /// The one object of a storage class, such as the push constants or the incoming payload.
    Class(u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum PortName {
    Location { location: u32, index: u32, is_patch: bool },
    BuiltIn(u32),
}

/// One component of a stage's input or output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Port {
    /// The index into an interface that has an element for each vertex or primitive.
    pub vertex: u32,
    pub name: PortName,
    pub component: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Place {
    WorkgroupSize(usize),
    /// Whether this invocation is discarded.
    Discarded(u32),
    EffectCount {
        stage: usize,
        invocation: u32,
    },
    /// Operand zero is the instruction itself.
    Effect {
        stage: usize,
        invocation: u32,
        index: u32,
        operand: u32,
        name: &'static str,
    },
    /// `emitted` counts the vertices that a geometry shader has put out before.
    Port {
        stage: usize,
        invocation: u32,
        emitted: u32,
        port: Port,
    },
    Memory(u64),
}

impl Place {
    /// Whether it is something that the shader made, and not a fact that every run has.
    pub fn is_output(self) -> bool {
        matches!(self, Self::Effect { .. } | Self::Port { .. } | Self::Memory(_))
    }
}

/// Numbers things in order of first sight, so that two modules agree on the numbers.
pub struct Numbering<T> {
    items: Vec<T>,
    numbers: HashMap<T, u32>,
}

impl<T> Default for Numbering<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Numbering<T> {
    pub fn number(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }

    pub fn get(&self, number: u32) -> Option<&T> {
        self.items.get(number as usize)
    }
}

/// One scalar of a variable in the source language.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Component {
    /// Its number in [`Names::variables`].
    pub variable: u32,
    pub path: Vec<u64>,
}

/// What the modules of one comparison share.
#[derive(Default)]
pub struct Names {
    resources: Numbering<Resource>,
    /// Each name, with the line of its declaration.
    pub variables: Numbering<(String, u64)>,
    pub components: Numbering<Component>,
}

impl Names {
    /// `None` once the address space is full.
    pub fn address(&mut self, resource: Resource) -> Option<u64> {
        let address = RESOURCE.checked_mul(u64::from(self.resources.number(resource)) + 1);
        address.filter(|&address| address < SCRATCH)
    }

    pub fn describe(&self, place: Place) -> String {
        match place {
            Place::WorkgroupSize(axis) => format!("axis {axis} of the workgroup size"),
            Place::Discarded(0) => "whether the fragment is discarded".to_owned(),
            Place::Discarded(invocation) => format!("whether fragment {invocation} is discarded"),
            Place::EffectCount { invocation, .. } => {
                format!("the number of side effects of invocation {invocation}")
            }
            Place::Effect { invocation, index, operand, name, .. } => {
                format!("side effect {index} of invocation {invocation} ({name}), value {operand}")
            }
            Place::Port { invocation: invocation @ 1.., port, .. } => {
                format!("{port} of invocation {invocation}")
            }
            Place::Port { emitted: 0, port, .. } => port.to_string(),
            Place::Port { emitted, port, .. } => format!("{port} of emitted vertex {emitted}"),
            Place::Memory(address) => self.describe_address(address),
        }
    }

    fn describe_address(&self, address: u64) -> String {
        let offset = address % ELEMENT;
        let element = match address % RESOURCE / ELEMENT {
            0 => String::new(),
            element => format!("[{element}]"),
        };
        match self.resources.get(((address / RESOURCE) as u32).wrapping_sub(1)) {
            Some(Resource::Buffer { set, binding }) => {
                format!("set {set} binding {binding}{element} byte {offset}")
            }
            Some(Resource::Image { set, binding }) => {
                let (texel, lane) = (offset / TEXEL_BYTES, offset % TEXEL_BYTES / 8);
                let (x, y) = (texel % IMAGE_SIDE, texel / IMAGE_SIDE % IMAGE_SIDE);
                format!("set {set} binding {binding}{element} texel ({x}, {y}) component {lane}")
            }
            Some(Resource::Uniform { location }) => format!("uniform {location} byte {offset}"),
            Some(Resource::Argument(index)) => format!("argument {index} byte {offset}"),
            Some(&Resource::Class(class)) => {
                format!("{} byte {offset}", enumerant(Enumeration::StorageClass, class))
            }
            None => format!("device address {address:#x}"),
        }
    }

    pub fn describe_component(&self, number: u32) -> Option<String> {
        let Component { variable, path } = self.components.get(number)?;
        let (name, line) = self.variables.get(*variable)?;
        let path: String = path.iter().map(|index| format!("[{index}]")).collect();
        Some(format!("the variable `{}{path}` of line {line}", name.escape_debug()))
    }
}

fn enumerant(enumeration: Enumeration, value: u32) -> String {
    enumeration.find(value).map_or_else(|| value.to_string(), |entry| entry.name.to_owned())
}

impl fmt::Display for Port {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            PortName::Location { location, index: 0, .. } => write!(f, "location {location}")?,
            PortName::Location { location, index, .. } => {
                write!(f, "location {location} index {index}")?;
            }
            PortName::BuiltIn(built_in) => {
                f.write_str(&enumerant(Enumeration::BuiltIn, built_in))?
            }
        }
        write!(f, " component {}", self.component)?;
        if self.vertex == 0 { Ok(()) } else { write!(f, " of vertex {}", self.vertex) }
    }
}

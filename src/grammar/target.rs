//! SPIR-V versions, and the environments that consume modules.

use std::fmt;
use std::str::FromStr;

/// A SPIR-V version, as the header's second word holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Version(pub u32);

impl Version {
    pub const LATEST: Self = Self::v1(6);

    pub const fn v1(minor: u32) -> Self {
        Self(1 << 16 | minor << 8)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.0 >> 16, self.0 >> 8 & 0xff)
    }
}

/// The environment that a module is meant for, parsed from spirv-opt's names such as `vulkan1.2`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TargetEnv {
    name: &'static str,
    max_version: Version,
}

/// Each environment, with the newest minor version of SPIR-V that it takes.
#[rustfmt::skip]
const ENVIRONMENTS: &[(&str, u32)] = &[
    ("spv1.0", 0), ("spv1.1", 1), ("spv1.2", 2), ("spv1.3", 3), ("spv1.4", 4), ("spv1.5", 5),
    ("spv1.6", 6),
    ("vulkan1.0", 0), ("vulkan1.1", 3), ("vulkan1.1spv1.4", 4), ("vulkan1.2", 5), ("vulkan1.3", 6),
    ("vulkan1.4", 6),
    ("opencl1.2", 0), ("opencl1.2embedded", 0), ("opencl2.0", 0), ("opencl2.0embedded", 0),
    ("opencl2.1", 0), ("opencl2.1embedded", 0), ("opencl2.2", 2), ("opencl2.2embedded", 2),
    ("opengl4.0", 0), ("opengl4.1", 0), ("opengl4.2", 0), ("opengl4.3", 0), ("opengl4.5", 0),
];

impl TargetEnv {
    pub(crate) const NEWEST_VULKAN: Self = Self { name: "vulkan1.4", max_version: Version::LATEST };

    pub(crate) fn max_version(self) -> Version {
        self.max_version
    }

    pub(crate) fn is_vulkan(self) -> bool {
        self.name.starts_with("vulkan")
    }

    pub(crate) fn is_opengl(self) -> bool {
        self.name.starts_with("opengl")
    }

    pub(crate) fn is_opencl(self) -> bool {
        self.name.starts_with("opencl")
    }
}

/// A name that is not a [`TargetEnv`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("unknown target environment `{0}`; the names are {names}", names = environment_names())]
pub struct UnknownTargetEnv(String);

fn environment_names() -> String {
    ENVIRONMENTS.iter().map(|&(name, _)| name).collect::<Vec<_>>().join(", ")
}

impl FromStr for TargetEnv {
    type Err = UnknownTargetEnv;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let known = ENVIRONMENTS.iter().find(|(name, _)| name.eq_ignore_ascii_case(text));
        let &(name, minor) = known.ok_or_else(|| UnknownTargetEnv(text.to_owned()))?;
        Ok(Self { name, max_version: Version::v1(minor) })
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

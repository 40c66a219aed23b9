//! The name and version at the start of each JSON format.

use std::borrow::Cow;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize, PartialEq, Eq)]
pub struct Stamp {
    format: Cow<'static, str>,
    version: u32,
}

impl Stamp {
    pub const fn new(format: &'static str, version: u32) -> Self {
        Self { format: Cow::Borrowed(format), version }
    }

    /// Reads JSON that must have this stamp. `what` names such a file for the user.
    pub fn parse<T: DeserializeOwned>(&self, json: &str, what: &str) -> Result<T, String> {
        let found: Self = serde_json::from_str(json).map_err(|why| format!("not {what}: {why}"))?;
        if found != *self {
            return Err(format!(
                "it is {} version {}, not {} version {}",
                found.format, found.version, self.format, self.version
            ));
        }
        serde_json::from_str(json).map_err(|cause| format!("it is damaged: {cause}"))
    }
}

//! Assembly text as the optimizer's input.

use crate::TargetEnv;
use crate::text::{AssembleError, AssembleOptions, assemble};

/// Text that states no version is taken for the latest, which `target` may not accept. So the
/// module gets the older of its own version and the target's.
pub fn assemble_for(source: &[u8], target: Option<TargetEnv>) -> Result<Vec<u32>, AssembleError> {
    let options = AssembleOptions { preserve_numeric_ids: true, ..Default::default() };
    let mut words = assemble(source, &options)?;
    if let (Some(target), [_magic, version, ..]) = (target, &mut words[..]) {
        *version = target.max_version().0.min(*version);
    }
    Ok(words)
}

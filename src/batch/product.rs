//! What becomes of a module.

use std::sync::Arc;

/// An optimized module.
#[derive(Debug, PartialEq, Eq)]
pub struct Product {
    pub bytes: Vec<u8>,
    pub warnings: Vec<String>,
}

/// A product, or why there is none.
pub type Answer = Result<Arc<Product>, String>;

//! What the host can ask for. `Calls` in `js/engine.ts` has the same list.

use std::cell::RefCell;
use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;
use spvopt::{Error, SpecKey, SpecValue, Specializer, bindings};

use crate::reply::{self, Reply};

thread_local! {
    /// By the handle that the host chose for each.
    static SPECIALIZERS: RefCell<BTreeMap<u64, Specializer>> = RefCell::default();
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Request {
    About {},
    Passes { flags: Vec<String> },
    Run { flags: Vec<String> },
    RunPipeline { flags: Vec<String> },
    Prepare { flags: Vec<String>, handle: u64 },
    Specialize { handle: u64, values: Vec<(Key, Value)>, freeze: bool },
    Free { handle: u64 },
    Validate { flags: Vec<String>, all: bool },
    Verify {},
    Assemble { flags: Vec<String> },
    Disassemble { flags: Vec<String> },
    CountInstructions {},
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Key {
    Id(u32),
    Name(String),
}

/// Numbers come as text, since JSON has neither 64-bit integers nor infinities.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum Value {
    Bool(bool),
    Number(String),
    Text(String),
}

impl From<Key> for SpecKey {
    fn from(key: Key) -> Self {
        match key {
            Key::Id(id) => Self::Id(id),
            Key::Name(name) => Self::Name(name),
        }
    }
}

impl From<Value> for SpecValue {
    fn from(value: Value) -> Self {
        match value {
            Value::Bool(value) => Self::Bool(value),
            Value::Number(text) => (text.parse().map(Self::Int))
                .or_else(|_| text.parse().map(Self::Float))
                .unwrap_or(Self::Text(text)),
            Value::Text(text) => Self::Text(text),
        }
    }
}

impl Request {
    pub fn answer(self, inputs: &[&[u8]]) -> Result<Reply, Error> {
        Ok(match self {
            Self::About {} => {
                let flags = Vec::from_iter(bindings::flags());
                reply::value(json!({ "version": bindings::VERSION, "flags": flags }))
            }
            Self::Passes { flags } => {
                reply::value(bindings::optimizer(&flags)?.pass_names().collect())
            }
            Self::Run { flags } => {
                reply::results(&[bindings::optimizer(&flags)?.run_bytes(inputs[0])?])
            }
            Self::RunPipeline { flags } => {
                reply::results(&bindings::run_pipeline(&bindings::optimizer(&flags)?, inputs)?)
            }
            Self::Prepare { flags, handle } => {
                let specializer = bindings::prepare(&bindings::optimizer(&flags)?, inputs[0])?;
                let constants = specializer.constants().iter().map(reply::constant).collect();
                SPECIALIZERS.with_borrow_mut(|all| all.insert(handle, specializer));
                reply::value(constants)
            }
            Self::Specialize { handle, values, freeze } => {
                let values = values.into_iter().map(|(key, value)| (key.into(), value.into()));
                let variant = SPECIALIZERS.with_borrow(|all| {
                    bindings::specialize(&all[&handle], values.collect(), freeze)
                });
                reply::results(&[variant?])
            }
            Self::Free { handle } => {
                SPECIALIZERS.with_borrow_mut(|all| all.remove(&handle));
                reply::value(json!(null))
            }
            Self::Validate { flags, all } => {
                let (faults, warning) = bindings::validate(inputs[0], &flags, all)?;
                reply::value(json!({
                    "faults": Vec::from_iter(faults.iter().map(reply::error)),
                    "warnings": Vec::from_iter(warning.iter().map(reply::warning)),
                }))
            }
            Self::Verify {} => {
                let (outcome, reason) = bindings::verify(inputs[0], inputs[1])?;
                reply::value(json!({ "outcome": outcome, "reason": reason }))
            }
            Self::Assemble { flags } => reply::bytes(bindings::assemble(inputs[0], &flags)?),
            Self::Disassemble { flags } => {
                reply::bytes(bindings::disassemble(inputs[0], &flags)?.into_bytes())
            }
            Self::CountInstructions {} => {
                reply::value(bindings::count_instructions(inputs[0])?.into())
            }
        })
    }
}

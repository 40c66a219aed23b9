//! The engine's results in the shapes that `js/types.ts` declares.

use serde_json::{Value, json};
use spvopt::{Error, Optimized, SpecConstant, Warning, bindings};

/// JSON with a `value` or an `error`, and then any modules or texts.
pub type Reply = Vec<Vec<u8>>;

pub fn value(value: Value) -> Reply {
    vec![json!({ "value": value }).to_string().into_bytes()]
}

pub fn failure(cause: &Error) -> Reply {
    vec![json!({ "error": error(cause) }).to_string().into_bytes()]
}

pub fn bytes(bytes: Vec<u8>) -> Reply {
    let mut reply = value(Value::Null);
    reply.push(bytes);
    reply
}

pub fn results(results: &[Optimized]) -> Reply {
    let describe = |result: &Optimized| {
        let warnings = Vec::from_iter(result.warnings.iter().map(warning));
        json!({ "changed": result.changed, "warnings": warnings, "log": result.log })
    };
    let mut reply = value(results.iter().map(describe).collect());
    reply.extend(results.iter().map(Optimized::to_bytes));
    reply
}

pub fn warning(warning: &Warning) -> Value {
    json!({ "kind": bindings::kind_of(warning), "message": warning.to_string() })
}

pub fn error(error: &Error) -> Value {
    let (line, column) = error.line_and_column().unzip();
    let (source_file, source_line) = error.source_line().unzip();
    json!({
        "kind": format!("{:?}", error.kind()),
        "message": error.to_string(),
        "wordOffset": error.word_offset(),
        "id": error.id(),
        "stage": error.stage(),
        "vuid": error.vuid(),
        "line": line,
        "column": column,
        "sourceFile": source_file,
        "sourceLine": source_line,
    })
}

pub fn constant(constant: &SpecConstant) -> Value {
    let (kind, width) = bindings::type_of(constant);
    let (id, name, default) = (constant.id, &constant.name, constant.default_text());
    json!({ "id": id, "name": name, "kind": kind, "width": width, "default": default })
}

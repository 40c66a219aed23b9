//! The payload of a shader module entry: JSON, a zero byte, and the modules' words as varints.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::entry::Entry;
use super::unusable::{MAX_JSON_VALUES, MAX_PAYLOAD_BYTES, Unusable, damaged};

pub struct Payload {
    /// The bytes of each module, by the hash that pipelines know it under.
    pub modules: BTreeMap<String, Vec<u8>>,
    index: Index,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Index {
    version: u64,
    shader_modules: BTreeMap<String, Description>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Description {
    #[serde(skip_serializing_if = "Option::is_none")]
    varint_offset: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    varint_size: Option<usize>,
    code_size: usize,
    /// Base64, in archives from before varints.
    #[serde(skip_serializing_if = "Option::is_none")]
    code: Option<String>,
    #[serde(flatten)]
    unknown: Map<String, Value>,
}

impl Payload {
    /// `None` for a sound entry that holds no modules.
    pub fn of(entry: &Entry) -> Result<Option<Self>, Unusable> {
        entry.check()?;
        // Side files, such as whitelists, name modules by entries with nothing in them.
        let has_modules = entry.header.is_module() && entry.header.size() != 0;
        has_modules.then(|| Self::parse(&entry.decompress()?)).transpose()
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, Unusable> {
        let mut parts = bytes.splitn(2, |&byte| byte == 0);
        let (json, varints) = (parts.next().unwrap_or_default(), parts.next().unwrap_or_default());
        // The text itself may be long, since it can hold a module in Base64.
        let mut before_values = json.iter().filter(|byte| matches!(byte, b',' | b'[' | b'{'));
        if before_values.nth(MAX_JSON_VALUES).is_some() {
            return Err(Unusable::TooManyValues);
        }
        let index: Index = serde_json::from_slice(json).map_err(damaged)?;
        if !matches!(index.version, 5 | 6) {
            return Err(Unusable::Version(index.version));
        }
        let sizes = index.shader_modules.values().map(|module| module.code_size);
        if sizes.fold(0, usize::saturating_add) > MAX_PAYLOAD_BYTES as usize {
            return Err(Unusable::TooLarge);
        }
        let mut modules = BTreeMap::new();
        for (hash, description) in &index.shader_modules {
            let module = description.decode(varints);
            let module = module.ok_or_else(|| damaged("its code does not have the stated size"))?;
            modules.insert(hash.clone(), module);
        }
        Ok(Self { modules, index })
    }

    pub fn into_bytes(mut self) -> Vec<u8> {
        let mut varints = Vec::new();
        let descriptions = self.index.shader_modules.values_mut();
        for (description, module) in descriptions.zip(self.modules.values()) {
            let offset = varints.len();
            encode_varints(module, &mut varints);
            description.varint_offset = Some(offset);
            description.varint_size = Some(varints.len() - offset);
            description.code_size = module.len();
            description.code = None;
        }
        let json = serde_json::to_vec(&self.index).expect("parsed JSON always serializes");
        [&json[..], &[0], &varints].concat()
    }
}

impl Description {
    fn decode(&self, varints: &[u8]) -> Option<Vec<u8>> {
        let module = match (self.varint_offset, self.varint_size) {
            (Some(offset), Some(size)) => {
                decode_varints(varints.get(offset..)?.get(..size)?, self.code_size)?
            }
            _ => BASE64_STANDARD.decode(self.code.as_ref()?).ok()?,
        };
        (module.len() == self.code_size).then_some(module)
    }
}

/// Each word is 7 bits a byte, low bits first, with the top bit set where more follow.
fn decode_varints(varints: &[u8], max_bytes: usize) -> Option<Vec<u8>> {
    let mut module = Vec::with_capacity(max_bytes.min(4 * varints.len()));
    let (mut word, mut shift) = (0u32, 0);
    for &byte in varints {
        if shift > 28 || module.len() >= max_bytes {
            return None;
        }
        word |= u32::from(byte & 0x7f) << shift;
        shift += 7;
        if byte < 0x80 {
            module.extend_from_slice(&word.to_le_bytes());
            (word, shift) = (0, 0);
        }
    }
    (shift == 0).then_some(module)
}

fn encode_varints(module: &[u8], varints: &mut Vec<u8>) {
    for mut word in module.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word)) {
        while word >= 0x80 {
            varints.push(word as u8 | 0x80);
            word >>= 7;
        }
        varints.push(word as u8);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn several_modules_in_either_encoding_are_rewritten_with_their_other_fields() {
        let old = br#"{"version":5,"extra":[1],"shaderModules":{
            "a":{"code":"AQAAAA==","codeSize":4,"flags":7},
            "b":{"varintOffset":1,"varintSize":6,"codeSize":8}}}"#;
        let mut payload =
            Payload::parse(&[old, &b"\0?\xff\xff\xff\xff\x0f\0"[..]].concat()).unwrap();
        assert_eq!(payload.modules["a"], [1, 0, 0, 0]);
        assert_eq!(payload.modules["b"], [255, 255, 255, 255, 0, 0, 0, 0]);

        payload.modules.insert("a".into(), vec![0x80, 0, 0, 0, 2, 0, 0, 0]);

        let new = concat!(
            r#"{"version":5,"shaderModules":{"#,
            r#""a":{"varintOffset":0,"varintSize":3,"codeSize":8,"flags":7},"#,
            r#""b":{"varintOffset":3,"varintSize":6,"codeSize":8}},"extra":[1]}"#
        );
        let varints = b"\0\x80\x01\x02\xff\xff\xff\xff\x0f\0";
        assert_eq!(payload.into_bytes(), [new.as_bytes(), varints].concat());
    }

    #[test]
    fn claims_that_the_varints_do_not_bear_out_are_refused() {
        let parse = |offset: usize, size: usize, code_size: usize| {
            let json = serde_json::json!({"version": 6, "shaderModules": {
                "a": {"varintOffset": offset, "varintSize": size, "codeSize": code_size}}});
            let varints = b"\0\x01\x02\x80\x80\x80\x80\x80\x01";
            Payload::parse(&[json.to_string().as_bytes(), varints].concat()).err()
        };
        assert_eq!(parse(0, 2, 8), None);
        assert_eq!(parse(0, 2, usize::MAX), Some(Unusable::TooLarge));
        for (offset, size, code_size) in
            [(0, 2, 4), (0, 2, 12), (0, 2, 7), (1, 2, 4), (2, 6, 4), (usize::MAX, 2, 8), (0, 99, 8)]
        {
            assert!(matches!(parse(offset, size, code_size), Some(Unusable::Damaged(_))));
        }
    }
}

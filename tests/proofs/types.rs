//! The short names of types that cases use, such as `u32`, `f16x3`, `f32x3x2` and `{u32,f32[2]}`.

/// The type of the lanes of a scalar, vector or matrix.
pub fn scalar(ty: &str) -> &str {
    ty.split('x').next().unwrap()
}

/// The width of those lanes. Other types count as one bit.
pub fn width(ty: &str) -> u32 {
    scalar(ty)[1..].parse().unwrap_or(1)
}

/// Applies suffixes: `.lane` is the scalar, `.flip` has the other signedness, and `.u8` and its like
/// have the same shape with other lanes. `.x3` is a vector of a scalar, or a matrix of a vector.
pub fn resolve(ty: &str) -> String {
    let Some((base, suffix)) = ty.rsplit_once('.') else { return ty.to_owned() };
    let base = resolve(base);
    match suffix {
        "lane" => scalar(&base).to_owned(),
        "flip" => format!("{}{}", if base.starts_with('u') { 'i' } else { 'u' }, &base[1..]),
        _ if suffix.starts_with('x') => base + suffix,
        _ => base.replacen(scalar(&base), suffix, 1),
    }
}

/// The opcode that declares a composite type, and the types of its parts.
pub fn composite(ty: &str) -> Option<(&'static str, Vec<&str>)> {
    // A prime makes another type of the same structure.
    let ty = ty.trim_end_matches('\'');
    if let Some((element, length)) = ty.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')) {
        return Some(("Array", vec![element; length.parse().unwrap()]));
    }
    if let Some(members) = ty.strip_prefix('{').and_then(|rest| rest.strip_suffix('}')) {
        let mut depth = 0;
        let is_separator = |c| {
            depth += i32::from(c == '{') - i32::from(c == '}');
            c == ',' && depth == 0
        };
        return Some(("Struct", members.split(is_separator).collect()));
    }
    let (part, count) = ty.rsplit_once('x')?;
    Some((if part.contains('x') { "Matrix" } else { "Vector" }, vec![part; count.parse().unwrap()]))
}

//! Reads the files in `cases`, and draws instances from them. `docs/testing.md` has the format.

use fastrand::Rng;

/// Names that stand for several types in a list. What is common is there more than once.
const TYPE_SETS: [(&str, &str); 7] = [
    ("INT", "u8 i8 u16 i16 u32 i32 u32 i32 u64 i64 u8x4 i16x3 u32x2 i32x2 u64x2"),
    ("UINT", "u8 u16 u32 u32 u64 u8x4 u16x3 u32x2"),
    ("INT_SCALAR", "u8 i8 u16 i16 u32 i32 u64 i64"),
    ("FLOAT", "f16 f32 f64 f16x3 f32x2"),
    ("FLOAT_SCALAR", "f16 f32 f64"),
    ("BOOL", "bool bool boolx2 boolx3"),
    ("SCALAR", "bool u8 i16 u32 i64 f16 f32 f64"),
];

/// A pattern of instructions, with one value chosen for each of its `each` lines.
#[derive(Clone, Default)]
pub struct Case {
    /// The first word of its heading.
    pub kind: String,
    /// The rest of its heading.
    pub name: String,
    /// Where it is, and which values were chosen.
    pub place: String,
    /// Placeholders, and the values to draw them from.
    placeholders: Vec<(String, Vec<String>)>,
    lines: Vec<String>,
}

/// All cases whose heading starts with `kind`.
pub fn cases(kind: &str) -> Vec<Case> {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/proofs/cases");
    let mut cases = Vec::new();
    for entry in walkdir::WalkDir::new(folder).min_depth(1).sort_by_file_name() {
        let entry = entry.unwrap();
        let text = std::fs::read_to_string(entry.path()).unwrap();
        cases.extend(parse(&entry.file_name().to_string_lossy(), &text));
    }
    cases.retain(|case| case.kind == kind);
    assert!(!cases.is_empty(), "no case starts with '{kind}'");
    cases
}

fn parse(file: &str, text: &str) -> Vec<Case> {
    let mut groups: Vec<Vec<Case>> = Vec::new();
    for (line, number) in text.lines().zip(1..) {
        let words: Vec<&str> = line.split_whitespace().take_while(|&word| word != ";").collect();
        match (&words[..], groups.last_mut()) {
            ([], _) => {}
            ([kind @ ("rule" | "pass" | "fold" | "run" | "right" | "wrong"), name @ ..], _) => {
                let (kind, name) = (kind.to_string(), name.join(" "));
                let place = format!("{file}:{number}: {kind} {name}");
                groups.push(vec![Case { kind, name, place, ..Case::default() }]);
            }
            (["each", name, "in", list @ ..], Some(group)) => {
                let choose = |case: &Case, value: String| {
                    let mut case = case.clone();
                    case.place += &format!(", {value}");
                    case.placeholders.push((name.to_string(), vec![value]));
                    case
                };
                let chosen = |case| values(list).into_iter().map(move |value| choose(case, value));
                *group = group.iter().flat_map(chosen).collect();
            }
            (["any", name, "in", list @ ..], Some(group)) => group
                .iter_mut()
                .for_each(|case| case.placeholders.push((name.to_string(), values(list)))),
            ([_, "=", _, _, ..] | ["=>"], Some(group)) => {
                group.iter_mut().for_each(|case| case.lines.push(words.join(" ")));
            }
            _ => panic!("{file}:{number}: cannot read '{line}'"),
        }
    }
    groups.concat()
}

fn values(list: &[&str]) -> Vec<String> {
    let expand = |word| TYPE_SETS.iter().find(|(name, _)| *name == word).map_or(word, |set| set.1);
    list.iter().flat_map(|&word| expand(word).split(' ')).map(str::to_owned).collect()
}

impl Case {
    /// A generator that depends only on the case's own text, so that no other case disturbs it.
    pub fn rng(&self) -> Rng {
        let text = format!("{:?}{:?}", self.placeholders, self.lines);
        Rng::with_seed(fxhash::hash64(&text))
    }

    /// The words of each line, with the placeholders, the alternatives and the orders settled.
    pub fn draw(&self, rng: &mut Rng) -> Vec<Vec<String>> {
        let mut bindings = Vec::new();
        for (name, values) in &self.placeholders {
            let value = substitute(rng.choice(values).unwrap(), &bindings);
            bindings.push((&name[..], value));
        }
        let settle = |line: &String| {
            let choose = |word: &str| {
                substitute(rng.choice(word.split('|').collect::<Vec<_>>()).unwrap(), &bindings)
            };
            let mut words: Vec<String> = line.split(' ').map(choose).collect();
            if let Some(at) = words.iter().position(|word| word == "<>") {
                words.remove(at);
                if rng.bool() {
                    words.swap(at - 1, at);
                }
            }
            words
        };
        self.lines.iter().map(settle).collect()
    }
}

fn substitute(word: &str, bindings: &[(&str, String)]) -> String {
    let is_separator = |c: char| !c.is_ascii_alphanumeric();
    let replace = |piece: &str| {
        let name = piece.trim_end_matches(is_separator);
        let value = bindings.iter().find(|(other, _)| *other == name).map_or(name, |it| &it.1);
        format!("{value}{}", &piece[name.len()..])
    };
    word.split_inclusive(is_separator).map(replace).collect()
}

//! Runs the text files under `tests/passes` and `tests/cases`. `docs/testing.md` has the format.

mod directives;
mod refusals;
pub mod snippet;

use regex_lite::Regex;
use spvopt::testing::{self, Verdict};
use spvopt::{Optimized, Optimizer, TargetEnv};

use crate::sandbox::{has_tools, spirv_val};

type Outcome<T = ()> = Result<T, String>;

#[test]
fn every_file_holds() {
    let only = std::env::var("SPVOPT_FILE").unwrap_or_default();
    let folders =
        ["passes", "cases"].map(|name| format!("{}/tests/{name}", env!("CARGO_MANIFEST_DIR")));
    let files = folders.iter().flat_map(|folder| walkdir::WalkDir::new(folder).sort_by_file_name());
    let paths = files.map(|entry| entry.unwrap().into_path()).filter(|path| path.is_file());
    let (mut count, mut failures) = (0, Vec::new());
    for path in paths.filter(|path| path.to_string_lossy().contains(&only)) {
        let text = std::fs::read_to_string(&path).unwrap().replace("\r\n", "\n");
        for outcome in judge_file(&text) {
            failures.extend(outcome.err().map(|why| format!("{}, {why}", path.display())));
            count += 1;
        }
    }
    assert!(count > 0, "no file matches");
    assert!(
        failures.is_empty(),
        "{}\n\n{} of {count} cases fail",
        failures.join("\n\n"),
        failures.len()
    );
}

/// The outcome of each case, with each of its lists of flags.
fn judge_file(text: &str) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    let mut case = Case { text: "", flags: "", env: "vulkan1.1" };
    for (text, number) in text.split("\n; ---\n").zip(1..) {
        case.text = text;
        case.env = case.values("env").next().unwrap_or(case.env);
        let own: Vec<&str> = case.values("passes").collect();
        for flags in if own.is_empty() { vec![case.flags] } else { own } {
            case.flags = flags;
            outcomes.push(case.judge().map_err(|why| format!("case {number}, {flags}: {why}")));
        }
    }
    outcomes
}

#[derive(Clone, Copy)]
struct Case<'t> {
    text: &'t str,
    flags: &'t str,
    env: &'t str,
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise()) }
}

impl<'t> Case<'t> {
    fn values(self, key: &'t str) -> impl Iterator<Item = &'t str> {
        directives::values(self.text, key)
    }

    fn says(self, word: &str) -> bool {
        directives::says(self.text, word)
    }

    fn judge(self) -> Outcome {
        directives::check(self.text)?;
        let env: TargetEnv = self.env.parse().map_err(|unknown| format!("{unknown}"))?;
        let is_snippet = !self.text.contains("OpMemoryModel");
        let is_recent = !["vulkan1.0", "vulkan1.1", "spv1.0", "spv1.3"].contains(&self.env);
        let source =
            if is_snippet { snippet::complete(self.text, is_recent) } else { self.text.to_owned() };
        let (input, names) = testing::assemble_named(&source, Some(env))
            .map_err(|why| format!("{why}\n{source}"))?;
        let is_legal = !self.says("invalid-input");
        if is_legal {
            self.validate(&input, env).map_err(|why| format!("the input: {why}"))?;
        } else if has_tools() {
            require(spirv_val(&input, self.env).is_err(), || "spirv-val accepts the input".into())?;
        }

        let flags = shlex::split(self.flags).filter(|flags| !flags.is_empty()).ok_or("no flags")?;
        let checks = [format!("--target-env={env}"), "--validate-after-all".to_owned()];
        let optimizer =
            checks.iter().chain(&flags).try_fold(Optimizer::new(), |it, flag| it.flag(flag));
        let outcome = optimizer.clone().and_then(|it| it.run(&input));
        let output = match (outcome, self.values("error").next()) {
            (Ok(output), None) => output,
            (Err(error), Some(text)) if error.to_string().contains(text) => return Ok(()),
            (Err(error), _) => return Err(format!("it fails: {error}")),
            (Ok(_), Some(text)) => return Err(format!("it does not fail with: {text}")),
        };
        let slow = optimizer.and_then(|it| testing::without_fast_paths(&it).run(&input));
        require(slow.is_ok_and(|slow| slow.words == output.words), || {
            "the output differs without the fast paths".to_owned()
        })?;
        let listing = testing::disassemble_named(&output.words, names)?;
        let keeps_meaning = is_legal && flags.iter().all(|flag| testing::keeps_meaning(flag));
        (self.validate(&output.words, env))
            .and_then(|()| self.check_report(&output))
            .and_then(|()| self.check_listing(&listing))
            .and_then(|()| self.check_values(&input, &output.words, keeps_meaning))
            .map_err(|why| format!("{why}\n{listing}"))
    }

    fn validate(self, words: &[u32], env: TargetEnv) -> Outcome {
        testing::validate_for(words, Some(env))?;
        if has_tools() { spirv_val(words, self.env) } else { Ok(()) }
    }

    fn check_report(self, output: &Optimized) -> Outcome {
        let warns = |text| output.warnings.iter().any(|warning| warning.to_string().contains(text));
        self.values("warning")
            .try_for_each(|text| require(warns(text), || format!("no warning: {text}")))?;
        for warning in output.warnings.iter().map(ToString::to_string) {
            let is_asked_for = self.values("warning").any(|text| warning.contains(text));
            require(is_asked_for, || format!("it warns: {warning}"))?;
        }
        // The regression cases say what must hold, and not whether anything must happen.
        let may_go_either_way = self.values("must").next().is_some();
        require(may_go_either_way || output.changed != self.says("unchanged"), || {
            format!("changed is {}", output.changed)
        })
    }

    fn check_listing(self, listing: &str) -> Outcome {
        let fold = |text: &str| text.split_whitespace().collect::<Vec<_>>().join(" ");
        let lines: Vec<String> = listing.lines().map(fold).collect();
        let pattern = |text: &str| {
            let text = regex_lite::escape(&fold(text)).replace("%_ ", r"%\S+ ");
            // `%u1` must not pass for `%u16`.
            let ends_in_id = text.rsplit(' ').next().is_some_and(|word| word.starts_with('%'));
            let text =
                text.strip_suffix("%_").map_or(text.clone(), |start| format!(r"{start}%\S+"));
            Regex::new(&if ends_in_id { format!(r"{text}(\s|$)") } else { text }).unwrap()
        };
        let mut rest = lines.iter();
        for text in self.values("check") {
            let pattern = pattern(text);
            require(rest.any(|line| pattern.is_match(line)), || format!("check: {text}"))?;
        }
        let counts = self.values("count").map(|count| count.split_once(' ').unwrap_or_default());
        for (wanted, text) in counts.chain(self.values("check-not").map(|text| ("0", text))) {
            let pattern = pattern(text);
            let found = lines.iter().filter(|line| pattern.is_match(line)).count();
            require(found.to_string() == wanted, || {
                format!("{found} lines, not {wanted}, have: {text}")
            })?;
        }
        for (key, is_wanted) in [("keeps", true), ("lacks", false)] {
            for regex in self.values(key) {
                let is_found = Regex::new(regex).map_err(|why| why.to_string())?.is_match(listing);
                require(is_found == is_wanted, || format!("{key}: {regex}"))?;
            }
        }
        Ok(())
    }

    fn check_values(self, input: &[u32], output: &[u32], keeps_meaning: bool) -> Outcome {
        let is_exact = self.flags.contains("--strict-float");
        let is_excused = self.values("inconclusive").next().is_some();
        match keeps_meaning.then(|| testing::verify(input, output, is_exact)) {
            Some(Verdict::Different(how)) => return Err(how),
            Some(Verdict::Inconclusive(why)) => require(is_excused, || why)?,
            _ => require(!is_excused, || "the line `; inconclusive:` is needless".into())?,
        }
        for (before, after) in self.values("input").zip(self.values("expect")) {
            let found = testing::dispatch(output, &buffer(before))?;
            let holds = found.iter().copied().eq(buffer(after).into_iter().map(Some));
            require(holds, || format!("expect: {after}, but found {:?}", &found[..8]))?;
        }
        Ok(())
    }
}

/// The listed words, then zeros.
fn buffer(listed: &str) -> Vec<u32> {
    let parse = |word: &str| {
        word.strip_prefix("0x").map_or(word.parse(), |hex| u32::from_str_radix(hex, 16))
    };
    listed
        .split_whitespace()
        .map(|word| parse(word).unwrap())
        .chain(std::iter::repeat(0))
        .take(64)
        .collect()
}

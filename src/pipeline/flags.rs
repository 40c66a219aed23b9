//! The flag table.

/// What `--help` says of a flag.
pub(crate) struct FlagHelp {
    /// With its dashes: `--ccp`, `-O`.
    pub name: &'static str,
    /// What to call its value, if it takes one.
    pub value: Option<&'static str>,
    /// A required value may also be the next argument.
    pub value_is_required: bool,
    pub help: &'static str,
}

pub(crate) fn flag_help() -> impl Iterator<Item = FlagHelp> {
    [
        ("-O", None, "Optimize for speed"),
        ("--target-env", Some("ENV"), "The environment that the module is for"),
        ("--set-spec-const-default-value", Some("\"ID:VALUE ...\""), "Set default values"),
        ("--skip-validation", None, "Do not validate the input"),
    ]
    .into_iter()
    .map(|(name, value, help)| FlagHelp {
        name,
        value,
        value_is_required: value.is_some(),
        help,
    })
}

//! The passes that `-Os` adds to those of `-O`, and those that tidy a module's form.

use super::Action::Module as Whole;
use super::Pass;
use crate::passes::{duplicates, signatures, size};

#[rustfmt::skip]
pub static PASSES: &[Pass] = &[
    Pass::new("inline-for-size", Whole(size::inline_for_size),
        "Inline the functions whose copies are smaller than they and their calls"),
    Pass::new("simplify-signatures", Whole(signatures::simplify_signatures),
        "Pass values instead of pointers, and drop constant and unused arguments and unused results"),
    Pass::new("merge-functions", Whole(|module, _| size::merge_functions(module)),
        "Merge identical functions"),
    Pass::new("wrap-opkill", Whole(|module, _| size::wrap_kills(module)),
        "Move each OpKill that a continue construct can call into a function of its own"),
    Pass::new("eliminate-dead-members", Whole(size::remove_dead_members),
        "Remove unused struct members; the others keep their offsets and names"),
    Pass::new("eliminate-dead-const", Whole(|module, cx| size::remove_dead_constants(module, cx.settings)),
        "Remove unused constants"),
    Pass::new("remove-unused-interface-variables",
        Whole(|module, cx| size::remove_unused_interface_variables(module, cx.settings)),
        "Take unused variables off each entry point's list; other stages may then no longer match")
        .changing_meaning(),
    Pass::new("unify-types", Whole(|module, cx| duplicates::unify_types(module, cx.settings)),
        "Remove repeated declarations of all kinds, but never a struct that reflection shows"),
    Pass::new("remove-duplicates", Whole(|module, cx| duplicates::remove_duplicates(module, cx.settings)),
        "As --unify-types; also unify the structs that reflection shows, if their names are equal"),
    Pass::new("flatten-decorations", Whole(|module, _| size::flatten_decorations(module)),
        "Replace decoration groups with plain decorations"),
    Pass::new("trim-capabilities", Whole(|module, _| size::trim_capabilities(module)),
        "Remove the capabilities, extensions and imports that are provably not needed"),
    Pass::new("compact-ids", Whole(|module, _| module.forget_ids()),
        "Number the ids from 1, without gaps"),
    Pass::new("canonicalize-ids", Whole(|module, _| size::canonicalize_ids(module)),
        "Derive ids from content, so that similar modules compress better together"),
];

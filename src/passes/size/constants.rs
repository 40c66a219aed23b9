//! Removes the constants that nothing names, and nothing else.

use super::reach::Reach;
use super::weight::is_kept_constant;
use crate::ir::{Global, Module, View};
use crate::passes::Settings;

pub fn remove_dead_constants(module: &mut Module, settings: &Settings) {
    let globals = &module.globals;
    let mut reach = Reach::new(globals);
    for function in module.functions.iter() {
        function
            .locals()
            .chain(function.debug_insts())
            .for_each(|inst| reach.add_uses(function, inst));
    }
    for global in globals.all() {
        let op = globals.op(global);
        let is_constant = op.is_constant() || op.is_spec_constant();
        if !is_constant || is_kept_constant(globals, settings, global) {
            reach.add(global);
        }
    }
    let is_reached = reach.finish();
    let dead: Vec<Global> = globals.all().filter(|&global| !is_reached[global]).collect();
    dead.into_iter().for_each(|constant| module.globals.remove(constant));
}

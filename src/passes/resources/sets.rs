//! Moves the resources of one descriptor set to another. Their bindings stay as they are.

use std::str::FromStr;

use super::set_number;
use crate::grammar::spirv::Decoration as Kind;
use crate::ir::{Global, Module, View};
use crate::passes::Refusal;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct SetSwitch {
    from: u32,
    to: u32,
}

impl FromStr for SetSwitch {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let parse = |(from, to): (&str, &str)| {
            Some(Self { from: from.parse().ok()?, to: to.parse().ok()? })
        };
        let switch = text.split_once(':').and_then(parse);
        switch.ok_or_else(|| "it takes two set numbers, such as 0:2".to_owned())
    }
}

impl SetSwitch {
    pub fn apply(&self, module: &mut Module) -> Result<(), Refusal> {
        let globals = &mut module.globals;
        let moves = |&global: &Global| {
            globals.decoration(global, Kind::DescriptorSet) == Some(&[self.from])
        };
        for resource in globals.all().filter(moves).collect::<Vec<_>>() {
            set_number(globals, resource, Kind::DescriptorSet, self.to);
        }
        Ok(())
    }
}

//! The order of sections in a module, and of instructions in a function.

use super::error::Check;
use crate::grammar::Class;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Section {
    Capabilities,
    Extensions,
    Imports,
    MemoryModel,
    EntryPoints,
    ExecutionModes,
    Sources,
    Names,
    Processes,
    Annotations,
    Globals,
    Functions,
    Graphs,
}

impl Section {
    fn name(self) -> &'static str {
        match self {
            Self::Capabilities => "capabilities",
            Self::Extensions => "extensions",
            Self::Imports => "imports",
            Self::MemoryModel => "memory model",
            Self::EntryPoints => "entry points",
            Self::ExecutionModes => "execution modes",
            Self::Sources => "strings and sources",
            Self::Names => "names",
            Self::Processes => "OpModuleProcessed notes",
            Self::Annotations => "decorations",
            Self::Globals => "types, constants and global variables",
            Self::Functions => "functions",
            Self::Graphs => "graphs",
        }
    }
}

/// What may come next in a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Position {
    Outside,
    Parameters,
    BetweenBlocks,
    Variables,
    Phis,
    Code,
    AfterMerge,
    /// In one of ARM's graphs, which is no function.
    Graph,
}

pub struct Layout {
    section: Section,
    position: Position,
    has_definition: bool,
}

impl Layout {
    pub fn new() -> Self {
        Self { section: Section::Capabilities, position: Position::Outside, has_definition: false }
    }

    pub fn in_function(&self) -> bool {
        !matches!(self.position, Position::Outside | Position::Graph)
    }

    pub fn in_block(&self) -> bool {
        self.in_function()
            && !matches!(self.position, Position::Parameters | Position::BetweenBlocks)
    }

    /// Accepts the next instruction, if one of its class may stand here. Callers pass a constant
    /// where they can, which leaves a single comparison.
    #[inline]
    pub fn advance(&mut self, class: Class) -> Check {
        use Position::*;
        self.position = match (class, self.position) {
            (Class::Terminator, Variables | Phis | Code | AfterMerge) => BetweenBlocks,
            (_, AfterMerge) => fail!("a merge instruction must directly precede its branch"),
            (Class::Code | Class::Undef, Variables | Phis | Code) => Code,
            (Class::Merge, Variables | Phis | Code) => AfterMerge,
            (Class::Variable, Variables) | (Class::Phi, Phis) => return Ok(()),
            (Class::Label, BetweenBlocks) => Phis,

            (Class::Type | Class::Constant | Class::SpecConstant, _) => {
                return self.enter(Section::Globals);
            }
            _ => return self.advance_rare(class),
        };
        Ok(())
    }

    fn advance_rare(&mut self, class: Class) -> Check {
        use Position::*;
        self.position = match (class, self.position) {
            (Class::Unplaced, _) | (Class::Code, Graph) => return Ok(()),
            (Class::Line, _) => return self.enter(self.section.max(Section::Globals)),
            (Class::Variable | Class::Undef, Outside) => return self.enter(Section::Globals),
            (Class::Function, Outside) => self.enter(Section::Functions).map(|()| Parameters)?,
            (Class::Parameter, Parameters) => Parameters,
            (Class::Label, Parameters) => {
                self.has_definition = true;
                Variables
            }
            (Class::FunctionEnd, BetweenBlocks) => Outside,
            (Class::FunctionEnd, Parameters) => {
                ensure!(!self.has_definition, "functions without a body must come first");
                Outside
            }
            (_, Graph) => fail!("this instruction cannot be inside a graph"),
            (_, Outside) => fail!("this instruction must be inside a function"),
            (Class::Function, _) => fail!("the function before this one has no OpFunctionEnd"),
            (Class::Parameter, _) => fail!("parameters must directly follow OpFunction"),
            (Class::Label | Class::FunctionEnd, _) => fail!("the last block has no terminator"),
            (Class::Variable, _) => fail!("variables must come first in a function's first block"),
            (Class::Phi, _) => fail!("phis must come first in a block other than the entry block"),
            _ => fail!("this instruction must be inside a block"),
        };
        Ok(())
    }

    /// Accepts the start or the end of a graph, or an entry point between graphs.
    pub fn advance_graph(&mut self, from_inside: bool, to_inside: bool) -> Check {
        let position = |inside| if inside { Position::Graph } else { Position::Outside };
        let place = if from_inside { "inside a graph" } else { "outside functions and graphs" };
        ensure!(self.position == position(from_inside), "this instruction must be {place}");
        self.position = position(to_inside);
        self.enter(Section::Graphs)
    }

    /// Accepts a non-semantic instruction, which may also stand among globals and between functions.
    pub fn advance_non_semantic(&mut self) -> Check {
        if self.in_function() {
            return self.advance(Class::Code);
        }
        self.enter(self.section.max(Section::Globals))
    }

    /// Accepts a debug instruction that describes the code around it.
    pub fn advance_debug_code(&mut self, is_non_semantic: bool) -> Check {
        ensure!(self.in_function(), "this debug instruction must be inside a function");
        match self.position {
            Position::Variables | Position::Phis if !is_non_semantic => Ok(()),
            // spirv-opt writes DebugNoScope after a terminator.
            Position::Parameters | Position::BetweenBlocks => Ok(()),
            _ => self.advance(Class::Code),
        }
    }

    #[inline]
    pub fn enter(&mut self, section: Section) -> Check {
        let stays = section == self.section && section != Section::MemoryModel;
        if stays { Ok(()) } else { self.leave_for(section) }
    }

    fn leave_for(&mut self, section: Section) -> Check {
        let current = self.section;
        ensure!(section != current, "a module has only one OpMemoryModel");
        ensure!(
            section > current,
            "the {} must come before the {}",
            section.name(),
            current.name()
        );
        let skips_model = current < Section::MemoryModel && section > Section::MemoryModel;
        ensure!(!skips_model, "OpMemoryModel must come before the {}", section.name());
        self.section = section;
        Ok(())
    }

    pub fn finish(&self) -> Check {
        ensure!(self.section >= Section::MemoryModel, "the module has no OpMemoryModel");
        ensure!(!self.in_function(), "the module ends inside a function");
        ensure!(self.position != Position::Graph, "the module ends inside a graph");
        Ok(())
    }
}

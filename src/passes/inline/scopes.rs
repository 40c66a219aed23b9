//! Extends the `DebugInlinedAt` chains of a callee's scopes by the call that it is inlined at.

use smallvec::SmallVec;

use crate::grammar::{ExtSet, debug};
use crate::hash::HashMap;
use crate::ir::{Draft, Editor, Intern, Location, Ref, View};

pub struct CallSite {
    location: Location,
    /// The new scope for each of the callee's, and the new chain for each of its chains.
    extended: HashMap<Ref, Ref>,
}

impl CallSite {
    /// `location` is that of the call, already in terms of the function being built.
    pub fn at(location: Location) -> Self {
        Self { location, extended: HashMap::default() }
    }

    pub fn is_located(&self) -> bool {
        self.location != Location::NONE
    }

    /// Code that says nothing of where it is from belongs to the call.
    #[inline]
    pub fn relocate(&mut self, ed: &mut Editor, location: Location) -> Location {
        if location == Location::default() {
            self.location
        } else if location.scope.is_none() || ed.inst(self.location.scope).debug_kind().is_none() {
            Location { scope: self.location.scope, ..location }
        } else {
            Location { scope: self.scope(ed, location.scope), ..location }
        }
    }

    #[inline(never)]
    fn scope(&mut self, ed: &mut Editor, scope: Ref) -> Ref {
        if let Some(&known) = self.extended.get(&scope) {
            return known;
        }
        let (set, ty, [import, lexical, chain]) =
            (ed.inst(scope).set, ed.type_of(scope), [0, 1, 2].map(|i| ed.arg(scope, i)));
        let args = [import, lexical, self.chain(ed, chain)];
        let extended = ed.intern(Draft::extended(set, ty, &args, &[debug::SCOPE]));
        self.extended.insert(scope, extended);
        extended
    }

    /// A copy of a chain, which may be empty, with this call at its outer end.
    fn chain(&mut self, ed: &mut Editor, chain: Ref) -> Ref {
        const MOST_LINKS: usize = 1024;
        let outer_index =
            |ed: &Editor, link| if ed.inst(link).set == ExtSet::ShaderDebugInfo { 3 } else { 2 };
        let mut links = SmallVec::<[Ref; 4]>::new();
        let mut link = chain;
        while !link.is_none() && !self.extended.contains_key(&link) && links.len() < MOST_LINKS {
            links.push(link);
            link = ed.arg(link, outer_index(ed, link));
        }
        let mut outer = self.extended.get(&link).copied().unwrap_or_else(|| self.own_link(ed));
        for link in links.into_iter().rev() {
            let (set, ty, literals) =
                (ed.inst(link).set, ed.type_of(link), ed.literals(link).to_vec());
            let inner = ed.args(link).iter().copied().take(outer_index(ed, link));
            let args: SmallVec<[Ref; 4]> = inner.chain([outer]).collect();
            outer = ed.intern(Draft::extended(set, ty, &args, &literals));
            self.extended.insert(link, outer);
        }
        outer
    }

    fn own_link(&mut self, ed: &mut Editor) -> Ref {
        let Location { line, debug_line, scope } = self.location;
        let line = ed.index_value(ed.arg(debug_line, 2)).or(ed.inst(line).literal(0)).unwrap_or(0);
        let (set, ty) = (ed.inst(scope).set, ed.type_of(scope));
        let mut args = SmallVec::<[Ref; 4]>::from_slice(ed.args(scope));
        let mut literals = SmallVec::<[u32; 2]>::from_elem(debug::INLINED_AT, 1);
        if set == ExtSet::ShaderDebugInfo {
            args.insert(1, ed.uint(line));
        } else {
            literals.push(line);
        }
        let link = ed.intern(Draft::extended(set, ty, &args, &literals));
        self.extended.insert(Ref::NONE, link);
        link
    }
}

//! A directed graph over a function's blocks, with a depth-first search and dominators.
//!
//! Dominators come from Lengauer and Tarjan's algorithm with path compression, which stays near
//! linear on any graph. Nothing recurses, and the vectors are reused from function to function.

pub type Node = usize;

const NONE: u32 = u32::MAX;
pub const ENTRY: Node = 0;

#[derive(Default)]
pub struct Graph {
    /// The edges of node `n` are `targets[starts[n]..starts[n + 1]]`.
    starts: Vec<usize>,
    targets: Vec<Node>,
}

impl Graph {
    pub fn clear(&mut self) {
        self.starts.clear();
        self.starts.push(0);
        self.targets.clear();
    }

    /// Adds an edge from the node that the next [`Self::finish_node`] completes.
    pub fn add_edge(&mut self, target: Node) {
        self.targets.push(target);
    }

    pub fn finish_node(&mut self) {
        self.starts.push(self.targets.len());
    }

    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn edges(&self, node: Node) -> &[Node] {
        &self.targets[self.starts[node]..self.starts[node + 1]]
    }

    /// Becomes `graph` with every edge turned round.
    pub fn reverse(&mut self, graph: &Graph) {
        self.starts.clear();
        self.starts.resize(graph.len() + 1, 0);
        graph.targets.iter().for_each(|&target| self.starts[target] += 1);
        for node in 0..graph.len() {
            self.starts[node + 1] += self.starts[node];
        }
        // Each entry is now the end of its list, and filling backwards moves it to the start.
        self.targets.resize(graph.targets.len(), 0);
        for source in (0..graph.len()).rev() {
            for &target in graph.edges(source) {
                self.starts[target] -= 1;
                self.targets[self.starts[target]] = source;
            }
        }
    }
}

/// A reachable node. Vertices are indexed by, and refer to each other by, their preorder number.
#[derive(Clone, Copy)]
struct Vertex {
    node: u32,
    parent: u32,
    semidominator: u32,
    idom: u32,
    /// The link in the compressed forest, and the vertex of least semidominator along it.
    ancestor: u32,
    least: u32,
    /// The vertices that this one semidominates, as a linked list.
    bucket: u32,
    next_in_bucket: u32,
    /// Its subtree of the dominator tree is numbered `first..first + size`.
    first: u32,
    size: u32,
    next_free: u32,
}

#[derive(Default)]
pub struct Dominators {
    preorder_number: Vec<u32>,
    vertices: Vec<Vertex>,
    postorder: Vec<Node>,
    stack: Vec<(Node, usize)>,
    path: Vec<usize>,
}

impl Dominators {
    pub fn compute(&mut self, successors: &Graph, predecessors: &Graph) {
        self.search(successors);
        self.find_immediate_dominators(predecessors);
        self.number_tree();
    }

    pub fn is_reachable(&self, node: Node) -> bool {
        self.preorder_number[node] != NONE
    }

    /// False unless both are reachable.
    pub fn dominates(&self, above: Node, below: Node) -> bool {
        let (Some(above), Some(below)) = (self.vertex(above), self.vertex(below)) else {
            return false;
        };
        (above.first..above.first + above.size).contains(&below.first)
    }

    /// None for the entry and for unreachable nodes.
    pub fn immediate(&self, node: Node) -> Option<Node> {
        let idom = self.vertex(node).filter(|_| node != ENTRY)?.idom;
        Some(self.vertices[idom as usize].node as Node)
    }

    /// The reachable nodes, each before its successors except along back edges.
    pub fn reverse_postorder(&self) -> impl Iterator<Item = Node> {
        self.postorder.iter().rev().copied()
    }

    fn vertex(&self, node: Node) -> Option<&Vertex> {
        self.vertices.get(self.preorder_number[node] as usize)
    }

    fn search(&mut self, successors: &Graph) {
        self.preorder_number.clear();
        self.preorder_number.resize(successors.len(), NONE);
        self.vertices.clear();
        self.postorder.clear();
        self.discover(ENTRY, 0);
        while let Some((node, next_edge)) = self.stack.last_mut() {
            let node = *node;
            let Some(&target) = successors.edges(node).get(*next_edge) else {
                self.postorder.push(node);
                self.stack.pop();
                continue;
            };
            *next_edge += 1;
            if !self.is_reachable(target) {
                self.discover(target, self.preorder_number[node]);
            }
        }
    }

    fn discover(&mut self, node: Node, parent: u32) {
        let number = self.vertices.len() as u32;
        self.preorder_number[node] = number;
        self.stack.push((node, 0));
        self.vertices.push(Vertex {
            node: node as u32,
            parent,
            semidominator: number,
            idom: 0,
            ancestor: NONE,
            least: number,
            bucket: NONE,
            next_in_bucket: NONE,
            first: 0,
            size: 1,
            next_free: 1,
        });
    }

    fn find_immediate_dominators(&mut self, predecessors: &Graph) {
        for current in (1..self.vertices.len()).rev() {
            let Vertex { node, parent, .. } = self.vertices[current];
            let mut semidominator = parent;
            for &source in predecessors.edges(node as Node) {
                if self.is_reachable(source) {
                    let least = self.least_on_path(self.preorder_number[source] as usize);
                    semidominator = semidominator.min(self.vertices[least].semidominator);
                }
            }
            let bucket = &mut self.vertices[semidominator as usize].bucket;
            self.vertices[current].next_in_bucket = std::mem::replace(bucket, current as u32);
            self.vertices[current].semidominator = semidominator;
            self.vertices[current].ancestor = parent;

            let mut waiting = std::mem::replace(&mut self.vertices[parent as usize].bucket, NONE);
            while waiting != NONE {
                let least = self.least_on_path(waiting as usize);
                let is_bypassed = self.vertices[least].semidominator < parent;
                let vertex = &mut self.vertices[waiting as usize];
                vertex.idom = if is_bypassed { least as u32 } else { parent };
                waiting = vertex.next_in_bucket;
            }
        }
        for current in 1..self.vertices.len() {
            let Vertex { idom, semidominator, .. } = self.vertices[current];
            if idom != semidominator {
                self.vertices[current].idom = self.vertices[idom as usize].idom;
            }
        }
    }

    /// The vertex of least semidominator on the forest path above `start`, which it compresses.
    fn least_on_path(&mut self, start: usize) -> usize {
        let mut current = start;
        while let Some(above) = self.vertices.get(self.vertices[current].ancestor as usize)
            && above.ancestor != NONE
        {
            self.path.push(current);
            current = self.vertices[current].ancestor as usize;
        }
        while let Some(below) = self.path.pop() {
            let Vertex { ancestor, least, .. } = self.vertices[current];
            let semidominator = |vertex: u32| self.vertices[vertex as usize].semidominator;
            if semidominator(least) < semidominator(self.vertices[below].least) {
                self.vertices[below].least = least;
            }
            self.vertices[below].ancestor = ancestor;
            current = below;
        }
        self.vertices[start].least as usize
    }

    fn number_tree(&mut self) {
        for current in (1..self.vertices.len()).rev() {
            let Vertex { idom, size, .. } = self.vertices[current];
            self.vertices[idom as usize].size += size;
        }
        for current in 1..self.vertices.len() {
            let Vertex { idom, size, .. } = self.vertices[current];
            let first = self.vertices[idom as usize].next_free;
            self.vertices[idom as usize].next_free += size;
            self.vertices[current].first = first;
            self.vertices[current].next_free = first + 1;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches_without(graph: &Graph, goal: Node, removed: Option<Node>) -> bool {
        let (mut seen, mut work) = (vec![false; graph.len()], vec![ENTRY]);
        while let Some(node) = work.pop() {
            if Some(node) != removed && !std::mem::replace(&mut seen[node], true) {
                work.extend(graph.edges(node));
            }
        }
        seen[goal]
    }

    #[test]
    fn dominance_agrees_with_its_definition_on_random_graphs() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut graph, mut reversed, mut dominators): (Graph, Graph, Dominators) =
            Default::default();
        for _ in 0..300 {
            let len = random.usize(1..14);
            graph.clear();
            for _ in 0..len {
                (0..random.usize(1..3)).for_each(|_| graph.add_edge(random.usize(..len)));
                graph.finish_node();
            }
            reversed.reverse(&graph);
            dominators.compute(&graph, &reversed);
            for (above, below) in (0..len).flat_map(|a| (0..len).map(move |b| (a, b))) {
                let expected = reaches_without(&graph, below, None)
                    && !reaches_without(&graph, below, Some(above));
                assert_eq!(dominators.dominates(above, below), expected);
            }
        }
    }
}

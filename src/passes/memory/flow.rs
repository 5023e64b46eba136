//! How each variable's content flows from access to access, worked out without touching the module.

use std::ops::Range;

use super::parts::written_in_part;
use super::phis::place_phis;
use super::survey::{Access, Kind, Survey};
use crate::analyses::{Block, Blocks, RELAXED_WORDS};
use crate::editor::Editor;
use crate::spirv::Id;

pub type NodeId = usize;

/// How many stores to other members a load looks past.
const MAX_LOOK_BACK: usize = 64;
/// A phi's operands have to fit in one instruction.
const MAX_PHI_INPUTS: usize = 32_000;
/// More words than any module has.
const PROHIBITIVE: usize = 1 << 28;

/// A content of a variable.
pub enum Node {
    Undefined,
    Value(Id),
    /// `base`, with the part that an access stores.
    Insert {
        base: NodeId,
        access: usize,
    },
    Phi {
        block: Block,
        inputs: Range<usize>,
    },
    /// Whatever an escape left in memory.
    Reloaded,
    /// Another node's content, which an escape has made memory hold too.
    Same(NodeId),
}

pub struct NodeFacts {
    pub kind: Node,
    pub variable: usize,
    /// A phi of one value gives way to it.
    stand_in: NodeId,
    is_live: bool,
    /// The variable's memory may hold something other than this content.
    is_dirty: bool,
}

/// An access, and the content around it.
pub struct Step {
    pub access: usize,
    /// For a load, perhaps only the part that lies `depth` indices into the variable.
    pub before: NodeId,
    pub depth: usize,
    pub after: NodeId,
}

#[derive(Default)]
pub struct Flow {
    pub nodes: Vec<NodeFacts>,
    /// Dominators first.
    pub steps: Vec<Step>,
    inputs: Vec<NodeId>,
    /// The variables whose flow was not worked out.
    abandoned: Vec<usize>,
}

impl Flow {
    pub fn new(editor: &Editor<'_>, blocks: &Blocks, survey: &Survey) -> Self {
        let mut flow = Self::default();
        // Node n is variable n's undefined content.
        (0..survey.variables.len()).for_each(|variable| _ = flow.add(variable, Node::Undefined));
        let accesses = |block| {
            let Range { start, end } = blocks.span(block);
            let first_at = |position| {
                survey
                    .accesses
                    .partition_point(|access| access.position < position)
            };
            first_at(start)..first_at(end)
        };
        let accesses: Vec<Range<usize>> = blocks.all().map(accesses).collect();
        let placement = place_phis(blocks, survey, &accesses);
        let phis = flow.add_phis(blocks, &placement.phis);
        flow.abandoned = placement.abandoned;
        flow.connect(editor, blocks, survey, &accesses, &phis);
        flow.propagate_dirty();
        flow.skip_trivial_phis();
        flow.mark_live(survey);
        flow
    }

    fn add(&mut self, variable: usize, kind: Node) -> NodeId {
        self.nodes.push(NodeFacts {
            kind,
            variable,
            stand_in: self.nodes.len(),
            is_live: false,
            is_dirty: false,
        });
        self.nodes.len() - 1
    }

    fn add_dirty(&mut self, variable: usize, kind: Node) -> NodeId {
        let node = self.add(variable, kind);
        self.nodes[node].is_dirty = true;
        node
    }

    /// Returns each block's phis.
    fn add_phis(&mut self, blocks: &Blocks, placed: &[(usize, Block)]) -> Vec<Vec<NodeId>> {
        let mut phis = vec![Vec::new(); blocks.len()];
        for &(variable, block) in placed {
            let inputs = self.inputs.len()..self.inputs.len() + blocks.predecessors(block).len();
            self.inputs.resize(inputs.end, variable);
            phis[block.index()].push(self.add(variable, Node::Phi { block, inputs }));
        }
        phis
    }

    /// Walks the dominator tree, with each variable's present content.
    fn connect(
        &mut self,
        editor: &Editor<'_>,
        blocks: &Blocks,
        survey: &Survey,
        accesses: &[Range<usize>],
        phis: &[Vec<NodeId>],
    ) {
        let mut present: Vec<NodeId> = (0..survey.variables.len()).collect();
        let mut undo: Vec<(Block, usize, NodeId)> = Vec::new();
        for (index, variable) in survey.variables.iter().enumerate() {
            if let Some(initializer) = variable.initializer.some() {
                present[index] = self.add(index, Node::Value(initializer));
            }
        }
        for block in blocks.dominators_first() {
            while let Some((_, variable, old)) =
                undo.pop_if(|(owner, ..)| !blocks.dominates(*owner, block))
            {
                present[variable] = old;
            }
            for &phi in &phis[block.index()] {
                let variable = self.nodes[phi].variable;
                undo.push((
                    block,
                    variable,
                    std::mem::replace(&mut present[variable], phi),
                ));
            }
            for index in accesses[block.index()].clone() {
                let variable = survey.accesses[index].variable;
                let step = self.step(editor, survey, index, present[variable]);
                undo.push((
                    block,
                    variable,
                    std::mem::replace(&mut present[variable], step.after),
                ));
                self.steps.push(step);
            }
            for &next in blocks.successors(block) {
                let edge = blocks
                    .predecessors(next)
                    .partition_point(|&source| source < block);
                for &phi in &phis[next.index()] {
                    if let Node::Phi { inputs, .. } = &self.nodes[phi].kind {
                        self.inputs[inputs.start + edge] = present[self.nodes[phi].variable];
                    }
                }
            }
        }
    }

    fn step(&mut self, editor: &Editor<'_>, survey: &Survey, index: usize, before: NodeId) -> Step {
        let access = &survey.accesses[index];
        let stored = |access: &Access| Node::Value(editor.get(access.id).stored_value());
        let after = match access.kind {
            Kind::Store if survey.is_whole_store(access) => {
                self.add_dirty(access.variable, stored(access))
            }
            Kind::Store => self.add_dirty(
                access.variable,
                Node::Insert {
                    base: before,
                    access: index,
                },
            ),
            Kind::Read => self.add(access.variable, Node::Same(self.content(before))),
            Kind::Write => self.add(access.variable, Node::Reloaded),
            Kind::Load => {
                let (mut source, path) = (self.content(before), survey.path(access));
                for _ in 0..MAX_LOOK_BACK {
                    let Node::Insert {
                        base,
                        access: store,
                    } = self.nodes[source].kind
                    else {
                        break;
                    };
                    let (store, written) = (
                        &survey.accesses[store],
                        survey.path(&survey.accesses[store]),
                    );
                    if path
                        .iter()
                        .zip(written)
                        .any(|(read, written)| read != written)
                    {
                        source = self.content(base);
                    } else if written.len() <= path.len() && !store.place.lane.is_some() {
                        let part = self.add(access.variable, stored(store));
                        return Step {
                            access: index,
                            before: part,
                            depth: written.len(),
                            after: before,
                        };
                    } else {
                        break;
                    }
                }
                return Step {
                    access: index,
                    before: source,
                    depth: 0,
                    after: before,
                };
            }
        };
        Step {
            access: index,
            before,
            depth: 0,
            after,
        }
    }

    fn content(&self, node: NodeId) -> NodeId {
        if let Node::Same(inner) = self.nodes[node].kind {
            inner
        } else {
            node
        }
    }

    /// The node that will give this one's value.
    pub fn resolve(&self, node: NodeId) -> NodeId {
        let mut node = self.content(node);
        while self.nodes[node].stand_in != node {
            node = self.nodes[node].stand_in;
        }
        node
    }

    pub fn inputs_of(&self, node: NodeId) -> &[NodeId] {
        if let Node::Phi { inputs, .. } = &self.nodes[node].kind {
            &self.inputs[inputs.clone()]
        } else {
            &[]
        }
    }

    fn propagate_dirty(&mut self) {
        let edges = (0..self.nodes.len())
            .flat_map(|phi| self.inputs_of(phi).iter().map(move |&input| (input, phi)));
        let mut edges: Vec<(NodeId, NodeId)> = edges.collect();
        edges.sort_unstable();
        let mut pending: Vec<NodeId> = (0..self.nodes.len())
            .filter(|&node| self.nodes[node].is_dirty)
            .collect();
        while let Some(node) = pending.pop() {
            for &(_, phi) in edges[edges.partition_point(|edge| edge.0 < node)..]
                .iter()
                .take_while(|edge| edge.0 == node)
            {
                pending.extend(
                    (!std::mem::replace(&mut self.nodes[phi].is_dirty, true)).then_some(phi),
                );
            }
        }
    }

    /// Two sweeps find nearly all the phis of one value. Those that they miss only make the cost estimate cautious.
    fn skip_trivial_phis(&mut self) {
        for phi in (0..self.nodes.len()).chain(0..self.nodes.len()) {
            let mut others = self
                .inputs_of(phi)
                .iter()
                .map(|&input| self.resolve(input))
                .filter(|&input| input != phi);
            if let Some(first) = others.next().filter(|_| self.nodes[phi].stand_in == phi)
                && others.all(|input| input == first)
            {
                self.nodes[phi].stand_in = first;
            }
        }
    }

    /// The contents that are loaded, or stored for an escape.
    pub fn read_nodes(&self, survey: &Survey) -> impl Iterator<Item = NodeId> {
        let is_read = |step: &&Step| match survey.accesses[step.access].kind {
            Kind::Load => true,
            Kind::Store => false,
            Kind::Read | Kind::Write => self.is_dirty(step.before),
        };
        self.steps.iter().filter(is_read).map(|step| step.before)
    }

    fn mark_live(&mut self, survey: &Survey) {
        let mut pending: Vec<NodeId> = self.read_nodes(survey).collect();
        while let Some(node) = pending.pop().map(|node| self.resolve(node)) {
            if !std::mem::replace(&mut self.nodes[node].is_live, true) {
                pending.extend(self.inputs_of(node));
                if let Node::Insert { base, .. } = self.nodes[node].kind {
                    pending.push(base);
                }
            }
        }
    }

    pub fn is_live(&self, node: NodeId) -> bool {
        self.nodes[node].is_live
    }

    pub fn is_dirty(&self, node: NodeId) -> bool {
        self.nodes[node].is_dirty
    }

    /// Lists the live nodes, each with its variable.
    pub fn live_nodes(&self) -> impl Iterator<Item = (NodeId, usize, &Node)> {
        self.nodes
            .iter()
            .enumerate()
            .filter(|(_, node)| node.is_live)
            .map(|(id, node)| (id, node.variable, &node.kind))
    }

    /// Gives a variable and a number of words, for all that would take the place of its accesses.
    pub fn for_each_cost(
        &self,
        editor: &Editor<'_>,
        survey: &Survey,
        mut charge: impl FnMut(usize, usize),
    ) {
        let extract = |indices: usize| if indices == 0 { 0 } else { 4 + indices };
        self.abandoned
            .iter()
            .for_each(|&variable| charge(variable, PROHIBITIVE));
        written_in_part(editor, survey, self)
            .into_iter()
            .for_each(|variable| charge(variable, PROHIBITIVE));
        // Nothing here knows where all invocations are active, so a cooperative matrix gets no new instruction.
        let mut charge = |variable: usize, words: usize| {
            let is_cooperative = editor
                .types()
                .holds_cooperative_matrix(survey.variables[variable].ty);
            charge(
                variable,
                if is_cooperative && words > 0 {
                    PROHIBITIVE
                } else {
                    words
                },
            )
        };
        for (_, variable, node) in self.live_nodes() {
            let words = match node {
                Node::Undefined if editor.types().is_nullable(survey.variables[variable].ty) => 3,
                Node::Undefined => PROHIBITIVE,
                Node::Reloaded => 4,
                Node::Phi { inputs, .. } if inputs.len() > MAX_PHI_INPUTS => PROHIBITIVE,
                Node::Phi { inputs, .. } => 3 + 2 * inputs.len(),
                Node::Insert { access, .. } => {
                    let (access, indices) = (
                        &survey.accesses[*access],
                        survey.path(&survey.accesses[*access]).len(),
                    );
                    extract(indices)
                        + indices.min(1)
                        + if access.place.lane.is_some() {
                            extract(indices) + 6
                        } else {
                            0
                        }
                }
                Node::Value(_) | Node::Same(_) => 0,
            };
            charge(variable, words);
            if survey.variables[variable].is_relaxed
                && matches!(node, Node::Phi { .. } | Node::Insert { .. })
            {
                charge(variable, RELAXED_WORDS);
            }
        }
        for step in &self.steps {
            let access = &survey.accesses[step.access];
            let words = match (access.kind, extract(survey.path(access).len() - step.depth)) {
                (Kind::Load, words) if access.place.lane.is_some() => words + 5,
                (Kind::Load, 0) if !editor.decorations().allow_replacing(access.id) => 4,
                (Kind::Load, words) => words,
                (Kind::Read | Kind::Write, _) if self.is_dirty(step.before) => 3,
                _ => 0,
            };
            charge(access.variable, words);
            let load_stays = access.kind == Kind::Load && words > 0;
            if load_stays && editor.decorations().is_relaxed(access.id) {
                charge(access.variable, RELAXED_WORDS);
            }
        }
    }
}

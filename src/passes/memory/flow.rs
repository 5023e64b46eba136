//! How each variable's content flows from access to access, worked out without touching the module.

use std::ops::Range;

use super::phis::{PlacedPhi, place_phis};
use super::variables::{AccessId, AccessKind, Survey, VariableId};
use crate::analyses::{Block, Blocks};
use crate::editor::Editor;
use crate::spirv::Id;

/// An index into `Flow::nodes`. The first nodes are the undefined contents of the variables, so a
/// `VariableId` also names its variable's.
pub type NodeId = usize;

/// How many stores to other members a load looks past.
const MAX_LOOK_BACK: usize = 64;
/// So many sweeps find nearly all the phis of one value. Those that they miss only make the cost
/// estimate cautious.
const TRIVIAL_PHI_SWEEPS: usize = 2;

/// What a variable holds.
pub enum Content {
    Undefined,
    Value(Id),
    /// `base`, with the part that an access stores.
    Insert {
        base: NodeId,
        access: AccessId,
    },
    Phi {
        block: Block,
        /// A range of `Flow::inputs`, in the order of the block's predecessors.
        inputs: Range<usize>,
    },
    /// Whatever an escape left in memory.
    Reloaded,
    /// Another node's content, which an escape has made memory hold too.
    Same(NodeId),
}

pub struct Node {
    pub content: Content,
    pub variable: VariableId,
    /// For a phi of one value, that value. For any other node, itself.
    stand_in: NodeId,
    pub is_live: bool,
    /// The variable's memory may hold something other than this content.
    is_dirty: bool,
}

/// An access, and its variable's content around it.
pub struct Step {
    pub access: AccessId,
    /// For a load, perhaps only the part that lies `depth` indices into the variable.
    pub before: NodeId,
    pub depth: usize,
    pub after: NodeId,
}

#[derive(Default)]
pub struct Flow {
    pub nodes: Vec<Node>,
    /// Dominators first.
    pub steps: Vec<Step>,
    /// The inputs of every phi.
    inputs: Vec<NodeId>,
    /// The variables whose flow was not worked out.
    pub abandoned: Vec<VariableId>,
}

impl Flow {
    pub fn new(editor: &Editor<'_>, blocks: &Blocks, survey: &Survey) -> Self {
        let access_count = survey.accesses.len();
        let mut flow = Self {
            nodes: Vec::with_capacity(survey.variables.len() + access_count),
            steps: Vec::with_capacity(access_count),
            ..Self::default()
        };
        for variable in 0..survey.variables.len() {
            flow.add(variable, Content::Undefined);
        }

        let accesses: Vec<Range<AccessId>> = blocks
            .all()
            .map(|block| survey.accesses_in(blocks.span(block)))
            .collect();
        let placement = place_phis(blocks, survey, &accesses);
        let phis = flow.add_phis(blocks, &placement.phis);
        flow.abandoned = placement.abandoned;

        flow.connect(editor, blocks, survey, &accesses, &phis);
        // Only an escape asks whether memory is up to date.
        if survey.variables.iter().any(|variable| variable.escapes) {
            flow.propagate_dirty();
        }
        for _ in 0..TRIVIAL_PHI_SWEEPS {
            flow.skip_trivial_phis();
        }
        flow.mark_live(survey);
        flow
    }

    /// The node that will give this one's value.
    pub fn resolve(&self, node: NodeId) -> NodeId {
        let mut node = self.original(node);
        while self.nodes[node].stand_in != node {
            node = self.nodes[node].stand_in;
        }
        node
    }

    /// The node itself, or the one that it is the `Same` as.
    fn original(&self, node: NodeId) -> NodeId {
        match self.nodes[node].content {
            Content::Same(original) => original,
            _ => node,
        }
    }

    /// A node that is no phi has no inputs.
    pub fn inputs_of(&self, node: NodeId) -> &[NodeId] {
        match &self.nodes[node].content {
            Content::Phi { inputs, .. } => &self.inputs[inputs.clone()],
            _ => &[],
        }
    }

    pub fn is_dirty(&self, node: NodeId) -> bool {
        self.nodes[node].is_dirty
    }

    pub fn live_nodes(&self) -> impl Iterator<Item = (NodeId, &Node)> {
        let nodes = self.nodes.iter().enumerate();
        nodes.filter(|(_, node)| node.is_live)
    }

    /// The contents that are loaded, or stored for an escape.
    pub fn read_nodes(&self, survey: &Survey) -> impl Iterator<Item = NodeId> {
        let is_read = |step: &&Step| match survey.accesses[step.access].kind {
            AccessKind::Load => true,
            AccessKind::Store => false,
            AccessKind::ReadingEscape | AccessKind::WritingEscape => self.is_dirty(step.before),
        };
        self.steps.iter().filter(is_read).map(|step| step.before)
    }
}

/// Building the graph.
impl Flow {
    fn add(&mut self, variable: VariableId, content: Content) -> NodeId {
        let node = self.nodes.len();
        self.nodes.push(Node {
            content,
            variable,
            stand_in: node,
            is_live: false,
            is_dirty: false,
        });
        node
    }

    /// Returns each block's phis.
    fn add_phis(&mut self, blocks: &Blocks, placed: &[PlacedPhi]) -> Vec<Vec<NodeId>> {
        let mut phis = vec![Vec::new(); blocks.len()];
        for &PlacedPhi { variable, block } in placed {
            let start = self.inputs.len();
            let inputs = start..start + blocks.predecessors(block).len();
            let undefined: NodeId = variable;
            self.inputs.resize(inputs.end, undefined);
            let phi = self.add(variable, Content::Phi { block, inputs });
            phis[block.index()].push(phi);
        }
        phis
    }

    /// Walks the dominator tree, and links each access and phi to the contents that reach it.
    fn connect(
        &mut self,
        editor: &Editor<'_>,
        blocks: &Blocks,
        survey: &Survey,
        accesses: &[Range<AccessId>],
        phis: &[Vec<NodeId>],
    ) {
        let mut reaching = Reaching {
            contents: self.initial_contents(survey),
            changes: Vec::with_capacity(survey.accesses.len()),
        };
        for block in blocks.dominators_first() {
            reaching.enter(blocks, block);
            for &phi in &phis[block.index()] {
                reaching.set(block, self.nodes[phi].variable, phi);
            }
            for access in accesses[block.index()].clone() {
                let variable = survey.accesses[access].variable;
                let step = self.step(editor, survey, access, reaching.contents[variable]);
                reaching.set(block, variable, step.after);
                self.steps.push(step);
            }
            for &next in blocks.successors(block) {
                let sources = blocks.predecessors(next);
                let edge = sources.partition_point(|&source| source < block);
                self.set_inputs(&phis[next.index()], edge, &reaching.contents);
            }
        }
    }

    fn initial_contents(&mut self, survey: &Survey) -> Vec<NodeId> {
        let mut contents: Vec<NodeId> = (0..survey.variables.len()).collect();
        for (index, variable) in survey.variables.iter().enumerate() {
            if variable.initializer.is_some() {
                contents[index] = self.add(index, Content::Value(variable.initializer));
            }
        }
        contents
    }

    /// Gives a block's phis their inputs from one of its predecessors.
    fn set_inputs(&mut self, phis: &[NodeId], edge: usize, contents: &[NodeId]) {
        for &phi in phis {
            let node = &self.nodes[phi];
            if let Content::Phi { inputs, .. } = &node.content {
                self.inputs[inputs.start + edge] = contents[node.variable];
            }
        }
    }

    fn step(
        &mut self,
        editor: &Editor<'_>,
        survey: &Survey,
        index: AccessId,
        before: NodeId,
    ) -> Step {
        let access = &survey.accesses[index];
        let content = match access.kind {
            AccessKind::Load => return self.load_step(editor, survey, index, before),
            AccessKind::Store if survey.is_whole_store(access) => {
                Content::Value(editor.get(access.id).stored_value())
            }
            AccessKind::Store => Content::Insert {
                base: before,
                access: index,
            },
            AccessKind::ReadingEscape => Content::Same(self.original(before)),
            AccessKind::WritingEscape => Content::Reloaded,
        };
        let after = self.add(access.variable, content);
        self.nodes[after].is_dirty = access.kind == AccessKind::Store;
        Step {
            access: index,
            before,
            depth: 0,
            after,
        }
    }

    /// A load looks past the stores to other members, for a store of all that it reads.
    fn load_step(
        &mut self,
        editor: &Editor<'_>,
        survey: &Survey,
        index: AccessId,
        content: NodeId,
    ) -> Step {
        let load = &survey.accesses[index];
        let read = survey.path(load);
        let mut source = self.original(content);
        let mut depth = 0;
        for _ in 0..MAX_LOOK_BACK {
            let Content::Insert { base, access } = self.nodes[source].content else {
                break;
            };
            let store = &survey.accesses[access];
            let written = survey.path(store);
            let is_elsewhere = read.iter().zip(written).any(|(one, other)| one != other);
            if is_elsewhere {
                source = self.original(base);
                continue;
            }

            let covers_load = written.len() <= read.len() && !store.picks_lane();
            if covers_load {
                let stored = editor.get(store.id).stored_value();
                source = self.add(load.variable, Content::Value(stored));
                depth = written.len();
            }
            break;
        }
        Step {
            access: index,
            before: source,
            depth,
            after: content,
        }
    }
}

/// Facts that follow from the finished graph.
impl Flow {
    /// A phi is dirty if one of its inputs is.
    fn propagate_dirty(&mut self) {
        let mut edges: Vec<(NodeId, NodeId)> = Vec::with_capacity(self.inputs.len());
        for phi in 0..self.nodes.len() {
            edges.extend(self.inputs_of(phi).iter().map(|&input| (input, phi)));
        }
        edges.sort_unstable();

        let mut pending: Vec<NodeId> = (0..self.nodes.len())
            .filter(|&node| self.is_dirty(node))
            .collect();
        while let Some(node) = pending.pop() {
            let first = edges.partition_point(|&(input, _)| input < node);
            for &(_, phi) in edges[first..]
                .iter()
                .take_while(|&&(input, _)| input == node)
            {
                if !self.nodes[phi].is_dirty {
                    self.nodes[phi].is_dirty = true;
                    pending.push(phi);
                }
            }
        }
    }

    fn skip_trivial_phis(&mut self) {
        for node in 0..self.nodes.len() {
            if self.nodes[node].stand_in == node
                && let Some(input) = self.only_input(node)
            {
                self.nodes[node].stand_in = input;
            }
        }
    }

    /// The one content other than itself that a phi can have.
    fn only_input(&self, phi: NodeId) -> Option<NodeId> {
        let mut others = self
            .inputs_of(phi)
            .iter()
            .map(|&input| self.resolve(input))
            .filter(|&input| input != phi);
        let first = others.next()?;
        others.all(|input| input == first).then_some(first)
    }

    fn mark_live(&mut self, survey: &Survey) {
        let mut pending: Vec<NodeId> = self.read_nodes(survey).collect();
        while let Some(node) = pending.pop() {
            let node = self.resolve(node);
            if self.nodes[node].is_live {
                continue;
            }
            self.nodes[node].is_live = true;
            pending.extend(self.inputs_of(node));
            if let Content::Insert { base, .. } = self.nodes[node].content {
                pending.push(base);
            }
        }
    }
}

/// Each variable's content at the point that a walk of the dominator tree has reached.
struct Reaching {
    contents: Vec<NodeId>,
    /// The changes made in the block at hand and in its dominators, oldest first.
    changes: Vec<Change>,
}

struct Change {
    block: Block,
    variable: VariableId,
    old: NodeId,
}

impl Reaching {
    /// Undoes the changes of the blocks that do not dominate `block`.
    fn enter(&mut self, blocks: &Blocks, block: Block) {
        let is_out_of_scope = |change: &mut Change| !blocks.dominates(change.block, block);
        while let Some(change) = self.changes.pop_if(is_out_of_scope) {
            self.contents[change.variable] = change.old;
        }
    }

    fn set(&mut self, block: Block, variable: VariableId, content: NodeId) {
        self.changes.push(Change {
            block,
            variable,
            old: self.contents[variable],
        });
        self.contents[variable] = content;
    }
}

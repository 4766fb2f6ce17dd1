use crate::{Difficulty, Found, Hash, Seal};

/// The unsealed block that a node holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The block that it extends.
    pub parent: Hash,
    /// The hash of its header, and so its identity.
    pub pre_hash: Hash,
    /// What its seal must meet.
    pub difficulty: Difficulty,
}

/// A node's answer to a seal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Submission {
    /// It made no block.
    Refused,
    /// It imported the block, which may or may not be its best. The block's hash comes too, if the node said it.
    Imported(Option<Hash>),
}

/// Who stops mining while a node syncs or has no peers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pauses {
    /// The node keeps offering its last candidate, as 0.10 does.
    ByBridge,
    /// The node has rules of its own, and withdraws its candidate, as 1.0 does.
    ByNode,
}

/// What the bridge asks of a node. Calls come from the bridge's own threads, and may block.
pub trait Node: Send + Sync + 'static {
    /// The block to mine now. Called every millisecond.
    fn candidate(&self) -> Option<Candidate>;
    /// Asks for a new candidate on the best block.
    fn request_rebuild(&self);
    /// Seals the current candidate, and imports it.
    fn submit(&self, found: &Found) -> Submission;

    /// Whether it is far behind its peers.
    fn is_syncing(&self) -> bool;
    /// Whether it has no peers, and may not mine alone.
    fn lacks_peers(&self) -> bool;

    /// The tip of the best chain.
    fn best_hash(&self) -> Hash;
    /// The height of the last final block.
    fn final_height(&self) -> u64;
    /// The best chain's block at `height`.
    fn hash_at(&self, height: u64) -> Option<Hash>;
    /// The height of a block in its database.
    fn height_of(&self, block: &Hash) -> Option<u64>;
    /// The seal of a block in its database.
    fn seal_of(&self, block: &Hash) -> Option<Seal>;
}

/// The height of a child of `parent`; 0 if the node does not know it.
pub fn height_above(node: &impl Node, parent: &Hash) -> u64 {
    node.height_of(parent).map_or(0, |height| height + 1)
}

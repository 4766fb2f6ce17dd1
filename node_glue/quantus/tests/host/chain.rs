//! A node that a test steers by hand.

use std::sync::{Arc, Mutex, MutexGuard};

use quarry_host::{Candidate, Found, Hash, Node, Seal, Submission};

#[derive(Clone, Copy)]
pub struct Block {
    pub height: u64,
    pub hash: Hash,
    pub seal: Seal,
}

#[derive(Default)]
pub struct State {
    /// The best chain, from its genesis.
    pub best: Vec<Block>,
    /// Blocks that it has left.
    pub side: Vec<Block>,
    pub final_height: u64,
    pub candidate: Option<Candidate>,
    pub syncing: bool,
    pub alone: bool,
    pub rebuilds: usize,
    /// How many of the next seals to refuse.
    pub refusals: usize,
    hashes: u64,
}

impl State {
    /// Offers a new candidate on the best block.
    pub fn build(&mut self, difficulty: u64) -> Candidate {
        let (parent, pre_hash) = (self.best.last().unwrap().hash, self.fresh_hash());
        *self.candidate.insert(Candidate { parent, pre_hash, difficulty: difficulty.into() })
    }

    pub fn extend(&mut self, seal: Seal) -> Block {
        let block = Block { height: self.best.len() as u64, hash: self.fresh_hash(), seal };
        self.best.push(block);
        block
    }

    /// Takes the blocks from `height` up off the best chain.
    pub fn retract(&mut self, height: usize) {
        self.side.extend(self.best.drain(height..));
    }

    fn fresh_hash(&mut self) -> Hash {
        self.hashes += 1;
        let mut hash = [0; 32];
        hash[..8].copy_from_slice(&self.hashes.to_le_bytes());
        hash
    }

    fn find(&self, hash: &Hash) -> Option<&Block> {
        self.best.iter().chain(&self.side).find(|block| block.hash == *hash)
    }
}

#[derive(Clone)]
pub struct Chain(Arc<Mutex<State>>);

impl Chain {
    pub fn new() -> Self {
        let chain = Self(Arc::default());
        chain.state().extend([0; 64]);
        chain
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap()
    }

    /// How many clones there are, this one included.
    pub fn users(&self) -> usize {
        Arc::strong_count(&self.0)
    }
}

impl Node for Chain {
    fn candidate(&self) -> Option<Candidate> {
        self.state().candidate
    }

    fn request_rebuild(&self) {
        self.state().rebuilds += 1;
    }

    fn submit(&self, found: &Found) -> Submission {
        let mut state = self.state();
        if state.refusals > 0 {
            state.refusals -= 1;
            return Submission::Refused;
        }
        match state.candidate.take_if(|candidate| candidate.pre_hash == found.pre_hash) {
            Some(_) => Submission::Imported(Some(state.extend(found.seal).hash)),
            None => Submission::Refused,
        }
    }

    fn is_syncing(&self) -> bool {
        self.state().syncing
    }

    fn lacks_peers(&self) -> bool {
        self.state().alone
    }

    fn best_hash(&self) -> Hash {
        self.state().best.last().unwrap().hash
    }

    fn final_height(&self) -> u64 {
        self.state().final_height
    }

    fn hash_at(&self, height: u64) -> Option<Hash> {
        self.state().best.get(height as usize).map(|block| block.hash)
    }

    fn height_of(&self, block: &Hash) -> Option<u64> {
        self.state().find(block).map(|block| block.height)
    }

    fn seal_of(&self, block: &Hash) -> Option<Seal> {
        self.state().find(block).map(|block| block.seal)
    }
}

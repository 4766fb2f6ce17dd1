use serde_json::Value;

use super::Node;
use crate::{Fate, Hash, Outcome, Seal};

/// A block of ours that is not yet decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mined {
    /// Where it would stand in the chain; 0 if unknown.
    pub height: u64,
    /// How the plugin knows it.
    pub seal: Seal,
    /// Unknown if the node was killed before it could say.
    pub hash: Option<Hash>,
}

impl Mined {
    /// The blocks that earlier runs left undecided; `None` while the plugin is still reading its journal.
    pub fn undecided(status: &Value) -> Option<Vec<Self>> {
        fn bytes<const N: usize>(text: &Value) -> Option<[u8; N]> {
            hex::decode(text.as_str()?).ok()?.try_into().ok()
        }
        let read = |block: &Value| {
            let height = block["height"].as_u64().unwrap_or(0);
            Some(Self { height, seal: bytes(&block["seal"])?, hash: bytes(&block["block_hash"]) })
        };
        let blocks = &status["blocks"];
        let listed = blocks["undecided"].as_array().filter(|_| blocks["journal_loaded"] == true)?;
        Some(listed.iter().filter_map(read).collect())
    }

    /// `None` if the node cannot tell yet.
    fn fate(&mut self, node: &impl Node, final_height: u64) -> Option<Fate> {
        if self.height == 0 {
            self.height = node.height_of(&self.hash?)?;
        }
        let on_chain = node.hash_at(self.height);
        if let (None, Some(hash)) = (self.hash, on_chain) {
            self.hash = (node.seal_of(&hash)? == self.seal).then_some(hash);
        }
        match (on_chain.map(|hash| Some(hash) == self.hash), self.height <= final_height) {
            (Some(true), true) => Some(Fate::Final),
            (Some(true), false) => Some(Fate::Best),
            (Some(false), true) => Some(Fate::Orphaned),
            (None, true) => None,
            (_, false) => node.height_of(&self.hash?).map(|_| Fate::Imported),
        }
    }
}

/// Follows our blocks until each is final or orphaned.
///
/// A fate is read from the chain as it stands, not pieced together from notifications. So reorganisations, sync (which
/// sends none) and blocks of an earlier run all take the same path.
#[derive(Default)]
pub struct Ledger {
    /// Each with the fate that was last reported.
    open: Vec<(Mined, Option<Fate>)>,
    /// The best hash and final height of the last review, if no block has been added since.
    reviewed: Option<(Hash, u64)>,
}

impl Ledger {
    /// Adds a block, whose fate the next review reports.
    pub fn follow(&mut self, block: Mined) {
        self.open.push((block, None));
        self.reviewed = None;
    }

    /// The fates that have changed since the last review.
    pub fn review(&mut self, node: &impl Node) -> Vec<Outcome> {
        // Read before the chain is: whatever lies at or under this height can then no longer move.
        let final_height = node.final_height();
        let chain = Some((node.best_hash(), final_height));
        if self.reviewed == chain {
            return Vec::new();
        }
        self.reviewed = chain;

        let mut changes = Vec::new();
        self.open.retain_mut(|(block, reported)| {
            if let Some(fate) = block.fate(node, final_height).filter(|&fate| Some(fate) != *reported) {
                *reported = Some(fate);
                changes.push(Outcome { seal: block.seal, fate, height: block.height, block_hash: block.hash });
            }
            !matches!(reported, Some(Fate::Final | Fate::Orphaned))
        });
        changes
    }
}

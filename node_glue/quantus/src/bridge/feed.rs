use std::mem;
use std::time::{Duration, Instant};

use super::{height_above, Candidate, Node, Pauses};
use crate::{Hash, Pause, Template};

/// How long a node may take over its next candidate. The gap after each block is far shorter, and is no pause.
const PATIENCE: Duration = Duration::from_secs(2);

/// A change to pass to the plugin.
#[derive(Debug, PartialEq, Eq)]
pub enum Order {
    /// Replaces the template, and ends any pause.
    Mine(Template),
    /// Ends mining until the next template.
    Pause(Pause),
}

/// Decides what the plugin should be mining.
pub struct Feed {
    pauses: Pauses,
    /// What the plugin was last told, if that was to pause.
    paused: Option<Pause>,
    /// The `pre_hash` that the plugin has, for as long as the node keeps offering it.
    sent: Option<Hash>,
    /// Whether the last poll held back the node's candidate.
    holding: bool,
    /// Since when the node has had no candidate on its best block.
    waiting_since: Option<Instant>,
    templates: u64,
}

impl Feed {
    /// For a plugin that has no template yet.
    pub fn new(pauses: Pauses) -> Self {
        Self { pauses, paused: Some(Pause::NoTemplate), sent: None, holding: false, waiting_since: None, templates: 0 }
    }

    /// Looks at the node once, and may ask it for a rebuild.
    pub fn poll(&mut self, node: &impl Node, now: Instant) -> Option<Order> {
        let candidate = node.candidate();
        if let Some(reason) = hindrance(node).filter(|_| self.pauses == Pauses::ByBridge || candidate.is_none()) {
            self.holding = true;
            self.waiting_since = None;
            return self.pause(reason);
        }
        if mem::take(&mut self.holding) {
            node.request_rebuild(); // Its timestamp is as old as the pause.
        }

        // Sync imports blocks without a word to the builder, which can leave it idle on an old parent.
        let current = candidate.is_some_and(|candidate| candidate.parent == node.best_hash());
        let overdue = self.overdue(current, now);
        if overdue {
            node.request_rebuild();
        }
        match candidate {
            // A block on the last parent may still win a race, but that is no reason to end a pause.
            Some(candidate) if current || self.paused.is_none() => self.mine(node, &candidate),
            _ if overdue => self.pause(Pause::NoTemplate),
            _ => {
                self.sent = None;
                None
            }
        }
    }

    /// True once for each stretch of [`PATIENCE`] without a current candidate.
    fn overdue(&mut self, current: bool, now: Instant) -> bool {
        let overdue = !current && now - *self.waiting_since.get_or_insert(now) >= PATIENCE;
        if current || overdue {
            self.waiting_since = None;
        }
        overdue
    }

    fn mine(&mut self, node: &impl Node, candidate: &Candidate) -> Option<Order> {
        let &Candidate { parent, pre_hash, difficulty } = candidate;
        if self.sent.replace(pre_hash) == Some(pre_hash) {
            return None;
        }
        self.paused = None;
        self.templates += 1;
        let height = height_above(node, &parent);
        Some(Order::Mine(Template { id: self.templates, height, pre_hash, difficulty }))
    }

    fn pause(&mut self, reason: Pause) -> Option<Order> {
        self.sent = None;
        (self.paused.replace(reason) != Some(reason)).then_some(Order::Pause(reason))
    }
}

fn hindrance(node: &impl Node) -> Option<Pause> {
    // A node that loses its peers in mid-sync may go on calling itself syncing.
    if node.lacks_peers() {
        Some(Pause::NoPeers)
    } else {
        node.is_syncing().then_some(Pause::Syncing)
    }
}

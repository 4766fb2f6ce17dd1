//! Joins a miner to a node: templates in, seals out, and the fate of each block.
//!
//! Each of the three jobs has a thread of its own. So none of them runs on the node's executor, and neither an import
//! nor a review of old blocks can hold up a template or a seal.

mod feed;
mod ledger;
mod node;

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

pub use feed::{Feed, Order};
pub use ledger::{Ledger, Mined};
use node::height_above;
pub use node::{Candidate, Node, Pauses, Submission};

use crate::{Config, Error, ErrorKind, Fate, Found, Library, Miner, Outcome, Result, LOG_TARGET};

/// The plugin's data folder, within the chain's.
const DATA_DIR: &str = "quarry";
/// Node 0.10 does not announce its templates.
const TEMPLATE_POLL: Duration = Duration::from_millis(1);
const FATE_POLL: Duration = Duration::from_millis(100);

/// A miner, and the threads that join it to a node. Dropping it stops both.
pub struct Bridge {
    miner: Arc<Miner>,
    /// Seals as the plugin finds them, then `None` for the end.
    seals: (Sender<Option<Found>>, Option<Receiver<Option<Found>>>),
    stopping: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Bridge {
    /// Loads the plugin, and starts its miner idle.
    pub fn open(config: &Config, chain_dir: &Path) -> Result<Self> {
        let library = Library::load(config)?;
        let (version, plugin, file) = (library.version(), library.path().display(), config.path.display());
        log::info!(target: LOG_TARGET, "Quarry: version {version} loaded from {plugin}, as {file} asks");

        let (sender, receiver) = mpsc::channel();
        let queue = sender.clone();
        let on_seal = move |found| _ = queue.send(Some(found));
        let miner = Arc::new(Miner::create(&library, &config.path, &chain_dir.join(DATA_DIR), on_seal)?);
        Ok(Self { miner, seals: (sender, Some(receiver)), stopping: Arc::default(), threads: Vec::new() })
    }

    /// Starts mining for `node`. A bridge serves one node, once.
    pub fn connect(&mut self, node: impl Node, pauses: Pauses) -> Result<()> {
        let seals = self.seals.1.take().ok_or_else(|| Error::new(ErrorKind::Other, "the bridge already has a node"))?;
        let (node, stopping) = (Arc::new(node), self.stopping.clone());
        let (mined, to_follow) = mpsc::channel();
        self.spawn("quarry-submit", &node, move |node, miner| submit_seals(node, miner, &seals, &mined))?;
        self.spawn("quarry-fates", &node, move |node, miner| follow_blocks(node, miner, &to_follow))?;
        self.spawn("quarry-feed", &node, move |node, miner| feed_templates(node, miner, pauses, &stopping))
    }

    /// The miner, for its status.
    pub fn miner(&self) -> &Miner {
        &self.miner
    }

    fn spawn<N: Node>(
        &mut self,
        name: &str,
        node: &Arc<N>,
        job: impl FnOnce(&N, &Miner) + Send + 'static,
    ) -> Result<()> {
        let (node, miner) = (node.clone(), self.miner.clone());
        let thread = thread::Builder::new().name(name.into()).spawn(move || job(&node, &miner));
        self.threads
            .push(thread.map_err(|error| Error::new(ErrorKind::Other, format!("cannot start {name}: {error}")))?);
        Ok(())
    }
}

impl Drop for Bridge {
    /// Seals that are already queued are still submitted, and their fates reported.
    fn drop(&mut self) {
        self.stopping.store(true, Ordering::Relaxed);
        _ = self.seals.0.send(None);
        for thread in self.threads.drain(..) {
            _ = thread.join(); // A panic has been reported by its hook.
        }
    }
}

fn feed_templates(node: &impl Node, miner: &Miner, pauses: Pauses, stopping: &AtomicBool) {
    let mut feed = Feed::new(pauses);
    let mut last_poll = Instant::now();
    while !stopping.load(Ordering::Relaxed) {
        let now = Instant::now();
        match feed.poll(node, now) {
            Some(Order::Mine(template)) => {
                warn_if_failed(miner.set_template(&template));
                let (height, waited) = (template.height, last_poll.elapsed().as_micros());
                log::debug!(target: LOG_TARGET, "Quarry: the template for #{height} waited at most {waited} us");
            }
            Some(Order::Pause(reason)) => warn_if_failed(miner.pause(reason)),
            None => {}
        }
        last_poll = now;
        thread::sleep(TEMPLATE_POLL);
    }
}

fn submit_seals(node: &impl Node, miner: &Miner, seals: &Receiver<Option<Found>>, mined: &Sender<Mined>) {
    while let Ok(Some(found)) = seals.recv() {
        let seal = found.seal;
        // The node would try the seal on whichever candidate it has.
        let candidate = node.candidate().filter(|candidate| candidate.pre_hash == found.pre_hash);
        let Some(Candidate { parent, .. }) = candidate else {
            report(miner, &Outcome { seal, fate: Fate::Refused, height: 0, block_hash: None });
            continue;
        };
        let submission = node.submit(&found);
        let height = height_above(node, &parent);
        match submission {
            Submission::Imported(hash) => _ = mined.send(Mined { height, seal, hash }),
            Submission::Refused => report(miner, &Outcome { seal, fate: Fate::Refused, height, block_hash: None }),
        }
    }
}

/// Runs until nothing more can be mined.
fn follow_blocks(node: &impl Node, miner: &Miner, mined: &Receiver<Mined>) {
    let mut ledger = Ledger::default();
    let mut inherited = false;
    loop {
        if !inherited {
            if let Some(blocks) = miner.status().ok().as_ref().and_then(Mined::undecided) {
                blocks.into_iter().for_each(|block| ledger.follow(block));
                inherited = true;
            }
        }
        for outcome in ledger.review(node) {
            report(miner, &outcome);
        }
        match mined.recv_timeout(FATE_POLL) {
            Ok(block) => ledger.follow(block),
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => return,
        }
    }
}

/// Tells the plugin and the node's log.
fn report(miner: &Miner, outcome: &Outcome) {
    warn_if_failed(miner.report(outcome));
    let news = match outcome.fate {
        Fate::Refused => return log::warn!(target: LOG_TARGET, "Quarry: the node did not take a seal"),
        Fate::Imported => "is imported, but off the best chain",
        Fate::Best => "is on the best chain",
        Fate::Final => "is final",
        Fate::Orphaned => "is orphaned",
    };
    let hash = outcome.block_hash.map(|hash| format!(" (0x{})", hex::encode(hash))).unwrap_or_default();
    log::info!(target: LOG_TARGET, "Quarry: our block #{}{hash} {news}", outcome.height);
}

/// A call that the plugin refuses costs that call, not the node.
fn warn_if_failed(result: Result<()>) {
    if let Err(error) = result {
        log::warn!(target: LOG_TARGET, "Quarry: {error}");
    }
}

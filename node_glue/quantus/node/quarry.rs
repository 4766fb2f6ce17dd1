//! Mining through the Quarry plugin: all that it needs from this node's own types.
//!
//! Quarry's `scripts/patch-node` put this file here, and replaces it whenever it runs.
#![allow(clippy::result_large_err)]

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use quantus_runtime::opaque::Block;
pub use quarry_host::Pauses;
use quarry_host::{Bridge, Candidate, Config, Difficulty, Found, Hash, Node, Seal, Submission, LOG_TARGET};
use sc_client_api::BlockchainEvents;
use sc_consensus_qpow::MiningHandle;
use sc_network_sync::SyncingService;
use sc_service::{Configuration, Error, TaskManager};
use sp_blockchain::HeaderBackend;
use sp_consensus::SyncOracle;
use sp_consensus_qpow::POW_ENGINE_ID;
use sp_runtime::traits::{Block as BlockT, Header};

use crate::service::FullClient;

type Worker = MiningHandle<Block, FullClient, Arc<SyncingService<Block>>, ()>;

/// How often the node's mining loop comes round while it stands aside.
pub const IDLE: Duration = Duration::from_millis(250);

// Process-wide, so that none of the node's functions needs another parameter.
static BRIDGE: Mutex<Option<Bridge>> = Mutex::new(None);
/// Stays set through shutdown, lest the node's CPU miner start in its last moments.
static LOADED: AtomicBool = AtomicBool::new(false);

fn bridge() -> MutexGuard<'static, Option<Bridge>> {
    BRIDGE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Stops the plugin as it is dropped. The task manager holds it, which SIGINT, SIGTERM and a failed start all drop.
pub struct StopOnExit;

impl Drop for StopOnExit {
    fn drop(&mut self) {
        *bridge() = None;
        log::info!(target: LOG_TARGET, "Quarry: stopped");
    }
}

/// Loads the plugin, if there is a config file. An error here ends start-up, so this comes before the node has any
/// task: one that is running as the start fails may panic.
pub fn load(node: &Configuration) -> Result<Option<StopOnExit>, Error> {
    let Some(config) = Config::find(&node.data_path).map_err(refuse_to_start)? else {
        return Ok(None);
    };
    if !node.role.is_authority() {
        let file = config.path.display();
        return Err(refuse_to_start(format!(
            "{file} sets up mining, but this node is not a validator; add --validator"
        )));
    }
    *bridge() = Some(Bridge::open(&config, &node.data_path).map_err(refuse_to_start)?);
    LOADED.store(true, Ordering::Relaxed);
    Ok(Some(StopOnExit))
}

/// The node prints a returned error with its quotes escaped, and ahead of lines that its logger still holds.
fn refuse_to_start(cause: impl Display) -> Error {
    log::error!(target: LOG_TARGET, "Quarry: {cause}");
    Error::Other("Quarry cannot start; the log has the cause".into())
}

/// Starts mining, if the plugin is loaded.
pub fn connect(
    task_manager: &TaskManager,
    client: &Arc<FullClient>,
    worker: &Worker,
    sync: &Arc<SyncingService<Block>>,
    may_mine_alone: bool,
    pauses: Pauses,
) {
    let node = ThisNode { client: client.clone(), worker: worker.clone(), sync: sync.clone(), may_mine_alone };
    match bridge().as_mut().map(|bridge| bridge.connect(node, pauses)) {
        None => {}
        Some(Ok(())) => log::info!(target: LOG_TARGET, "Quarry: mines for this node, whose own CPU miner stays off"),
        // An essential task that returns stops the node.
        Some(Err(error)) => task_manager.spawn_essential_handle().spawn("quarry", None, async move {
            log::error!(target: LOG_TARGET, "Quarry: {error}");
        }),
    }
}

/// Whether the node's own CPU miner should stand aside.
pub fn is_loaded() -> bool {
    LOADED.load(Ordering::Relaxed)
}

struct ThisNode {
    client: Arc<FullClient>,
    worker: Worker,
    sync: Arc<SyncingService<Block>>,
    may_mine_alone: bool,
}

impl Node for ThisNode {
    fn candidate(&self) -> Option<Candidate> {
        self.worker.metadata().map(|metadata| Candidate {
            parent: metadata.best_hash.0,
            pre_hash: metadata.pre_hash.0,
            difficulty: Difficulty(metadata.difficulty.to_big_endian()),
        })
    }

    fn request_rebuild(&self) {
        self.worker.request_rebuild();
    }

    fn submit(&self, found: &Found) -> Submission {
        // Only the import's notification has the block's hash. A standing subscription would pin every block.
        let mut imports = self.client.import_notification_stream();
        let waited = found.age().as_micros();
        let imported = futures::executor::block_on(self.worker.submit(found.seal.to_vec()));
        log::debug!(target: LOG_TARGET, "Quarry: the seal waited {waited} us for submit");
        if !imported {
            return Submission::Refused;
        }
        let mut blocks = std::iter::from_fn(|| imports.try_recv().ok());
        Submission::Imported(blocks.find(|block| seal(&block.header) == Some(found.seal)).map(|block| block.hash.0))
    }

    fn is_syncing(&self) -> bool {
        self.sync.is_major_syncing()
    }

    fn lacks_peers(&self) -> bool {
        !self.may_mine_alone && self.sync.is_offline()
    }

    fn best_hash(&self) -> Hash {
        self.client.info().best_hash.0
    }

    fn final_height(&self) -> u64 {
        self.client.info().finalized_number.into()
    }

    fn hash_at(&self, height: u64) -> Option<Hash> {
        Some(self.client.hash(height.try_into().ok()?).ok()??.0)
    }

    fn height_of(&self, block: &Hash) -> Option<u64> {
        Some(self.client.number(block.into()).ok()??.into())
    }

    fn seal_of(&self, block: &Hash) -> Option<Seal> {
        seal(&self.client.header(block.into()).ok()??)
    }
}

fn seal(header: &<Block as BlockT>::Header) -> Option<Seal> {
    let (engine, seal) = header.digest().logs().last()?.as_seal()?;
    seal.try_into().ok().filter(|_| engine == POW_ENGINE_ID)
}

//! Loads the Quarry mining plugin into a Quantus node.
//!
//! [`Config`] finds the node config file, [`Library`] loads the plugin that it names, and [`Miner`] wraps the C ABI.
//! [`Bridge`] joins a miner to anything that implements [`Node`], so nothing here knows a Substrate type.
#![warn(missing_docs, unsafe_op_in_unsafe_fn, clippy::undocumented_unsafe_blocks)]

pub mod abi;
mod bridge;
mod config;
mod error;
mod library;
mod miner;
mod relaxed_json;

pub use bridge::{Bridge, Candidate, Feed, Ledger, Mined, Node, Order, Pauses, Submission};
pub use config::Config;
pub use error::{Error, ErrorKind, Result};
pub use library::Library;
pub use miner::{Difficulty, Fate, Found, Hash, Miner, Outcome, Pause, Seal, Template};

/// The `log` target of this crate's lines and the plugin's: `-l quarry=debug` shows them all.
pub const LOG_TARGET: &str = "quarry";

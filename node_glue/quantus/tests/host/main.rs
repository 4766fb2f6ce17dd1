//! The crate against the real `libquarry.so`, which `QUARRY_PLUGIN` names (default: `build/lib/libquarry.so`).

mod bridge;
mod chain;
mod config;
mod feed;
mod layout;
mod ledger;
mod library;
mod support;

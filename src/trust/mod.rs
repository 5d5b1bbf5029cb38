//! What keeps a verdict honest: the fingerprint, the contract, holds and approvals, and safe reuse.

pub mod base;
mod ci;
pub mod contract;
pub mod diff;
pub mod fingerprint;
pub mod reuse;
mod stamp;
pub mod state;

//! From the applied state to what `muse.toml` proposes.

mod accounts;
mod allow;
mod changes;
mod commit;
mod credentials;
mod known;
mod notify;
mod options;
mod plan;
mod proposal;
mod reset;
mod restrictions;
mod sources;
pub mod status;
mod step;
pub mod transfer;

pub use allow::{AllowOutcome, allow_entries, approve_always};
pub use changes::Change;
pub use commit::{commit_plan, propagate_changes};
pub use options::Options;
pub use plan::Plan;
pub use proposal::Proposal;
pub use reset::reset_database;
pub use restrictions::Restriction;
pub use step::{Action, Step};

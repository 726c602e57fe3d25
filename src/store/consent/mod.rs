//! Grants, approvals and rate limits: the records, and the trait that a database implements for them.

mod approval;
#[cfg(test)]
pub(super) mod contract;
mod grant;
mod interface;
mod tool;

pub use approval::{
    Approval, ApprovalState, ApprovalStatus, ApprovalUpdate, NewApproval, OperationSummary, QueueLimits, RequestSummary,
};
pub use grant::{ConnectorIdentity, Grant, GrantQuery, Revocation, Scope};
pub use interface::ConsentStore;
pub use tool::{MAX_TOOLS_PER_CONNECTOR, ToolServer};

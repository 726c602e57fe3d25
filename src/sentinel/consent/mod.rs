//! What the user has agreed to: approvals of single requests, grants, and rate limits.
//!
//! There is no server. A session ([`Consent`]) and the user's commands ([`ConsentAdmin`]) share a
//! [`ConsentStore`](crate::store::consent::ConsentStore).

mod admin;
mod attendance;
mod grants;
mod host;
mod identity;
mod lifetime;
mod mail;
mod notify;
mod request;
mod rule;
mod session;

pub use admin::{ConsentAdmin, CreatedGrant, reconcile_consent};
pub use attendance::{ApprovalNotice, Attendance};
pub use host::{EGRESS_NAME, HostRequest, UNLISTED_REASON, is_host_approval};
pub use identity::identify_tool_server;
pub use lifetime::Lifetime;
pub use notify::Notification;
pub use request::{ApprovalRequest, MAX_PREVIEW_BYTES};
pub use rule::list_allow_entries;
pub use session::{Consent, ConsentStatus, Permission};

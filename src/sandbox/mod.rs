//! Confines the agent: no key to read, and no way around the boundary.
//!
//! Four processes take part, each the child of the one before. muse serves the boundary. The *watchdog* cleans up if muse
//! is killed. The *supervisor* prepares the sandbox, forwards signals, and kills every process in it when the command or
//! muse ends. The last becomes the command.

#![allow(unsafe_code)]

mod backend;
mod channel;
mod environment;
mod git;
mod guard;
mod info;
mod level;
mod network;
mod notes;
mod path_list;
mod paths;
#[cfg(target_os = "linux")]
mod peer;
mod process;
mod protection;
mod restriction;
mod secret_detector;
pub mod secret_scan;
mod spec;
mod trust;
mod untrusted_file;
mod walk;

pub use environment::Environment;
pub use git::{Git, ProcessLimit, Repository, find_project_repository, find_repository};
pub use guard::{GuardInputs, ProjectGuard};
pub use info::SandboxInfo;
pub use level::IsolationLevel;
pub use network::{ListenerKind, Network, resolver};
pub use paths::{Layout, LayoutInputs, NSS_DIRECTORY, check_repository_config, list_login_ports};
#[cfg(target_os = "linux")]
pub use peer::is_connected_from_descendant;
pub use process::{Sandbox, Termination};
pub use protection::protect_project;
pub use restriction::FilesystemRestriction;
pub use secret_detector::SecretDetector;
pub use spec::Spec;
pub use trust::{TrustBundle, TrustScope, UserAuthorities};

//! Test support for both test programs, `offline` and `clients`. Nothing here downloads or installs anything.

#![expect(clippy::new_without_default, reason = "these constructors create directories and start servers")]

pub mod environment;
pub mod files;
pub mod fixtures;
pub mod output;
pub mod process;
pub mod server;
pub mod soak;
pub mod wait;
pub mod wire;

pub use environment::{TOKEN, TestEnvironment, build_http_connector};
pub use files::{compute_sha256_hex, get_tools_directory, read_files_recursively};
pub use output::CommandOutput;
pub use process::{BackgroundProcess, RunningProcess, Transcript, open_terminal};
pub use server::{MockResponse, MockServer, RecordedRequest};
pub use wait::wait_until;

//! The age-encrypted vault, and the project whose state it is.

pub mod adopt;
mod command;
mod contents;
mod format;
mod home;
mod key;
mod key_command;
mod layer_files;
mod layers;
mod location;
pub mod material;
mod merge;
mod project;
mod protection;
mod renewal;
pub mod rotate;
mod slot;
pub mod source;
mod stamp;
mod workspace;
mod writable;

pub use command::{CheckedCommand, CommandRejection, find_program};
pub use contents::{AppliedState, Binding, CommandRun, FORMAT, create_unknown_connector_error};
pub use format::{create_newer_format_error, decode, encode};
pub use home::Home;
pub use key::{Key, KeySource, Recipient, read_recipients_file};
pub use key_command::{KEY_COMMAND_VARIABLE, KeyCommand};
pub use layers::{Layers, USER_SERVICE_PREFIX};
pub use location::{KnownState, list_agent_directories};
pub use merge::add_user_secrets;
pub use project::Project;
pub use protection::{check_command, protect_layers};
pub use renewal::{get_renewal_error, is_renewal_due, renew_credential};
pub use slot::{Slot, format_enrol_commands};
pub use stamp::Stamp;
pub use workspace::is_fallback_for;

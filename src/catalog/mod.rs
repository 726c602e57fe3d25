//! What muse knows about each kind of service. It is data: one file in `kinds/` for each.

pub mod aws;
mod class;
mod inference;
mod kind;
mod recipes;
mod registry;
mod table;

pub use class::Class;
pub use inference::{Dialect, Inference, ProviderAction, UNKNOWN_TOOL_PREFIX, get_tool_operation_name};
pub use kind::*;
pub use recipes::{ListAddition, Location, Recipe, SettingsFile, get_recipe, list_recipe_names, load_recipe};
pub use registry::Catalog;
pub use table::list_kind_summaries;

//! A connector: its config joined with its kind.

pub mod aws;
mod aws_profiles;
mod client_setup;
mod compose;
mod destination;
mod kubernetes;
mod material;
mod mcp_rules;
mod minting;
mod organisation;
mod policy;
mod resolve;
mod resolved;
mod route;
mod rule_check;
mod scopes;
mod table_check;
mod tenant;
mod validate;

pub use client_setup::{ClientFile, ClientSetup, SURROGATE_SEPARATOR};
pub use compose::{ComposedConfig, compose_config};
pub use destination::{build_credential_destination, build_destination, exclude_catalog_additions};
pub use kubernetes::build_kubeconfig;
pub use material::parse_key_material;
pub use organisation::OrganisationLayer;
pub use policy::{ConnectorPolicy, LayerPolicy};
pub use resolve::{resolve_connector, resolve_connectors};
pub use resolved::Connector;
pub use route::Route;
pub use scopes::list_scopes;
pub use validate::validate_config;

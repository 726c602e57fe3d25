//! What is particular to connectors of kind `kubernetes`.

mod kubeconfig;
mod rules;

pub use kubeconfig::build_kubeconfig;
pub(super) use rules::{find_field_problem, find_name_problem, list_equivalent_rules};

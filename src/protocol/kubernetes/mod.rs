//! The Kubernetes API, whose operations are RBAC's verbs and resources.

mod inspector;
mod object_name;
mod resource;
#[cfg(test)]
mod tests;

pub use inspector::KubernetesInspector;

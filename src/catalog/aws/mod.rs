//! AWS's services: their hosts, and the wire format and class of each operation. `generate.py` writes the data.

mod host;
mod service;

pub use host::HostParts;
pub use service::{OperationClass, Service, ServiceApi, ServiceOperation, find_service, list_service_names};

//! Builds operations from the catalog's rows.

use crate::catalog::Class;
use crate::catalog::aws::{OperationClass, Service, ServiceOperation};
use crate::pattern::Fields;
use crate::protocol::operation::{Operation, create_unknown_fields};
use crate::protocol::request::{Request, is_upgrade, matches_all_forms};

/// Why no rule may let a request through.
pub type Rejection = &'static str;

pub const AMBIGUOUS_OPERATION: Rejection = "its method, URL, headers and body don't name one AWS operation";

pub fn build_operation(request: &Request, service: &Service, row: &ServiceOperation, fields: Fields) -> Operation {
    let mints = match row.class {
        OperationClass::Read | OperationClass::Write => false,
        OperationClass::Secret => true,
        OperationClass::SecretIf(field) => fields.may_contain(field) && fields.sure(field) != Some("false"),
    };
    let operation = Operation::named(request, format!("{}:{}", service.name, row.name), Class::Write);
    let operation = Operation { alias: row.iam_action, mints, fields, ..operation };
    let is_read = (row.class != OperationClass::Write && !is_upgrade(request))
        || matches_all_forms(&request.connector.policy.reads, &operation.subject());
    Operation { class: Class::read_if(is_read && !mints), ..operation }
}

/// A write that a rule for all of the service's operations matches.
pub fn build_unknown_operation(request: &Request, service: &Service) -> Operation {
    let name = Some(format!("{}:Unknown", service.name));
    Operation { name, fields: create_unknown_fields(), ..Operation::opaque(request) }
}

//! AWS's own clients, unmodified, against MinIO and against a mock of AWS's hosts.

mod services;
mod store;

use std::path::PathBuf;

use crate::support::TestEnvironment;
use crate::tools;

/// The interpreter that has boto3. The CLI's environment has a `python` too.
fn install_boto3() -> PathBuf {
    tools::install_python_packages(&["boto3==1.45.14"])
}

fn add_cli(env: &mut TestEnvironment) {
    env.add_to_path(&tools::install_conda_packages(&["awscli=2.36.47"]));
    // Each transfer thread has a stack and a part's buffer.
    env.memory_mib += 1024;
}

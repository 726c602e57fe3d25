//! Integrations with real metrics servers, real documents and fake clocks.

mod documents;
mod faults;
mod feed;
mod feed_gaps;
mod prometheus;
mod scheduler;

use std::fs::{self};
use std::path::PathBuf;
use std::time::Duration;

use crate::support::TestEnvironment;
use crate::support::fixtures::integrations::*;

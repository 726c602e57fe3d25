use std::net::{Ipv4Addr, SocketAddr, ToSocketAddrs};

use serde_json::json;

use super::Context;
use super::output::{note, print_status, report};
use super::poll::{report_outcome, start_session};
use crate::config::Integration;
use crate::error::{Exit, Result};
use crate::integrations::serve::Server;
use crate::vault::AppliedState;

/// Receive webhooks and poll every minute, in the foreground
///
/// It serves POST /hooks/NAME, /healthz and /metrics, follows each `muse apply`, and stops on TERM or Ctrl-C.
#[derive(clap::Args)]
pub struct Args {
    /// A port on loopback, or HOST:PORT. It speaks plain HTTP, so put a TLS proxy before any other address
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787", value_parser = parse_address)]
    listen: SocketAddr,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (project, applied) = context.applied()?;
    let server = Server { address: args.listen, start_session, report_outcome, report_error: report };
    server.run_until_signal(project, applied, |address, applied| print_endpoints(address, applied, context))?;
    print_status("stopped");
    Ok(Exit::DONE)
}

fn print_endpoints(address: SocketAddr, applied: &AppliedState, context: &Context) -> Result<()> {
    note(format_args!("listening on http://{address}"));
    for (name, integration) in &applied.config.integrations {
        if matches!(integration, Integration::Webhook(webhook) if webhook.enabled) {
            let enrolled = applied.get_integration_secret(name).is_some();
            let warning = if enrolled { "" } else { " (refuses everything: give it a `credential`)" };
            note(format_args!("  POST /hooks/{name}{warning}"));
        }
    }
    if context.out.json { context.out.json_line(&json!({ "listening": address })) } else { Ok(()) }
}

fn parse_address(text: &str) -> Result<SocketAddr, &'static str> {
    let on_loopback = text.parse().ok().map(|port: u16| (Ipv4Addr::LOCALHOST, port).into());
    let named = || text.to_socket_addrs().ok()?.min_by_key(SocketAddr::is_ipv6);
    on_loopback.or_else(named).ok_or("write a port, or a host and a port, as in `8787`, `0.0.0.0:8787` or `[::1]:8787`")
}

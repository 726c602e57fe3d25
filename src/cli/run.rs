use std::io::Read;

use http::Method;

use super::Context;
use super::approvals::{Choice, Terminal};
use super::output::note;
use super::request::{self, RequestFlags};
use crate::boundary::{Options, wire};
use crate::client::{Call, Reply};
use crate::config::Period;
use crate::error::{Error, Exit, Result};
use crate::sentinel::consent::ConsentAdmin;
use crate::session::Session;

/// A reply that reports a failure in spite of its status is a short one.
const MAX_FAILURE: usize = 64 * 1024;
const PIECE: usize = 256 * 1024;

/// Make one call through the boundary, and print the reply's body
#[derive(clap::Args)]
#[command(override_usage = "muse run [OPTIONS] <NAME> [METHOD] <PATH>")]
pub struct Args {
    /// The connector
    name: String,
    /// A path below the connector's base URL, or a whole URL, after the method [default: GET, or POST with -d]
    #[arg(value_name = "[METHOD] PATH", required = true, num_args = 1..=2)]
    words: Vec<String>,
    #[command(flatten)]
    request: RequestFlags,
    /// Print the reply's status and headers too, on standard error
    #[arg(short, long)]
    include: bool,
    /// Give up if the whole call takes longer, as in 30s [default: no limit]
    #[arg(long, value_name = "TIME")]
    timeout: Option<Period>,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let (method, target) = match &args.words[..] {
        [target] => (if args.request.has_body() { Method::POST } else { Method::GET }, target),
        [method, target] => (request::method(method)?, target),
        _ => return Err(Error::usage("expected a path, or a method and a path")),
    };
    let (headers, body) = args.request.read()?;
    let (headers, timeout) = (wire::parse_headers(&headers)?, args.timeout.map(|timeout| timeout.0));
    let call = Call { headers, body, timeout, ..Call::new(&args.name, method, target) };

    let mut terminal = Terminal::open();
    let prompts = terminal.is_some();
    let session = Session::join_or_start_inline(Options { prompts, ..Options::default() }, || context.applied())?;
    let approve = |id: &str| match (session.get_owned_boundary(), &mut terminal) {
        (Some(running), Some(terminal)) => {
            let desk = ConsentAdmin::new(&running.get_boundary().project);
            match terminal.prompt_for_approval(&desk, id)? {
                Choice::Approved => Ok(true),
                Choice::Denied => Err(Error::new(Exit::DENIED, "denied; nothing was sent")),
                // It may have been answered in another terminal.
                Choice::Unanswered => Ok(!desk.is_pending(id)?),
                Choice::Quit => Ok(false),
            }
        }
        _ => Ok(false),
    };
    let mut reply = call.send_with_approval(&session.client, approve)?;
    if args.include {
        note(reply.status);
        for (name, value) in &reply.headers {
            note(format_args!("{name}: {}", String::from_utf8_lossy(value.as_bytes())));
        }
    }
    let start = print_body(&mut reply, context)?;
    let host = reply.url.origin().authority();
    match reply.kind.as_ref().and_then(|kind| kind.find_failure(&start)) {
        _ if reply.status.as_u16() >= 400 => Err(Error::failed(format!("{host} answered {}", reply.status))),
        Some(failure) => Err(Error::failed(format!("{host} reported a failure: {failure}"))),
        None => Ok(Exit::DONE),
    }
}

/// Prints the body as it arrives, and returns its start.
fn print_body(reply: &mut Reply, context: &Context) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    let mut stream = context.out.stream();
    let mut piece = vec![0; PIECE];
    loop {
        let length = reply.read(&mut piece).map_err(|cause| Error::failed(cause.to_string()))?;
        if length == 0 {
            return stream.finish().map(|()| start);
        }
        start.extend_from_slice(&piece[..length.min(MAX_FAILURE - start.len())]);
        stream.write(&piece[..length])?;
    }
}

use std::fs::File;
use std::io::{self, BufReader, Read, Seek};

use http::HeaderMap;

use super::Context;
use super::request::{self, RequestFlags};
use crate::boundary::{Explanation, Options, wire};
use crate::client::Payload;
use crate::error::{Cause, Exit, Result};
use crate::protocol::{MAX_BODY, ScanResult, ScanTarget, scan_body};
use crate::session::Session;

/// Show what would be decided about a request, without sending it
#[derive(clap::Args)]
pub struct Args {
    /// The HTTP method
    method: String,
    /// The whole URL
    url: String,
    /// The connector whose surrogate it presents, where several share the URL
    #[arg(long, value_name = "NAME")]
    connector: Option<String>,
    #[command(flatten)]
    request: RequestFlags,
}

pub fn run(args: Args, context: &Context) -> Result<Exit> {
    let method = request::method(&args.method)?.to_string();
    let (headers, payload) = args.request.read()?;
    let (mut body, mut scans) = (Vec::new(), Vec::new());
    match payload {
        Payload::None => {}
        Payload::Bytes(bytes) => body = bytes,
        Payload::File(file) => {
            let read = (&*file).rewind().and_then(|()| (&*file).take(MAX_BODY as u64 + 1).read_to_end(&mut body));
            read.cause(|| "can't read the body")?;
            if body.len() > MAX_BODY {
                scans = scan_file(&file, &wire::parse_headers(&headers)?).cause(|| "can't read the body")?;
            }
        }
    }
    let session = Session::join_or_start(Options::default(), || context.applied())?;
    let asked = wire::Explain { connector: args.connector, method, url: args.url, headers, body, scans };
    let explanation: Explanation = session.client.ask(wire::EXPLAIN, &asked)?;
    context.out.list([explanation], ["connector", "class", "operation", "verdict", "reason"], |it| {
        [&it.connector, &it.class, &it.operation, it.verdict.as_str(), &it.reason].map(str::to_owned)
    })?;
    Ok(Exit::DONE)
}

/// The session gets only the start of a large body, and this process doesn't know which scan its connector needs.
fn scan_file(file: &File, headers: &HeaderMap) -> io::Result<Vec<(ScanTarget, ScanResult)>> {
    let length = file.metadata()?.len();
    let open_body = || {
        let mut file = file;
        // `run` has already rewound this file once, so it is seekable.
        let _ = file.rewind();
        BufReader::new(file)
    };
    Ok(ScanTarget::ALL.map(|target| (target, scan_body(target, headers, length, open_body))).into())
}

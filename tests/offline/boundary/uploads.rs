//! Uploads that overlap their responses.

use std::io::{Read, Write};
use std::sync::mpsc;

use http::{Request, Response, Version};
use http_body_util::BodyExt;
use hyper::body::{Frame, Incoming};

use super::peers::{ChannelBody, Client, VERSIONS, build_server_config, create_environment, run_async, start_origin};
use super::*;
use crate::support::fixtures::limits::Agent;
use crate::support::server::BodySender;
use crate::support::{RunningProcess, Transcript};

const UPLOAD_SIZE: u64 = 32 << 20;

/// Creates a project whose origin responds at once. The test gets each request's body and its response's sender.
async fn start_duplex_origin(
    version: Version,
    rules: &str,
) -> (TestEnvironment, tokio::sync::mpsc::UnboundedReceiver<(Incoming, BodySender)>) {
    let (streams, opened) = tokio::sync::mpsc::unbounded_channel();
    let origin = start_origin(version, move |request| {
        let (body, sender) = ChannelBody::create_with_sender();
        streams.send((request.into_body(), sender)).unwrap();
        std::future::ready(Response::new(body))
    });
    (create_environment(origin.await, rules), opened)
}

#[test]
fn an_upload_under_a_standing_grant_is_forwarded_as_it_arrives() {
    run_async(async {
        for version in VERSIONS {
            let (env, mut opened) = start_duplex_origin(version, "").await;
            env.run_muse(["grant", "api", "write", "--scope", "perpetual"]).assert_success();
            let agent = Agent::start(&env);
            let (body, sender) = ChannelBody::create_with_sender();
            sender.send(Ok(Frame::data("first".into()))).unwrap();
            let mut client = Client::connect_through(&agent, version).await;
            let response = client.send_request(Request::put("/upload").body(body).unwrap()).await.unwrap();
            assert_eq!(response.status(), 200);
            let (mut upload, _response_sender) = opened.recv().await.unwrap();
            assert_eq!(upload.frame().await.unwrap().unwrap().into_data().unwrap(), "first");
            sender.send(Ok(Frame::data("second".into()))).unwrap();
            drop(sender);
            assert_eq!(upload.collect().await.unwrap().to_bytes(), "second");
        }
    });
}

#[test]
fn a_stalled_http2_upload_is_reset_when_its_grant_is_revoked() {
    run_async(async {
        let (env, mut opened) = start_duplex_origin(Version::HTTP_2, "").await;
        env.run_muse(["grant", "api", "write", "--scope", "perpetual"]).assert_success();
        let agent = Agent::start(&env);
        let mut client = Client::connect_through(&agent, Version::HTTP_2).await;
        let body = ChannelBody::from_bytes(&vec![0; UPLOAD_SIZE as usize], None);
        let _response = client.send_request(Request::put("/upload").body(body).unwrap()).await.unwrap();
        let (_unread_upload, response_sender) = opened.recv().await.unwrap();
        // Lets the origin's window fill. On a slow machine the test passes without a stall.
        tokio::time::sleep(std::time::Duration::from_secs(2)).await;
        env.run_muse(["revoke", "api"]).assert_success();
        response_sender.closed().await;
    });
}

#[test]
fn curl_finishes_an_http2_upload_that_an_http1_origin_answers_early() {
    for response_body in ["", "accepted"] {
        let (lengths, received_length) = mpsc::channel();
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let env = create_environment(listener.local_addr().unwrap(), "write = 'allow'");
        std::thread::spawn(move || {
            let connection = rustls::ServerConnection::new(build_server_config(Version::HTTP_11)).unwrap();
            let mut stream = rustls::StreamOwned::new(connection, listener.accept().unwrap().0);
            let mut head = Vec::new();
            while !head.ends_with(b"\r\n\r\n") {
                let mut byte = [0];
                stream.read_exact(&mut byte).unwrap();
                head.extend(byte);
            }
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{response_body}", response_body.len())
                .unwrap();
            lengths.send(std::io::copy(&mut stream.take(UPLOAD_SIZE), &mut std::io::sink()).ok()).unwrap();
        });
        std::fs::File::create(env.project.join("upload")).unwrap().set_len(UPLOAD_SIZE).unwrap();
        // The session has to outlast the bytes that muse has buffered.
        let script = format!("curl -sS --http2 -m 100 -T upload https://{HOST}/upload && echo ' done' && read _");
        let mut agent = RunningProcess::start(env.build_muse_command(["exec", "--", "sh", "-c", &script]));
        assert_eq!(received_length.recv().unwrap(), Some(UPLOAD_SIZE));
        Transcript::from_reader(agent.get_child().stdout.take().unwrap())
            .wait_for_text(&format!("{response_body} done"));
    }
}

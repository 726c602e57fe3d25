//! The HTTP clients that are tried in the sandbox.

/// `request_script` reads `$URL` with the surrogate in `$DOCTOR_TOKEN`.
pub struct Client {
    pub name: &'static str,
    /// Succeeds where the client is installed.
    pub detection_script: &'static str,
    pub request_script: &'static str,
}

macro_rules! python {
    ($module:literal, $call:literal) => {
        Client {
            name: concat!("python ", $module),
            detection_script: concat!("python3 -c 'import ", $module, "'"),
            request_script: concat!(
                "python3 -c 'import asyncio, os, ",
                $module,
                "\nurl = os.environ[\"URL\"]\nheaders = {\"Authorization\": \"Bearer \" + os.environ[\"DOCTOR_TOKEN\"]}\n",
                $call,
                "'"
            ),
        }
    };
}

pub const CLIENTS: [Client; 12] = [
    Client {
        name: "curl",
        detection_script: "command -v curl",
        request_script: r#"curl -fsS -m 20 -H "Authorization: Bearer $DOCTOR_TOKEN" "$URL""#,
    },
    Client {
        name: "wget",
        detection_script: "command -v wget",
        request_script: r#"wget -nv -T 20 -t 1 -O- --header "Authorization: Bearer $DOCTOR_TOKEN" "$URL""#,
    },
    Client {
        name: "git",
        detection_script: "command -v git",
        request_script: r#"GIT_TERMINAL_PROMPT=0 git -c "http.extraHeader=Authorization: Bearer $DOCTOR_TOKEN" ls-remote "$URL""#,
    },
    Client {
        name: "gh",
        detection_script: "command -v gh",
        request_script: r#"GH_TOKEN=unused gh api -H "Authorization: Bearer $DOCTOR_TOKEN" "$URL""#,
    },
    Client {
        name: "node fetch",
        detection_script: "command -v node",
        request_script: r#"node -e 'fetch(process.env.URL, {headers: {authorization: "Bearer " + process.env.DOCTOR_TOKEN}})
            .catch(error => { console.error(String(error.cause ?? error)); process.exit(1) })'"#,
    },
    Client { name: "aws", detection_script: "command -v aws", request_script: "aws s3api head-bucket --bucket doctor" },
    python!("boto3", "boto3.client(\"s3\").head_bucket(Bucket=\"doctor\")"),
    python!("urllib.request", "urllib.request.urlopen(urllib.request.Request(url, headers=headers), timeout=20)"),
    python!("requests", "requests.get(url, headers=headers, timeout=20).raise_for_status()"),
    python!("httpx", "httpx.get(url, headers=headers).raise_for_status()"),
    python!("httplib2", "httplib2.Http(timeout=20).request(url, headers=headers)"),
    python!(
        "aiohttp",
        "async def get():\n async with aiohttp.request(\"GET\", url, headers=headers, raise_for_status=True): pass\nasyncio.run(get())"
    ),
];

//! Matches a host against a service's host patterns.
//!
//! Customers run servers below `amazonaws.com` too, so the only variable parts are a region and an S3 bucket.

pub(super) const REGION_PLACEHOLDER: &str = "{region}";

#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct HostParts<'a> {
    pub bucket: Option<&'a str>,
    pub region: Option<&'a str>,
}

/// `pattern` may start with `*`, for a bucket, and may end one label with `{region}`.
pub(super) fn match_host<'a>(pattern: &str, host: &'a str) -> Option<HostParts<'a>> {
    let (pattern_start, host_start, region) = match pattern.split_once(REGION_PLACEHOLDER) {
        None => (pattern, host, None),
        Some((pattern_start, domain)) => {
            let subdomain = host.strip_suffix(domain)?;
            let region = subdomain.rsplit('.').next()?.strip_prefix(pattern_start.rsplit('.').next()?)?;
            (pattern_start, subdomain.strip_suffix(region)?, Some(is_region(region).then_some(region)?))
        }
    };
    match pattern_start.strip_prefix('*') {
        Some(suffix) => Some(HostParts { bucket: Some(host_start.strip_suffix(suffix)?), region }),
        None => (host_start == pattern_start).then_some(HostParts { bucket: None, region }),
    }
}

/// As in `us-gov-west-1`. `s3-us-west-1` and `compute-1` are not regions, and have customers' names below them.
fn is_region(text: &str) -> bool {
    let is_word = |word: &&str| !word.is_empty() && word.bytes().all(|byte| byte.is_ascii_lowercase());
    matches!(&text.split('-').collect::<Vec<_>>()[..], [area, words @ .., number]
        if area.len() == 2 && is_word(area) && !words.is_empty() && words.iter().all(is_word)
            && number.parse::<u8>().is_ok())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_bucket_and_the_region_are_extracted() {
        for (pattern, host, bucket, region) in [
            ("iam.amazonaws.com", "iam.amazonaws.com", None, None),
            ("logs.{region}.amazonaws.com", "logs.us-gov-west-1.amazonaws.com", None, Some("us-gov-west-1")),
            ("*.s3-{region}.amazonaws.com", "a.b.s3-eu-west-1.amazonaws.com", Some("a.b"), Some("eu-west-1")),
            ("*.s3.amazonaws.com", "reports.s3.amazonaws.com", Some("reports"), None),
        ] {
            assert_eq!(match_host(pattern, host), Some(HostParts { bucket, region }), "{host}");
        }
    }

    #[test]
    fn a_host_that_a_customer_controls_does_not_match() {
        for host in [
            "logs.s3-us-west-2.amazonaws.com",
            "logs.compute-1.amazonaws.com",
            "logs.execute-api.us-east-1.amazonaws.com",
            "logs.us-east-1.elb.amazonaws.com",
            "xlogs.us-east-1.amazonaws.com",
            "logs.us-east-1.amazonaws.com.example.com",
        ] {
            assert_eq!(match_host("logs.{region}.amazonaws.com", host), None, "{host}");
        }
    }
}

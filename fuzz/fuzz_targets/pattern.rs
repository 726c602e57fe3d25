#![no_main]

use muse::pattern::{Fields, Pattern, Subject};
use muse::url::Url;

libfuzzer_sys::fuzz_target!(|input: (&str, &str)| {
    let (rule, target) = input;
    let Ok(pattern) = rule.parse::<Pattern>() else { return };
    assert_eq!(pattern.to_string().parse::<Pattern>().unwrap(), pattern);
    let Ok(url) = format!("https://example.com/{target}").parse::<Url>() else { return };
    let mut fields = Fields::default();
    fields.add_place(url.fields().map(|(name, value)| (name.into(), Some(value.into()))));
    let subject = Subject::new("GET", url.path(), Some(target), &fields);
    assert!(!pattern.matches_all_forms(&subject) || pattern.matches_any_form(&subject));
});

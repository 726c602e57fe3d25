//! The links between the pages.

use super::*;

#[test]
fn every_link_in_the_manual_leads_to_a_file_and_the_readme_lists_every_page() {
    for page in pages::list_pages() {
        let text = read_text(&page);
        let targets = text.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.contains("://")) {
            assert!(page.parent().unwrap().join(target).exists(), "{}: {target}", page.display());
        }
        let name = page.strip_prefix(get_repository_root()).unwrap().to_str().unwrap();
        assert!(name == "README.md" || read_text(&get_repository_root().join("README.md")).contains(name), "{name}");
    }
}

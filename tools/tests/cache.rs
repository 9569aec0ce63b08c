use flow_tools::cache::{self, Inputs};

/// The names are this run's own, so that the user's cache has none of them.
#[test]
fn each_file_and_setting_is_part_of_the_key() {
    let unique = tempfile::tempdir().unwrap();
    let unique = unique.path().to_str().unwrap();
    let mut entries = Vec::new();
    let mut builds = |files: &[(&str, &str)], settings: &[&str]| {
        let inputs = Inputs { kind: "test", files: files.into(), settings: [settings, &[unique]].concat() };
        let mut has_built = false;
        let entry = cache::entry(&inputs, &["product"], |folder| {
            has_built = std::fs::write(folder.join("product"), "").is_ok();
            Ok(())
        });
        entries.push(entry.unwrap());
        has_built
    };
    let files = [("a.v", "wire a;")];
    assert!(builds(&files, &["-O3", "-g"]) && !builds(&files, &["-O3", "-g"]));
    assert!(builds(&files, &["-O2", "-g"]) && builds(&files, &["-O3-", "g"]));
    assert!(builds(&[("a.v", "wire b;")], &["-O3", "-g"]) && builds(&[("b.v", "wire a;")], &["-O3", "-g"]));
    entries.iter().for_each(|entry| _ = std::fs::remove_dir_all(entry));
}

use crate::harness::TestApp;

const SPEC: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/openapi.yaml");

#[test]
fn the_committed_spec_is_the_served_one() {
    let served = TestApp::start().try_get("/openapi.yaml").text;
    if std::env::var_os("UPDATE_SPEC").is_some() {
        std::fs::write(SPEC, &served).unwrap();
    }
    let committed = std::fs::read_to_string(SPEC).unwrap();
    assert!(served == committed, "openapi.yaml has drifted; run `UPDATE_SPEC=1 cargo test spec`");
}

#[test]
fn the_spec_s_browser_needs_nothing_from_elsewhere() {
    let app = TestApp::start();
    assert!(app.try_get("/docs").text.contains("swagger-ui-bundle.js"));
    assert_eq!(app.try_get("/docs/swagger-ui-bundle.js").status, 200);
    let settings = app.try_get("/docs/swagger-initializer.js").text;
    assert!(settings.contains("../openapi.yaml") && !settings.contains("http"), "{settings}");
}

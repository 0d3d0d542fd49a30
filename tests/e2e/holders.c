/* Who holds a site: its main root, its split between holders, and the path that carries most. */
#include "harness/harness.h"

static void record_holders(void) { assert_ok(RECORD("--", program("scans/holders"))); }

static const char *split_of(json_t *site) {
  GString *text = g_string_new(string_at(site, "root.name"));
  json_t *holders = json_at(site, "holders");
  for (size_t i = 0; i < json_array_size(holders); i++) {
    json_t *holder = json_array_get(holders, i);
    g_string_append_printf(text, " %s=%ld", string_at(holder, "path"), integer_at(holder, "bytes"));
  }
  return until_test_ends(g_string_free(text, FALSE));
}

/* The second `leaks` is answered from the index. */
static void expect_split(const char *function, const char *expected) {
  for (int i = 0; i < 2; i++) {
    json_t *leaks = REPORT("leaks", RECORDING, "--at", "snapshot:1", "--function", function);
    cr_expect_str_eq(split_of(json_at(leaks, "sites.0")), expected);
  }
  json_t *graph =
      REPORT("graph", RECORDING, "--retainers", "--at", "snapshot:1", "--function", function);
  cr_expect_str_eq(split_of(json_at(graph, "paths.0")), expected);
}

TestSuite(holders, .init = record_holders);

Test(holders, the_root_is_the_one_that_holds_most) {
  expect_split("put_entry", "most most=995000 a_few=3000 z_few=2000");
  const char *text = HEAPLEDGER("leaks", RECORDING, "--function", "put_entry").out;
  assert_contains(text, "held from the global `most` in holders, and from elsewhere:");
  assert_contains(text, "a_few");
}

Test(holders, a_variable_of_the_first_thread_is_no_nameless_mapping) {
  assert_contains(HEAPLEDGER("leaks", RECORDING, "--function", "put_local").out,
                  "held from the thread-local storage of thread");
}

Test(holders, fields_are_told_apart_and_elements_are_not) {
  expect_split("put_field", "server server.audit_log=750000 server.sessions=250000");
  expect_split("put_element", "array array=1000000");
  expect_split("put_slot", "large_array large_array=2000000");
}

Test(holders, a_cursor_or_a_frame_does_not_take_the_owners_place) {
  expect_split("put_queued", "queue queue=1000000");
  expect_split("put_owned", "owner owner=1000000");
}

Test(holders, the_path_is_the_one_that_carries_most) {
  json_t *graph = REPORT("graph", RECORDING, "--retainers", "--function", "make_payload");
  cr_assert_eq(integer_at(graph, "paths.0.blocks"), 999);
  const char *text =
      HEAPLEDGER("graph", RECORDING, "--retainers", "--function", "make_payload").out;
  const char *path = strstr(text, "still alive");
  assert_contains(path, "make_row");
  assert_lacks(path, "make_statistics");
}

Test(stripped_holders, are_places_in_the_module) {
  assert_ok(RUN("objcopy", "--strip-all", "--remove-section", ".note.gnu.build-id",
                program("leaks/global"), "bare"));
  assert_ok(RECORD("--", "./bare"));
  assert_contains(string_at(REPORT("leaks", RECORDING), "sites.1.holders.0.path"), "bare+0x");
}

Test(stripped_holders, are_offsets_without_debug_information) {
  assert_ok(RUN("strip", "--strip-debug", "-o", "bare", program("scans/holders")));
  assert_ok(RECORD("--", "./bare"));
  expect_split("put_field", "server server+0x10=750000 server+0x8=250000");
}

static json_t *growing(const char *function) {
  json_t *sites = json_at(REPORT("growth", RECORDING), "sites");
  for (size_t i = 0; i < json_array_size(sites); i++)
    if (site_matches(json_array_get(sites, i), function)) return json_array_get(sites, i);
  cr_assert_fail("%s does not grow", function);
  return NULL;
}

Test(growth_holders, come_from_the_last_scan_that_saw_the_site) {
  assert_ok(RECORD("--", program("scans/destroyed_cache"), "snapshots"));
  json_t *cache = growing("remember"), *lost = growing("forget");
  cr_assert_eq(integer_at(cache, "scan"), 3);
  cr_assert_str_eq(split_of(cache), "reply_cache reply_cache=2500000 a_survivor=2000");
  cr_assert_eq(integer_at(lost, "scan"), 4);
  cr_assert_eq(integer_at(lost, "lost_bytes"), 1500000);
  const char *text = assert_ok(HEAPLEDGER("growth", RECORDING)).out;
  assert_contains(text, "At snapshot 3, held from the global `reply_cache`");
  assert_contains(text, "At exit, 100% of it is lost.");
}

Test(growth_holders, are_not_guessed_from_what_is_left_at_exit) {
  assert_ok(RECORD("--", program("scans/destroyed_cache")));
  json_t *cache = growing("remember");
  cr_assert_eq(json_array_size(json_at(cache, "holders")), 0);
  assert_contains(string_at(cache, "holder_advice"), "heapledger snapshot PID");
  assert_contains(HEAPLEDGER("growth", RECORDING).out, "No scan saw what holds it.");
}

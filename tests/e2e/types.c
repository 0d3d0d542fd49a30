/* Blocks have their types, holders are the program's fields, and cycles name their links. */
#include "harness/harness.h"

#include <sys/stat.h>

#define PROGRAMS SOURCE_DIR "/tests/programs/names/"

static json_t *all_sites(void) {
  return json_at(REPORT("leaks", "--limit", "0", RECORDING), "sites");
}

static json_t *site_of(json_t *sites, const char *function) {
  for (size_t i = 0; i < json_array_size(sites); i++)
    if (site_matches(json_array_get(sites, i), function)) return json_array_get(sites, i);
  cr_assert_fail("no site of %s", function);
  return NULL;
}

static void expect_type(json_t *sites, const char *function, const char *expected) {
  cr_expect_str_eq(json_string_value(json_at(site_of(sites, function), "type")) ?: "none", expected,
                   "%s does not make %s", function, expected);
}

static void expect_cycle(json_t *sites, const char *function, const char *expected) {
  json_t *cycle = json_at(site_of(sites, function), "cycle");
  cr_expect_str_eq(until_test_ends(json_dumps(cycle, JSON_ENCODE_ANY | JSON_COMPACT)), expected);
}

static void expect_held(json_t *sites, const char *function, const char *path, int64_t expected) {
  int64_t bytes = 0;
  for (size_t i = 0; i < json_array_size(sites); i++) {
    json_t *site = json_array_get(sites, i), *holders = json_at(site, "holders");
    for (size_t j = 0; site_matches(site, function) && j < json_array_size(holders); j++)
      if (g_str_equal(string_at(json_array_get(holders, j), "path"), path))
        bytes += integer_at(json_array_get(holders, j), "bytes");
  }
  cr_expect_eq(bytes, expected, "%s holds %ld bytes", path, bytes);
}

static void expect_nothing_possible(void) {
  cr_expect_eq(integer_at(REPORT("leaks", RECORDING), "totals.possible.blocks"), 0);
}

/* ---- C --------------------------------------------------------------------------------------- */

Test(c_types, come_from_typed_pointers) {
  assert_ok(RECORD(program("names/fields")));
  json_t *sites = all_sites();
  expect_held(sites, "make_entry", "app.buckets", 5900 * 16);
  expect_held(sites, "make_key", "app.buckets[].key", 5900 * 100);
  expect_held(sites, "make_name", "app.rows[].name", 500);
  expect_type(sites, "make_rows", "Row[]");
  expect_type(sites, "make_name", "text");
  cr_expect_str_eq(string_at(site_of(sites, "make_entry"), "verdict"), "lost");
  expect_type(sites, "make_entry", "entry");
  expect_cycle(sites, "make_entry", "null");
  expect_cycle(sites, "lose_ring", "[\"block+0x8\",\"block+0x0\"]");
}

Test(c_types, are_not_guessed) {
  assert_ok(RECORD(program("names/fields")));
  json_t *sites = all_sites();
  for (Arguments maker = ARGS("make_job", "make_context", "make_fruit", "make_inside",
                              "make_disputed", "make_cast", "make_wrapped", "fill_basket");
       *maker; maker++)
    expect_type(sites, *maker, "none");
  expect_type(sites, "make_beside", "apple");
  expect_held(sites, "make_fruit", "app.fruit", 64);
  cr_expect_str_eq(string_at(site_of(sites, "make_inside"), "verdict"), "possible");
}

Test(c_types, do_not_depend_on_the_limit) {
  assert_ok(RECORD(program("names/detour")));
  for (Arguments limit = ARGS("1", "0"); *limit; limit++) {
    json_t *sites = json_at(REPORT("leaks", "--limit", *limit, RECORDING), "sites");
    expect_held(sites, "make_page", "app.shelf->page", 4000);
    expect_type(sites, "make_page", "page");
  }
}

static off_t index_bytes(void) {
  struct stat status;
  cr_assert_eq(stat(formatted("%s/heapledger.index", RECORDING), &status), 0);
  return status.st_size;
}

Test(c_types, are_found_once_for_all_limits_that_leave_nothing_out) {
  assert_ok(RECORD("--keep", "all", "--", program("names/fields")));
  json_t *few = REPORT("leaks", "--limit", "1", RECORDING);
  json_t *all = REPORT("leaks", "--limit", "1000", RECORDING);
  off_t remembered = index_bytes();
  cr_expect(json_equal(json_at(all, "sites"), all_sites()));
  cr_expect(json_equal(few, REPORT("leaks", "--limit", "1", RECORDING)));
  cr_expect_eq(index_bytes(), remembered);
}

Test(c_types, appear_once_debug_information_does) {
  assert_ok(RUN("strip", "--strip-debug", "-o", "bare", program("names/fields")));
  assert_ok(RECORD("./bare"));
  expect_type(all_sites(), "make_rows", "none");
  assert_ok(RUN("objcopy", "--only-keep-debug", program("names/fields"), "bare.debug"));
  expect_type(all_sites(), "make_rows", "Row[]");
}

/* ---- C++ ------------------------------------------------------------------------------------- */

static void expect_containers(void) {
  static const struct {
    const char *path;
    int payloads;
  } held[] = {{"server->in_vector", 3},
              {"server->in_deque", 700},
              {"server->in_list", 5},
              {"server->in_forward_list", 6},
              {"server->in_map[].reply", 70},
              {"server->in_hash_map[].reply", 80},
              {"server->in_wide_map[].reply", 9},
              {"server->shared->reply", 1},
              {"server->maybe.reply", 1},
              {"server->pair[].reply", 2},
              {"server->store->pages", 11},
              {"server->in_new_array[].reply", 12},
              {"server->context > DiskStore::pages", 14},
              {"singleton()::spare", 13}};
  json_t *sites = all_sites();
  for (size_t i = 0; i < G_N_ELEMENTS(held); i++)
    expect_held(sites, "make_payload", held[i].path, held[i].payloads * 1000L);
  expect_type(sites, "make_payload", "Payload");
  expect_type(sites, "open_pipe", "Pipe");
  expect_type(sites, "make_parser", "none");
  expect_type(sites, "make_walker", "none");
  expect_type(sites, "make_label", "none");
  expect_type(sites, "lose_family", "Parent");
  expect_type(sites, "lose_table", "Table");
  expect_cycle(sites, "lose_family", "[\"Parent::children\",\"Child::parent\"]");
  expect_cycle(sites, "lose_timer", "[\"Timer::self\"]");
  expect_cycle(sites, "lose_table", "null");
  expect_nothing_possible();
}

Test(cpp_types, fold_the_containers_of_libstdcxx) {
  assert_ok(RECORD(program("names/containers")));
  expect_containers();
  const char *text = assert_ok(HEAPLEDGER("leaks", RECORDING)).out;
  assert_contains(text, "of type Parent\n    in a cycle through Parent::children, Child::parent\n");
  assert_contains(text, "in containers, at server->in_deque\n");
}

Test(cpp_types, fold_the_containers_of_libcxx) {
  require_command("clang++");
  write_file("empty.cpp", "#include <cstddef>\nint main() {}\n");
  if (RUN("clang++", "-stdlib=libc++", "empty.cpp").status) cr_skip_test("libc++ is not installed");
  assert_ok(RUN("clang++", "-std=c++17", "-stdlib=libc++", "-g", PROGRAMS "containers.cpp"));
  assert_ok(RECORD("./a.out"));
  expect_containers();
}

Test(cpp_types, survive_in_a_pack) {
  assert_ok(RUN("cp", program("names/containers"), "copy"));
  assert_ok(RECORD("./copy"));
  assert_ok(HEAPLEDGER("pack", RECORDING));
  assert_ok(RUN("sh", "-c", "mkdir moved && mv copy " RECORDING "/*index* moved"));
  expect_containers();
  write_file(RECORDING "/types.pack", "damaged");
  assert_contains(warnings_of(REPORT("leaks", RECORDING)), "types.pack is unreadable");
}

static json_t *find_share(json_t *top, const char *type) {
  json_t *types = json_at(top, "types");
  for (size_t i = 0; i < json_array_size(types); i++)
    if (g_str_equal(string_at(json_array_get(types, i), "type"), type))
      return json_array_get(types, i);
  return NULL;
}

static json_t *share_of(json_t *top, const char *type) {
  json_t *share = find_share(top, type);
  cr_assert_not_null(share, "no block is a %s", type);
  return share;
}

Test(cpp_types, of_a_stripped_program_come_from_vtables) {
  assert_ok(RUN("strip", "-o", "bare", program("names/containers")));
  assert_ok(RECORD("./bare"));
  json_t *top = REPORT("top", "--by", "type", "--limit", "0", RECORDING);
  cr_expect_eq(integer_at(share_of(top, "Pipe"), "blocks"), 1);
  cr_expect_eq(integer_at(share_of(top, "Child"), "blocks"), 20);
  cr_expect_eq(integer_at(share_of(top, "{Visitor, ...}"), "blocks"), 1);
  cr_expect_null(find_share(top, "Reader"));
  expect_nothing_possible();
}

Test(cpp_types, are_not_those_of_a_first_member_without_debug_information) {
  assert_ok(RUN("strip", "--strip-debug", "-o", "bare", program("names/containers")));
  assert_ok(RECORD("./bare"));
  json_t *sites = all_sites();
  expect_type(sites, "open_pipe", "Pipe");
  expect_type(sites, "make_parser", "none");
  expect_type(sites, "make_walker", "{Visitor, ...}");
}

static int64_t bytes_of_type(json_t *top, const char *type) {
  json_t *share = find_share(top, type);
  return share ? integer_at(share, "bytes") : 0;
}

Test(cpp_types, are_not_those_of_a_template_that_lto_has_merged) {
  assert_ok(RECORD(program("names/merged")));
  json_t *top = REPORT("top", "--by", "type", "--limit", "0", RECORDING);
  int64_t apples = bytes_of_type(top, "Apple *[]"), pears = bytes_of_type(top, "Pear *[]");
  cr_expect(apples == 0 || apples == 128 * sizeof(void *), "%ld bytes of apples", apples);
  cr_expect(pears == 0 || pears == 1024 * sizeof(void *), "%ld bytes of pears", pears);
}

static void expect_old_blocks_named(const char *command) {
  require_snapshots();
  Child *child = child_start(ARGS(program("names/containers"), "wait"));
  const char *pid = formatted("%ld", child_await(child, "ready"));
  assert_ok(HEAPLEDGER(command, "-o", RECORDING, pid));
  json_t *top = REPORT("top", "--by", "type", "--limit", "0", RECORDING);
  child_finish(child);
  cr_expect_eq(integer_at(share_of(top, "Pipe"), "blocks"), 1);
  cr_expect_eq(integer_at(share_of(top, "Parent"), "blocks"), 20);
  cr_expect_str_eq(string_at(share_of(top, "Payload"), "holders.0.path"), "server->in_deque");
  cr_expect_eq(integer_at(share_of(top, "Payload"), "holders.0.bytes"), 700000);
}

Test(cpp_types, name_the_blocks_of_an_untraced_process) { expect_old_blocks_named("snapshot"); }

Test(cpp_types, name_the_blocks_from_before_an_attach) { expect_old_blocks_named("attach"); }

Test(cpp_types, are_ranked_and_are_columns) {
  assert_ok(RECORD(program("names/containers")));
  json_t *top = REPORT("top", "--by", "type", RECORDING);
  cr_expect_str_eq(string_at(top, "types.0.type"), "Payload");
  cr_expect_eq(integer_at(top, "types.0.bytes"), 927000);
  assert_contains(assert_ok(HEAPLEDGER("top", "--by", "type", RECORDING)).out, "): Payload\n");
  const char *query = "SELECT 'n=' || count(*) FROM retention_node "
                      "WHERE type = 'Payload' AND path = 'server->in_map[].reply'";
  assert_contains(assert_ok(HEAPLEDGER("sql", RECORDING, query)).out, "n=70");
  Outcome early = HEAPLEDGER("top", "--by", "type", "--at", "peak", RECORDING);
  assert_contains(assert_status(early, 2).err, "there is no whole scan");
}

/* ---- Rust ------------------------------------------------------------------------------------ */

Test(rust_types, fold_the_collections) {
  require_command("rustc");
  assert_ok(RUN("rustc", "-g", PROGRAMS "collections.rs"));
  assert_ok(RECORD("./collections"));
  json_t *sites = all_sites();
  expect_held(sites, "make_payload", "collections::STATE.in_vec", 3000);
  expect_held(sites, "make_payload", "collections::STATE.in_deque", 4000);
  expect_held(sites, "make_payload", "collections::STATE.in_list", 5000);
  expect_held(sites, "make_payload", "collections::STATE.in_hash_map[].reply", 600000);
  expect_held(sites, "make_payload", "collections::STATE.in_small_map[].reply", 2000);
  expect_held(sites, "make_payload", "collections::STATE.in_tree[].reply", 700000);
  expect_held(sites, "make_payload", "collections::STATE.in_slice[].reply", 8000);
  expect_held(sites, "make_payload", "collections::STATE.shared.reply", 1000);
  expect_type(sites, "lose_sessions", "(u64, u32)[]");
  expect_nothing_possible();
}

/* A recording that is cut or has a byte flipped gives its valid part and a warning, or a clear
 * error. It never gives other numbers in silence. */
#include "harness/harness.h"

#include <signal.h>

enum { SEED = 7, TRIALS = 60, HEAD_BYTES = 256, UNREADABLE = 2 };

typedef struct {
  const char *path;
  char *bytes;
  size_t size;
  json_t *process; /* What the summary says while it is intact. */
} Original;

static Original keep_original(const char *pattern) {
  Original original = {.path = files_matching(pattern)[0]};
  cr_assert_not_null(original.path);
  original.bytes = read_file(original.path, &original.size);
  original.process = json_at(REPORT("summary", RECORDING), "processes.0");
  return original;
}

static Original finished_trace(void) {
  assert_ok(RECORD("--no-scan", "--", program("subjects/server"), "40000"));
  return keep_original(RECORDING "/*.lz4");
}

/* Half of the damage goes to the start, where the headers are. */
static size_t random_offset(GRand *random, const Original *original) {
  return g_rand_int_range(random, 0, g_rand_boolean(random) ? HEAD_BYTES : (int)original->size);
}

/* Returns whether any of the events were reported. */
static bool check_damaged(const Original *original, size_t offset) {
  Outcome outcome = HEAPLEDGER("summary", RECORDING, "--json");
  if (outcome.status == UNREADABLE) {
    assert_contains(outcome.err, RECORDING);
    return false;
  }
  json_t *summary = parse_json(assert_ok(outcome).out);
  json_t *processes = json_at(summary, "processes");
  if (is_complete(summary)) {
    for (Arguments key = ARGS("allocations", "frees", "allocated_bytes", "live_bytes"); *key; key++)
      cr_assert_eq(sum_of(processes, *key), integer_at(original->process, *key),
                   "damage at %zu changes %s in silence", offset, *key);
  } else {
    cr_assert_str_not_empty(warnings_of(summary), "damage at %zu brings no warning", offset);
    cr_assert_leq(sum_of(processes, "allocations"), integer_at(original->process, "allocations"));
  }
  return sum_of(processes, "allocations") > 0;
}

Test(damaged, cut_trace) {
  Original trace = finished_trace();
  g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
  for (int i = 0; i < TRIALS; i++) {
    size_t size = i ? random_offset(random, &trace) : 0;
    write_bytes(trace.path, trace.bytes, size);
    check_damaged(&trace, size);
  }
  write_bytes(trace.path, trace.bytes, trace.size - 1);
  cr_assert(check_damaged(&trace, trace.size - 1), "the intact part is not reported");
  cr_assert_not(is_complete(REPORT("summary", RECORDING)));
}

Test(damaged, flipped_trace) {
  Original trace = finished_trace();
  g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
  int partly_read = 0;
  for (int i = 0; i < TRIALS; i++) {
    size_t offset = random_offset(random, &trace);
    char flip = (char)g_rand_int_range(random, 1, 256);
    trace.bytes[offset] ^= flip;
    write_bytes(trace.path, trace.bytes, trace.size);
    trace.bytes[offset] ^= flip;
    partly_read += check_damaged(&trace, offset);
  }
  cr_assert_gt(partly_read, 0);
}

static Original buffers_after_kill(void) {
  Child *server = child_start(PRELOAD_ARGS(program("subjects/server")));
  kill((pid_t)child_await(server, "ready"), SIGKILL);
  child_finish(server);
  return keep_original(RECORDING "/.*.buffers");
}

Test(damaged, cut_buffers) {
  Original buffers = buffers_after_kill();
  g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
  for (int i = 0; i < TRIALS; i++) {
    size_t size = random_offset(random, &buffers);
    write_bytes(buffers.path, buffers.bytes, size);
    check_damaged(&buffers, size);
  }
}

Test(damaged, missing_buffers) {
  cr_assert_eq(remove(buffers_after_kill().path), 0);
  cr_assert_not(is_complete(REPORT("summary", RECORDING)));
}

Test(damaged, foreign_files) {
  write_file("text.lz4", "This is not a recording.\n");
  assert_ok(RUN("lz4", "-zq", "text.lz4", "other.lz4"));
  assert_ok(RUN("sh", "-c", "mkdir empty && mkfifo pipe.lz4"));
  for (Arguments path = ARGS("text.lz4", "other.lz4", "empty", "pipe.lz4", "absent"); *path; path++)
    assert_contains(assert_status(HEAPLEDGER("summary", *path), UNREADABLE).err, *path);
}

#include "attachment.h"

Child *subject;
const char *subject_pid;

void launch(Arguments command) {
  require_snapshots();
  subject = child_start(command);
  subject_pid = formatted("%ld", child_await(subject, "ready"));
}

void launch_service(void) { launch(ARGS(program("attach/service"))); }

long step(const char *commands) {
  child_send(subject, formatted("%s\n", commands));
  return child_await(subject, "done");
}

void attach(const char *recording) {
  assert_ok(HEAPLEDGER("attach", subject_pid, "-o", recording));
}

void detach(void) { assert_ok(HEAPLEDGER("detach", subject_pid)); }

void record_step(const char *recording, const char *commands) {
  attach(recording);
  step(commands);
  detach();
}

void finish(void) { cr_assert_str_eq(assert_ok(child_finish(subject)).err, ""); }

const char *in_proc(const char *name) { return formatted("/proc/%s/%s", subject_pid, name); }

int64_t allocations(const char *recording, const char *pattern) {
  json_t *top = REPORT("top", recording, "--by", "count", "--limit", "0");
  return sum_matching(json_at(top, "sites"), pattern, "blocks");
}

int64_t bytes_judged(const char *recording, const char *verdict, const char *pattern) {
  json_t *sites = json_at(REPORT("leaks", recording, "--limit", "0"), "sites");
  int64_t bytes = 0;
  for (size_t i = 0; i < json_array_size(sites); i++) {
    json_t *site = json_array_get(sites, i);
    bool matches =
        pattern ? site_matches(site, pattern) : json_is_true(json_at(site, "before_attach"));
    if (matches && strcmp(string_at(site, "verdict"), verdict) == 0)
      bytes += integer_at(site, "bytes");
  }
  return bytes;
}

json_t *assert_no_anomaly(const char *recording) {
  json_t *summary = REPORT("summary", recording, "--limit", "0");
  cr_assert_eq(sum_of(json_at(summary, "processes"), "unmatched_frees"), 0);
  cr_assert_eq(sum_of(json_at(summary, "processes"), "overlaps"), 0);
  return summary;
}

void assert_one_work(const char *recording) {
  cr_assert_eq(allocations(recording, "parse_requests<main"), 5000);
  cr_assert_eq(bytes_judged(recording, "lost", "lose_replies"), 30 * 700);
  cr_assert_eq(bytes_judged(recording, "reachable", "keep_sessions"), 20 * 400);
  json_t *summary = assert_no_anomaly(recording);
  cr_assert(is_complete(summary), "%s", warnings_of(summary));
}

void assert_children(const char *recording) {
  cr_assert_eq(bytes_judged(recording, "lost", "lose_in_child"), 7500);
  cr_assert_eq(bytes_judged(recording, "lost", "lose_after_exec"), 3 * 3300);
}

bool is_recorded(long process) {
  return strstr(read_file(formatted("/proc/%ld/maps", process), NULL), ".buffers") != NULL;
}

/* `watch`, in a terminal that tmux provides, and into a pipe. */
#include "harness/harness.h"

#include <signal.h>

enum { MOST_LOOKS = 1500, LOOK_US = 20000 };

#define TMUX(...) RUN("tmux", "-u", "-S", "terminal", "-f", "/dev/null", __VA_ARGS__)

static Child *service;
static long service_pid;

static void start_service(void) {
  service = child_start(RECORD_ARGS("--", program("workflow/service")));
  service_pid = child_await(service, "ready");
}

/* In the foreground, so that it ends with the test. Before tmux 3.2 it ends with its session. */
static void start_server(void) {
  if (RUN("tmux", "-D", "-V").status) return;
  child_start(ARGS("tmux", "-D", "-S", "terminal", "-f", "/dev/null"));
  for (int i = 0; i < MOST_LOOKS && !count_files("terminal"); i++) g_usleep(LOOK_US);
}

static void open_terminal(void) {
  require_command("tmux");
  start_service();
  start_server();
  const char *script =
      "trap : INT; stty -g >before; "
      "LC_ALL=C.UTF-8 \"$0\" watch --interval 50ms " RECORDING
      "; status=$?; stty -g | cmp before && echo left with $status; exec sleep 120";
  assert_ok(TMUX("new-session", "-d", "-x", "120", "-y", "40", "-c", scratch_directory(), "sh",
                 "-c", script, HEAPLEDGER_PATH));
}

static const char *await_screen(const char *pattern) {
  const char *screen = "";
  for (int i = 0; i < MOST_LOOKS; i++, g_usleep(LOOK_US)) {
    screen = assert_ok(TMUX("capture-pane", "-p")).out;
    if (g_regex_match_simple(pattern, screen, G_REGEX_MULTILINE, 0)) return screen;
  }
  cr_assert_fail("the screen never showed %s:\n%s", pattern, screen);
  return screen;
}

static const char *press(const char *key, const char *pattern) {
  assert_ok(TMUX("send-keys", key));
  return await_screen(pattern);
}

static void leave(void) {
  press("q", "^left with 0$");
  assert_ok(child_finish(service));
}

Test(watch, follows_the_program_and_sorts) {
  open_terminal();
  assert_lacks(await_screen("3.00 MiB +1 .* load_table"), "remember_request");
  child_send(service, "\n\n");
  const char *screen = await_screen("195 KiB +200 +\\+195 KiB .* remember_request");
  assert_contains(screen, "█");
  assert_contains(screen, "is still running");
  press("b", "by blocks\n.*remember_request.*\n.*load_table");
  press("Enter", "stack of 195 KiB in 200 blocks.*\n(.*\n)*.*main +service.c:\\d+");
  press("Escape", "Sites, by blocks");
  press("c", "Categories, by blocks\n.* 201 .*service");
  press("Enter", "Sites of one category.*\n.*remember_request");
  leave();
}

Test(watch, ends_by_the_signal_of_ctrl_c_with_the_terminal_as_it_was) {
  open_terminal();
  await_screen("load_table");
  press("C-c", "left with 130$");
  assert_ok(child_finish(service));
}

/* It is held still while the program starts, so that a slow start takes none of its patience. */
Test(watch, waits_for_a_recording_to_begin) {
  Child *watch = child_start(ARGS(HEAPLEDGER_PATH, "watch", RECORDING));
  const char *status = formatted("/proc/%d/status", child_pid(watch));
  while (!g_regex_match_simple("State:.[SZ]", read_file(status, NULL), 0, 0)) g_usleep(1000);
  kill(child_pid(watch), SIGSTOP);
  assert_ok(RECORD("--", program("workflow/shop")));
  kill(child_pid(watch), SIGCONT);
  assert_contains(assert_ok(child_finish(watch)).out, "load_prices");
}

Test(watch, picks_a_process) {
  open_terminal();
  await_screen("One of 2 processes");
  press("p", formatted("Processes, by size\n.* %ld .*\n +4.88 KiB", service_pid));
  assert_ok(TMUX("send-keys", "Down"));
  assert_lacks(press("Enter", "4.88 KiB +1 .* fill_buffer"), "load_table");
  leave();
}

Test(watch, takes_a_snapshot) {
  require_snapshots();
  open_terminal();
  await_screen("load_table");
  press("S", formatted("^Snapshot 1 of process %ld", service_pid));
  cr_assert_geq(
      integer_at(REPORT("leaks", RECORDING, "--at", "snapshot:1"), "totals.reachable.bytes"),
      3 << 20);
  leave();
}

Test(watch, survives_any_size_and_the_end_of_the_program) {
  open_terminal();
  await_screen("load_table");
  for (Arguments size = ARGS("2", "11", "200"); *size; size++) {
    assert_ok(TMUX("resize-window", "-x", *size, "-y", *size));
    await_screen("\\Ase");
  }
  await_screen("load_table");
  assert_ok(child_finish(service));
  await_screen("exited with status 0");
  press("q", "^left with 0$");
}

Test(watch, says_what_it_counts) {
  assert_ok(RECORD("--sample", "4k", "--", program("workflow/shop")));
  const char *text = assert_ok(HEAPLEDGER("watch", RECORDING, "--function", "main")).out;
  assert_contains(text, "Estimated from samples.");
  assert_contains(text, "function 'main'");
}

Test(watch, prints_plain_text_into_a_pipe_until_the_end) {
  start_service();
  Child *watch = child_start(ARGS("sh", "-c",
                                  "\"$0\" watch --interval 50ms " RECORDING
                                  " | tee log | sed -un 's/.*load_table.*/seen/p'",
                                  HEAPLEDGER_PATH));
  child_await(watch, "seen");
  child_send(service, "\n");
  assert_ok(child_finish(service));
  assert_ok(child_finish(watch));
  const char *log = read_file("log", NULL);
  assert_contains(log, "is still running");
  assert_contains(strstr(log, "exited with status 0") ?: "", "remember_request");
  assert_lacks(log, "\033");
}

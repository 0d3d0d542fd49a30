/* Runs commands against a deadline, and collects what they print. */
#include "harness.h"

#include <poll.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { TIMEOUT_SECONDS = 60 * SLOWDOWN, READ_BYTES = 64 * 1024, WAIT_STEP_MICROSECONDS = 200 };
enum { OUT, ERR, OUTPUTS };

struct Child {
  const char *name;
  GPid pid;
  bool reaped;
  int input;
  struct pollfd pipes[OUTPUTS]; /* The descriptor is -1 once the output has ended. */
  GString *text[OUTPUTS];
  size_t next_line; /* Where child_await goes on in the text of OUT. */
  gint64 deadline;
};

static GSList *children;

Arguments joined(Arguments first, Arguments second) {
  GPtrArray *all = g_ptr_array_new();
  for (; *first; first++) g_ptr_array_add(all, (char *)*first);
  for (; *second; second++) g_ptr_array_add(all, (char *)*second);
  g_ptr_array_add(all, NULL);
  return until_test_ends(g_ptr_array_free(all, false));
}

/* Until a child is reaped, the number of its group cannot belong to anyone else. */
static void kill_children(void) {
  for (GSList *link = children; link; link = link->next) {
    const Child *child = link->data;
    if (!child->reaped) kill(-child->pid, SIGKILL);
  }
}

/* Settings of whoever runs the tests would change the allocator, the recorder or the reports. */
__attribute__((constructor)) static void clean_environment(void) {
  g_auto(GStrv) names = g_listenv();
  for (char **name = names; *name; name++) {
    if (g_regex_match_simple(
            "^(HEAPLEDGER_|MALLOC_|GLIBC_TUNABLES|LD_PRELOAD|DEBUGINFOD_|NO_COLOR|COLUMNS)", *name,
            0, 0))
      g_unsetenv(*name);
  }
}

static void prepare_child(void *unused) {
  (void)unused;
  setsid();
  admit_snapshots();
  setrlimit(RLIMIT_CORE, &(struct rlimit){0});
  for (int number = 1; number < NSIG; number++) (void)signal(number, SIG_DFL);
}

Child *child_start(Arguments command) {
  scratch_directory();
  if (!children) cr_assert_eq(atexit(kill_children), 0);
  Child *child = g_new0(Child, 1);
  GError *error = NULL;
  bool started = g_spawn_async_with_pipes(
      NULL, (char **)command, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, prepare_child,
      NULL, &child->pid, &child->input, &child->pipes[OUT].fd, &child->pipes[ERR].fd, &error);
  child->reaped = !started;
  children = g_slist_prepend(children, child);
  cr_assert(started, "%s", error ? error->message : "");

  child->name = until_test_ends(g_strjoinv(" ", (char **)command));
  for (int i = 0; i < OUTPUTS; i++) {
    child->pipes[i].events = POLLIN;
    child->text[i] = g_string_new(NULL);
  }
  return child;
}

pid_t child_pid(const Child *child) { return child->pid; }

/* Each wait has its own, since a child may serve a long test on a busy machine. */
static void set_deadline(Child *child) {
  child->deadline = g_get_monotonic_time() + (gint64)TIMEOUT_SECONDS * G_USEC_PER_SEC;
}

static int milliseconds_left(const Child *child) {
  gint64 left = (child->deadline - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
  if (left <= 0) cr_assert_fail("`%s` hangs:\n%.4000s", child->name, child->text[ERR]->str);
  return (int)left;
}

static void read_pipe(struct pollfd *pipe, GString *text) {
  char bytes[READ_BYTES];
  ssize_t size = read(pipe->fd, bytes, sizeof bytes);
  if (size > 0) {
    g_string_append_len(text, bytes, size);
  } else {
    close(pipe->fd);
    pipe->fd = -1;
  }
}

/* Waits for more output. Returns false once there can be none. */
static bool read_more(Child *child) {
  if (child->pipes[OUT].fd < 0 && child->pipes[ERR].fd < 0) return false;
  if (poll(child->pipes, OUTPUTS, milliseconds_left(child)) <= 0) return true;
  for (int i = 0; i < OUTPUTS; i++)
    if (child->pipes[i].revents) read_pipe(&child->pipes[i], child->text[i]);
  return true;
}

/* Returns the next whole line of stdout, which is valid until more is read, or NULL at the end. */
static const char *next_line(Child *child) {
  while (!strchr(child->text[OUT]->str + child->next_line, '\n'))
    if (!read_more(child)) return NULL;
  const char *line = child->text[OUT]->str + child->next_line;
  child->next_line += strcspn(line, "\n") + 1;
  return line;
}

long child_await(Child *child, const char *word) {
  size_t length = strlen(word);
  set_deadline(child);
  for (const char *line = next_line(child); line; line = next_line(child)) {
    if (!g_str_has_prefix(line, word)) continue;
    if (line[length] == '\n') return 0;
    if (line[length] == ' ') return strtol(line + length, NULL, 10);
  }
  cr_assert_fail("`%s` never said \"%s\":\n%.2000s%.2000s", child->name, word,
                 child->text[OUT]->str, child->text[ERR]->str);
  return 0;
}

void child_send(Child *child, const char *text) {
  cr_assert_eq(write(child->input, text, strlen(text)), (ssize_t)strlen(text));
}

Outcome child_finish(Child *child) {
  close(child->input);
  set_deadline(child);
  while (read_more(child)) continue;
  int status = 0;
  while (waitpid(child->pid, &status, WNOHANG) == 0 && milliseconds_left(child))
    g_usleep(WAIT_STEP_MICROSECONDS);
  child->reaped = true;
  return (Outcome){.status = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status),
                   .out = child->text[OUT]->str,
                   .err = child->text[ERR]->str};
}

Outcome run_command(Arguments command) { return child_finish(child_start(command)); }

Outcome assert_status(Outcome outcome, int status) {
  cr_assert_eq(outcome.status, status, "the status is %d, not %d:\n%.2000s%.4000s", outcome.status,
               status, outcome.out, outcome.err);
  return outcome;
}

Outcome assert_ok(Outcome outcome) { return assert_status(outcome, 0); }

void require_command(const char *name) {
  if (!until_test_ends(g_find_program_in_path(name))) cr_skip_test("%s is not installed", name);
}

pid_t first_child_of(pid_t parent) {
  const char *children = read_file(formatted("/proc/%d/task/%d/children", parent, parent), NULL);
  return (pid_t)g_ascii_strtoll(children, NULL, 10);
}

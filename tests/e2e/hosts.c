/* Awkward but legitimate programs must run unharmed and be traced exactly.
 *
 * Each program in tests/programs/hosts runs untraced, under `record` and under the bare preload,
 * and must print the same and end the same way. Its recording must be valid lz4 and complete, with
 * no unmatched frees and no overlaps. HOST=NAME in the environment picks one program.
 *
 * Lines of a program's first comment say the rest, and each may be repeated.
 *
 *   env: NAME=VALUE...        Environment variables. BUILD_DIR stands for the program's directory.
 *   ulimit: OPTION VALUE      A limit that is set before anything starts, the recorder included.
 *   run: [ARG...] [-> END]    One run. END is an exit status or a signal's name, by default 0.
 *   only: root                Other users skip it.
 *   allow: incomplete         The recording may fall short, as long as it says so.
 *   expect: live STACK BYTES  What is allocated at the end on matching stacks, over all images.
 *   expect: peak STACK BYTES  The same at the peak.
 *   expect: on CPU live ...   As `live`, but only where `uname -m` says so.
 *   expect: allocations N     At least N allocations were recorded.
 *   expect: warning WORD      The recording is incomplete, and a warning has this word. */
#include "harness/harness.h"

#include <criterion/parameterized.h>
#include <signal.h>
#include <sys/utsname.h>
#include <unistd.h>

#define HOSTS_DIR SOURCE_DIR "/tests/programs/hosts"

enum { MAX_HOSTS = 256, MAX_NAME = 64 };

/* Criterion copies parameters to the test's process byte by byte, so this holds no pointer. */
typedef struct {
  char file[MAX_NAME];
} HostFile;

typedef struct {
  const char *name, *path, *comment;
  const char *trial; /* Names the current run in messages. */
} Host;

typedef enum { UNTRACED, BY_RECORD, BY_PRELOAD } Launcher;

/* ---- The first comment ---------------------------------------------------------------------- */

static Arguments words_of(const char *text) {
  g_auto(GStrv) parts = g_strsplit(text, " ", 0);
  Arguments words = until_test_ends(g_new0(char *, 1));
  for (char **part = parts; *part; part++)
    if (**part) words = joined(words, ARGS(formatted("%s", *part)));
  return words;
}

/* What follows `key` on each line that starts with it. */
static Arguments lines_of(const Host *host, const char *key) {
  const char *start = formatted("\n * %s", key);
  Arguments lines = words_of("");
  for (const char *at = strstr(host->comment, start); at; at = strstr(at, start)) {
    at += strlen(start);
    lines = joined(lines, ARGS(formatted("%.*s", (int)strcspn(at, "\n"), at)));
  }
  return lines;
}

static bool says(const Host *host, const char *line) { return *lines_of(host, line) != NULL; }

static int status_named(const char *end) {
  static const char *const names[] = {
      [SIGABRT] = "SIGABRT", [SIGBUS] = "SIGBUS",   [SIGINT] = "SIGINT",
      [SIGKILL] = "SIGKILL", [SIGPIPE] = "SIGPIPE", [SIGSEGV] = "SIGSEGV",
      [SIGTERM] = "SIGTERM", [SIGXFSZ] = "SIGXFSZ", [SIGSYS] = "SIGSYS"};
  for (int number = 1; number < (int)G_N_ELEMENTS(names); number++)
    if (names[number] && strstr(end, names[number])) return -number;
  cr_assert_null(strstr(end, "SIG"), "%s is not in the list of signals", end);
  return (int)strtol(end, NULL, 10);
}

/* ---- Running -------------------------------------------------------------------------------- */

static Arguments environment_of(const Host *host, Launcher launcher) {
  const char *directory = until_test_ends(g_path_get_dirname(host->path));
  GString *text = g_string_new(NULL);
  for (Arguments line = lines_of(host, "env:"); *line; line++) g_string_append(text, *line);
  if (launcher == BY_PRELOAD) {
    if (!g_string_replace(text, "LD_PRELOAD=", "LD_PRELOAD=RECORDER:", 1))
      g_string_append(text, " LD_PRELOAD=RECORDER");
    g_string_append(text, " HEAPLEDGER_OUTPUT=" RECORDING);
  }
  Arguments command = ARGS("env");
  for (Arguments word = words_of(until_test_ends(g_string_free(text, false))); *word; word++) {
    GString *variable = g_string_new(*word);
    g_string_replace(variable, "BUILD_DIR", preloadable(directory), 0);
    g_string_replace(variable, "RECORDER", preloadable(RECORDER_PATH), 1);
    command = joined(command, ARGS(until_test_ends(g_string_free(variable, false))));
  }
  return joined(command, words_of(""));
}

/* Runs the program in a new, empty directory, which stays the current one. */
static Outcome launch(const Host *host, Launcher launcher, Arguments arguments) {
  g_autofree char *directory = g_build_filename(scratch_directory(), "XXXXXX", NULL);
  cr_assert(g_mkdtemp(directory) && chdir(directory) == 0);

  Arguments command = joined(ARGS(host->path), arguments);
  if (launcher == BY_RECORD) command = joined(RECORD_ARGS("--"), command);
  command = joined(environment_of(host, launcher), command);
  for (Arguments limit = lines_of(host, "ulimit:"); *limit; limit++)
    command = joined(ARGS("sh", "-c", formatted("ulimit%s && exec \"$@\"", *limit), "sh"), command);
  return run_command(command);
}

/* ---- Checking ------------------------------------------------------------------------------- */

static void expect_bytes(const Host *host, const char *order) {
  struct utsname system;
  uname(&system);
  Arguments lines = joined(lines_of(host, formatted("expect: %s ", order)),
                           lines_of(host, formatted("expect: on %s %s ", system.machine, order)));
  if (!*lines) return;
  json_t *sites = json_at(REPORT("top", RECORDING, "--by", order, "--limit", "0"), "sites");
  for (; *lines; lines++) {
    Arguments words = words_of(*lines);
    int64_t bytes = sum_matching(sites, words[0], "bytes");
    cr_expect_eq(bytes, strtol(words[1], NULL, 10), "%s: %s %s is %ld, not %s", host->trial, order,
                 words[0], bytes, words[1]);
  }
}

static void expect_exact(const Host *host, json_t *processes) {
  expect_bytes(host, "live");
  expect_bytes(host, "peak");
  for (Arguments key = ARGS("unmatched_frees", "overlaps"); *key; key++)
    cr_expect_eq(sum_of(processes, *key), 0, "%s: %ld %s", host->trial, sum_of(processes, *key),
                 *key);
  for (Arguments least = lines_of(host, "expect: allocations "); *least; least++)
    cr_expect_geq(sum_of(processes, "allocations"), strtol(*least, NULL, 10),
                  "%s: fewer than %s allocations", host->trial, *least);
}

static void check_recording(const Host *host) {
  Outcome outcome = HEAPLEDGER("summary", RECORDING, "--json");
  cr_assert_eq(outcome.status, 0, "%s: %s", host->trial, outcome.err);
  json_t *summary = parse_json(outcome.out);
  const char *warnings = warnings_of(summary);
  for (Arguments word = lines_of(host, "expect: warning "); *word; word++)
    cr_expect(!is_complete(summary) && strstr(warnings, *word), "%s: nothing says \"%s\" in: %s",
              host->trial, *word, warnings);

  if (!is_complete(summary) && says(host, "allow: incomplete")) {
    cr_expect_str_not_empty(warnings, "%s: incomplete, with no reason given", host->trial);
    return;
  }
  cr_expect(is_complete(summary) || says(host, "expect: warning"), "%s: incomplete: %s",
            host->trial, warnings);
  expect_exact(host, json_at(summary, "processes"));
  assert_ok(run_command(joined(ARGS("lz4", "-tqm"), files_matching(RECORDING "/*.lz4"))));
}

static void check_run(Host *host, const char *line) {
  const char *arrow = strstr(line, "->");
  Arguments arguments = words_of(arrow ? formatted("%.*s", (int)(arrow - line), line) : line);
  Outcome untraced = launch(host, UNTRACED, arguments);
  cr_assert_eq(untraced.status, arrow ? status_named(arrow + 2) : 0,
               "%s%s, untraced: status %d: %s", host->name, line, untraced.status, untraced.out);

  for (Launcher launcher = BY_RECORD; launcher <= BY_PRELOAD; launcher++) {
    host->trial =
        formatted("%s%s, %s", host->name, line, launcher == BY_RECORD ? "record" : "preload");
    Outcome traced = launch(host, launcher, arguments);
    cr_assert(traced.status == untraced.status && strcmp(traced.out, untraced.out) == 0,
              "%s: status %d after\n%s%s\nand not %d after\n%s", host->trial, traced.status,
              traced.out, traced.err, untraced.status, untraced.out);
    check_recording(host);
  }
}

ParameterizedTestParameters(hosts, run_unharmed_and_are_traced_exactly) {
  static HostFile files[MAX_HOSTS];
  g_autofree char *pattern = g_strconcat(g_getenv("HOST") ?: "*", ".c*", NULL);
  g_autoptr(GDir) directory = g_dir_open(HOSTS_DIR, 0, NULL);
  size_t count = 0;
  for (const char *file = g_dir_read_name(directory); file; file = g_dir_read_name(directory)) {
    g_assert(count < MAX_HOSTS);
    if (g_pattern_match_simple(pattern, file)) g_strlcpy(files[count++].file, file, MAX_NAME);
  }
  return cr_make_param_array(HostFile, files, count);
}

ParameterizedTest(HostFile *source, hosts, run_unharmed_and_are_traced_exactly) {
  Host host = {.name = formatted("%.*s", (int)strcspn(source->file, "."), source->file)};
  host.path = program(formatted("hosts/%s", host.name));
  host.comment = read_file(formatted(HOSTS_DIR "/%s", source->file), NULL);
  cr_assert(says(&host, "expect:"), "%s expects nothing", host.name);
  if (says(&host, "only: root") && geteuid() != 0) cr_skip_test("%s needs root", host.name);

  Arguments runs = lines_of(&host, "run:");
  if (!*runs) check_run(&host, "");
  for (; *runs; runs++) check_run(&host, *runs);
}

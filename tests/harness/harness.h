/* What the tests share. Criterion runs each test in a process of its own, so a test may change its
 * environment and limits freely. Whatever the harness returns lives until the test ends, and any
 * call that cannot do its job fails the test with the reason. */
#ifndef HEAPLEDGER_TESTS_HARNESS_H
#define HEAPLEDGER_TESTS_HARNESS_H

#include <criterion/criterion.h>
#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/types.h>

#define HEAPLEDGER_PATH BINARY_DIR "/heapledger"
#define RECORDER_PATH BINARY_DIR "/libheapledger.so"

/* ---- Files and text (scratch.c) ------------------------------------------------------------- */

/* Makes an empty directory the current one, once a test, and removes it when the test ends. Every
 * helper that starts a program or writes a file calls this, so tests just use relative paths. */
const char *scratch_directory(void);

/* Takes over a block from g_malloc, and frees it when the test ends. */
void *until_test_ends(void *block);

const char *formatted(const char *format, ...) G_GNUC_PRINTF(1, 2);

void write_file(const char *path, const char *text);
void write_bytes(const char *path, const void *bytes, size_t size);

/* The content is followed by a NUL. `size` may be NULL. */
char *read_file(const char *path, size_t *size);

/* The paths that match a shell pattern, sorted and ended by NULL. */
const char *const *files_matching(const char *pattern);
size_t count_files(const char *pattern);

void assert_contains(const char *text, const char *wanted);
void assert_lacks(const char *text, const char *unwanted);

/* ---- Commands (command.c) ------------------------------------------------------------------- */

typedef const char *const *Arguments; /* Ended by NULL. */
#define ARGS(...) ((const char *const[]){__VA_ARGS__, NULL})
Arguments joined(Arguments first, Arguments second);

typedef struct {
  int status; /* The exit status, or minus the signal that killed it. */
  const char *out, *err;
} Outcome;

/* A running command, in a process group of its own that is killed if the test ends first. */
typedef struct Child Child;

Child *child_start(Arguments command);
pid_t child_pid(const Child *child);
/* The first child of a process's main thread, or 0. */
pid_t first_child_of(pid_t parent);

/* Waits for the next line of its stdout that is "WORD" or "WORD NUMBER", and returns the number. */
long child_await(Child *child, const char *word);
void child_send(Child *child, const char *text);

/* Closes its stdin, and waits until it has ended and its descendants have closed their output. */
Outcome child_finish(Child *child);

/* Runs a command with an empty stdin. One that takes over a minute fails the test. */
Outcome run_command(Arguments command);
#define RUN(...) run_command(ARGS(__VA_ARGS__))
#define HEAPLEDGER(...) RUN(HEAPLEDGER_PATH, __VA_ARGS__)

/* Both return the outcome, and show its stderr if the status is another. */
Outcome assert_status(Outcome outcome, int status);
Outcome assert_ok(Outcome outcome);

/* Skips the test unless the command is on the PATH. */
void require_command(const char *name);

/* ---- Permissions (permissions.c) ------------------------------------------------------------ */

/* Whether a process may trace its child, as the exit scan needs to stop threads. */
bool may_use_ptrace(void);

/* Lets `heapledger snapshot` attach to the commands that start from now on, or skips the test.
 * Yama does not pass that on to the processes that they fork. */
void require_snapshots(void);

/* For command.c, in a new child. */
void admit_snapshots(void);

/* ---- Recording (recording.c) ---------------------------------------------------------------- */

#define RECORDING "recording"

/* The path of tests/programs/GROUP/NAME.c once built, for "GROUP/NAME". Skips the test if the
 * toolchain lacks what the program needs. */
const char *program(const char *name);

/* Another path to a file in the build tree, without the spaces at which LD_PRELOAD is split. */
const char *preloadable(const char *path);

/* "LD_PRELOAD=...", for a library in the build tree. */
const char *preload_variable(const char *library);

/* Commands that record into RECORDING, for RUN and child_start. `record` options may come first:
 * RECORD("--no-scan", "--", program("hosts/daemon")). */
#define RECORD_ARGS(...) ARGS(HEAPLEDGER_PATH, "record", "-o", RECORDING, __VA_ARGS__)
#define PRELOAD_ARGS(...)                                                                          \
  ARGS("env", "HEAPLEDGER_OUTPUT=" RECORDING, preload_variable(RECORDER_PATH), __VA_ARGS__)
#define RECORD(...) run_command(RECORD_ARGS(__VA_ARGS__))
#define PRELOAD(...) run_command(PRELOAD_ARGS(__VA_ARGS__))

/* Waits until the program prints "ready PID", takes a snapshot, and sends a line to let it go on.
 */
void snapshot_when_ready(Child *child);

/* ---- Reports (report.c) --------------------------------------------------------------------- */

/* Runs `heapledger ARGUMENT... --json`, which must succeed: REPORT("summary", RECORDING). A ledger
 * in it must not count more than RSS. */
json_t *run_report(Arguments arguments);
#define REPORT(...) run_report(ARGS(__VA_ARGS__))

json_t *parse_json(const char *text);

/* A path is keys and indexes with dots between, such as "processes.0.pid". It must exist. */
json_t *json_at(json_t *root, const char *path);
int64_t integer_at(json_t *root, const char *path);
const char *string_at(json_t *root, const char *path);

/* The sum of the integer `key` over an array of objects. */
int64_t sum_of(json_t *array, const char *key);

/* "f<g<h" matches a site whose stack has f, g further out, and h further out still. Names are
 * compared without namespaces, template arguments, parameters and clone suffixes. */
bool site_matches(json_t *site, const char *pattern);

/* The sum of `key`, such as "bytes", over the sites in the array that match. */
int64_t sum_matching(json_t *sites, const char *pattern, const char *key);

/* A report's warnings, one a line. */
const char *warnings_of(json_t *report);

/* Whether a summary has processes, and says of each that no event is missing. */
bool is_complete(json_t *summary);

/* The sites of `top --by live`, all of them. */
json_t *live_sites(const char *recording);

/* What RECORDING has live at its end under a function, given as for --function. */
int64_t live_bytes_under(const char *function);

#endif

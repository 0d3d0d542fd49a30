/* No text of the program's, and none that the user types, reaches a terminal as a control. Text
 * fits the terminal's width. */
#include "harness/harness.h"

#include <fcntl.h>
#include <unistd.h>

#define TITLE "\033]0;"
#define C1_CONTROL "\xc2\x9b"
#define RIGHT_TO_LEFT "\xe2\x80\xae" // NOLINT(misc-misleading-bidirectional)
#define HOSTILE "x" TITLE "\007" C1_CONTROL RIGHT_TO_LEFT "y"

/* Both its outputs, as a terminal gets them. */
static const char *on_terminal(const char *arguments) {
  int master = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
  cr_assert(master >= 0 && unlockpt(master) == 0);
  const char *script = formatted("exec >%s 2>&1; H=$1; \"$0\" %s", ptsname(master), arguments);
  Child *child = child_start(ARGS("sh", "-c", script, HEAPLEDGER_PATH, HOSTILE));
  GString *text = g_string_new(NULL);
  char piece[4096];
  for (ssize_t got; (got = read(master, piece, sizeof piece)) > 0;)
    g_string_append_len(text, piece, got);
  close(master);
  child_finish(child);
  return until_test_ends(g_string_free(text, FALSE));
}

static void expect_only_text(const char *arguments) {
  const char *text = on_terminal(arguments);
  cr_expect_str_not_empty(text, "`%s` printed nothing", arguments);
  for (Arguments control = ARGS(TITLE, "\007", C1_CONTROL, RIGHT_TO_LEFT); *control; control++)
    cr_expect_null(strstr(text, *control), "`%s` printed a control", arguments);
}

static void record_hostile_program(void) {
  assert_ok(RUN("objcopy", "--redefine-sym", "hostile_function=f" HOSTILE, "--redefine-sym",
                "hostile_global=g" HOSTILE, program("subjects/escapes"), "program" HOSTILE));
  expect_only_text("record -o \"$H\" -- \"./program$H\" \"$H\"");
  write_file("rules" HOSTILE, "leak:" HOSTILE "\nleak:unused" HOSTILE "\n");
}

TestSuite(terminal, .init = record_hostile_program);

#define REPORTS                                                                                    \
  ARGS("summary", "top", "top --by bytes --full-stacks", "categories",                             \
       "categories --suggest-rules", "growth", "leaks", "leaks --suppressions \"rules$H\"",        \
       "fragmentation", "graph", "graph --retainers", "diff \"$H\"", "check --max-lost 0",         \
       "sql 'SELECT * FROM process'", "pack")

static void expect_reports_to_be_text(void) {
  for (Arguments report = REPORTS; *report; report++) {
    expect_only_text(formatted("%s \"$H\"", *report));
    expect_only_text(formatted("%s --json \"$H\"", *report));
  }
}

Test(terminal, gets_only_text_from_reports) { expect_reports_to_be_text(); }

Test(terminal, gets_only_text_from_warnings) {
  cr_assert_eq(unlink("program" HOSTILE), 0);
  expect_reports_to_be_text();
}

Test(terminal, gets_only_text_from_formats_for_other_tools) {
  for (Arguments command =
           ARGS("graph --format dot", "graph --retainers --format dot", "html -o -",
                "html -o \"$H.html\"", "export -f folded -o -", "export -f massif -o -",
                "export -f pprof -o -", "export -f perfetto -o /dev/stdout",
                "export -f sqlite -o -", "export -f pprof -o \"$H.gz\"");
       *command; command++)
    expect_only_text(formatted("%s \"$H\"", *command));
  const char *csv = "sql --format csv \"SELECT '$H' AS \\\"$H\\\"\" \"$H\"";
  expect_only_text(csv);
  assert_contains(on_terminal(csv), "x\\x1b]0;");
}

Test(terminal, gets_only_text_from_errors) {
  for (Arguments command = ARGS(
           "\"$H\"", "top \"--$H\"", "top \"absent$H\"", "top --by \"$H\" \"$H\"",
           "top --at \"$H\" \"$H\"", "top --function \"no$H\" \"$H\"", "sql \"SELECT $H\" \"$H\"",
           "snapshot \"$H\"", "record \"absent$H\"", "categories --rules \"rules$H\" \"$H\"");
       *command; command++)
    expect_only_text(*command);
}

#define WHOLE_LINE " < level_9 < level_10 < level_11 < level_12"

static const char *with_columns(const char *columns, const char *command) {
  return assert_ok(
             RUN("env", formatted("COLUMNS=%s", columns), HEAPLEDGER_PATH, command, RECORDING))
      .out;
}

Test(width, follows_the_terminal_or_columns) {
  assert_ok(RECORD("--", program("subjects/long_names")));
  assert_contains(on_terminal("leaks " RECORDING " $(stty cols 220 <&2)"), WHOLE_LINE);
  assert_contains(with_columns("220", "leaks"), WHOLE_LINE);
  const char *piped = assert_ok(HEAPLEDGER("leaks", RECORDING)).out;
  assert_lacks(piped, WHOLE_LINE);
  for (Arguments columns = ARGS("100", "", "0", "-5", "wide", "99999999999"); *columns; columns++)
    cr_expect_str_eq(with_columns(*columns, "leaks"), piped, "COLUMNS=%s", *columns);
}

Test(width, a_cut_keeps_the_calls_that_tell_most) {
  assert_ok(RECORD("--", program("subjects/long_names")));
  const char *narrow = with_columns("80", "leaks");
  assert_contains(narrow, " remember_session (long_names.c:");
  assert_contains(with_columns("100", "leaks"), "... < open_connection");
  g_auto(GStrv) lines = g_strsplit(narrow, "\n", -1);
  for (char **line = lines; *line; line++) cr_expect_leq(strlen(*line), 80, "%s", *line);
  assert_contains(with_columns("80", "top"), "open_connection  long_names.c:");
}

Test(terminal, help_is_plain_ascii) {
  assert_contains(assert_ok(HEAPLEDGER("top", "--help")).out, "top [OPTION...] [RECORDING...]");
  assert_contains(assert_ok(HEAPLEDGER("help", "record")).out, "record [OPTION...] -- PROGRAM");
}

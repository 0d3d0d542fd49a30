#include "cli/command.h"

#include "base/memory.h"
#include "base/text.h"
#include "cli/options.h"
#include "index/index.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio_ext.h>
#include <unistd.h>

void print_problem(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *message = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *safe = text_safe(message);
  fprintf(stderr, "heapledger: %s\n", safe);
}

/* What is printed from here on would be wrong. */
static void silence_answer(void) {
  __fpurge(stdout);
  int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
  dup2(nowhere, STDOUT_FILENO);
  close(nowhere);
}

static bool may_answer(const GPtrArray *views, GError **error) {
  for (guint i = 0; i < views->len; i++) {
    const Analysis *analysis = ((View *)views->pdata[i])->analysis;
    if (analysis->refusal) g_clear_error(error);
    if (!analysis_may_answer(analysis, error)) return false;
  }
  return true;
}

View *request_open(Request *request, const char *const *paths, GError **error) {
  Analysis *analysis = index_open(paths, &request->options, error);
  if (!analysis) return NULL;
  analysis->on_refusal = silence_answer;
  View *view = view_new(analysis);
  view->full_stacks = request->full_stacks;
  view->selection = request->selection;
  g_ptr_array_add(request->views, view);
  if (!request->view) {
    request->view = view;
    request->analysis = analysis;
  }
  return view;
}

static void close_view(void *data) {
  View *view = data;
  Analysis *analysis = view->analysis;
  view_free(view);
  index_close(analysis);
}

static void print_warnings(const GPtrArray *views) {
  g_autofree Analysis **analyses = g_new(Analysis *, views->len);
  for (guint i = 0; i < views->len; i++) analyses[i] = ((View *)views->pdata[i])->analysis;
  g_auto(GStrv) warnings = analyses_warnings(analyses, views->len);
  for (char **warning = warnings; *warning; warning++) print_problem("warning: %s", *warning);
}

static bool open_if_needed(const Command *command, Request *request, GError **error) {
  bool opens = (command->flags & (TAKES_RECORDING | OPENS_ITSELF)) == TAKES_RECORDING;
  return !opens || request_open(request, (const char *const *)request->arguments, error);
}

/* Other tools take a pid where reports take a recording. */
static void advise_on_pid(const char *word) {
  if (word && g_ascii_string_to_unsigned(word, 10, 1, INT32_MAX, NULL, NULL) &&
      !g_file_test(word, G_FILE_TEST_EXISTS))
    print_problem("reports read a recording; to make one of process %s, use `heapledger snapshot` "
                  "or `heapledger attach`",
                  word);
}

int command_run(const Command *command, int argc, char **argv) {
  g_autoptr(GPtrArray) views = g_ptr_array_new_with_free_func(close_view);
  Request request = {
      .limit = command->default_limit, .at = {.kind = command->default_at}, .views = views};
  g_autoptr(GError) error = NULL;
  signal(SIGXFSZ, SIG_IGN); /* A file-size limit is then a write error like any other. */
  bool done = memory_set_up(&error) && options_parse(command, &request, argc, argv, &error) &&
              open_if_needed(command, &request, &error) && command->run(&request, &error);
  done = may_answer(views, &error) && done;
  (void)fflush(stdout); /* cli_main() reports a failure. */
  if (done)
    print_warnings(views);
  else
    print_problem("%s", error->message);
  if (!done && command->flags & TAKES_RECORDING && request.arguments)
    advise_on_pid(request.arguments[0]);
  options_clear(command, &request);
  return (int)(done ? request.status : STATUS_BAD_INPUT);
}

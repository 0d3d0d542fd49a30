#include "view/view.h"

#include "base/text.h"

#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
  FEWEST_COLUMNS = 80,
  PIPED_COLUMNS = 100,
  PROSE_COLUMNS = 100, /* Longer lines are hard to read, and wrapping loses nothing. */
};

View *view_new(Analysis *analysis) {
  View *view = g_new(View, 1);
  *view = (View){.analysis = analysis,
                 .json = {.file = stdout},
                 .encoded_frames = g_ptr_array_new_with_free_func(g_free)};
  return view;
}

void view_free(View *view) {
  g_ptr_array_unref(view->encoded_frames);
  g_free(view);
}

const char *style(Style wanted) {
  static const char *const sequences[] = {
      [STYLE_PLAIN] = "\033[0m",   [STYLE_BOLD] = "\033[1m",   [STYLE_DIM] = "\033[2m",
      [STYLE_GOOD] = "\033[1;32m", [STYLE_BAD] = "\033[1;31m", [STYLE_COMMAND] = "\033[36m"};
  const char *no_color = g_getenv("NO_COLOR");
  return !(no_color && *no_color) && isatty(STDOUT_FILENO) ? sequences[wanted] : "";
}

static size_t offered_columns(void) {
  g_autofree char *setting = g_strstrip(g_strdup(g_getenv("COLUMNS") ?: ""));
  guint64 columns = 0;
  if (g_ascii_string_to_unsigned(setting, 10, 1, G_MAXUINT16, &columns, NULL)) return columns;
  struct winsize size = {0};
  return ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col ? size.ws_col : PIPED_COLUMNS;
}

size_t view_columns(void) {
  static size_t columns;
  if (!columns) columns = offered_columns();
  return MAX(columns, FEWEST_COLUMNS);
}

const char *view_line_end(const char *text, long columns) {
  if (g_utf8_strlen(text, -1) <= columns) return text + strlen(text);
  const char *limit = g_utf8_offset_to_pointer(text, columns);
  return memrchr(text, ' ', (size_t)(limit - text) + 1) ?: strchrnul(limit, ' ');
}

void print_paragraph(Style paragraph_style, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *raw = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  g_autofree char *text = text_safe(raw);
  int indent = (int)strspn(format, " ");
  for (const char *line = text + strspn(text, " "); *line; line += strspn(line, " ")) {
    const char *end = view_line_end(line, (long)MIN(view_columns(), PROSE_COLUMNS) - indent);
    printf("%*s%s%.*s%s\n", indent, "", style(paragraph_style), (int)(end - line), line,
           style(STYLE_PLAIN));
    line = end;
  }
}

void print_heading(const char *heading) {
  putchar('\n');
  print_paragraph(STYLE_BOLD, "%s", heading);
}

bool view_has_many_processes(const View *view) {
  size_t selected = 0;
  for (Upid upid = 1; upid < view->analysis->processes->len && selected < 2; upid++)
    selected += analysis_process(view->analysis, upid)->selected;
  return selected > 1;
}

static bool is_only_of_objects(const Site *site) {
  for (size_t i = 0; i < site->part_count; i++)
    if (site->parts[i].heap != HEAP_PYMALLOC) return false;
  return site->part_count;
}

void view_print_site(View *view, const Site *site, size_t rank, uint64_t whole) {
  printf("%s#%zu  %s in %s", style(STYLE_BOLD), rank, format_bytes(site->amount.bytes).text,
         format_plural(site->amount.blocks, "block").text);
  if (whole) printf(" (%s)", format_percent(site->amount.bytes, whole).text);
  printf("%s", style(STYLE_PLAIN));
  if (is_only_of_objects(site)) fputs(", small Python objects", stdout);
  if (view_has_many_processes(view)) printf(", in %s", process_title(site->process).text);
  putchar('\n');
  view_print_stack(view, site->stack, VIEW_STACK_INDENT);
}

char *view_recording_words(const View *view) {
  GString *words = g_string_new(NULL);
  for (char **path = view->analysis->recording->paths; *path; path++) {
    g_autofree char *word = text_shell_word(*path);
    g_string_append_printf(words, " %s%s", **path == '-' ? "./" : "", word);
  }
  return g_string_free(words, false);
}

static void append_selection(GString *line, const View *view, const char *options) {
  for (char **option = view->selection; option && *option; option++) {
    g_autofree char *name = g_strndup(*option, strcspn(*option, " ") + 1);
    if (!options || !strstr(options, name)) g_string_append_printf(line, " %s", *option);
  }
}

static void print_step(const char *line, const char *purpose) {
  bool fits = strlen(line) + strlen(purpose) + strlen("     # ") <= view_columns();
  printf("  %s%s%s%s%s# %s%s\n", style(STYLE_COMMAND), line, style(STYLE_PLAIN),
         fits ? "   " : "\n      ", style(STYLE_DIM), purpose, style(STYLE_PLAIN));
}

void view_print_command(View *view, const char *command, const char *options, const char *purpose) {
  g_autofree char *recording = view_recording_words(view);
  g_autoptr(GString) line = g_string_new(NULL);
  g_string_printf(line, "heapledger %s%s", command, recording);
  append_selection(line, view, options);
  if (options && *options) g_string_append_printf(line, " %s", options);
  print_step(line->str, purpose);
}

void view_print_steps_after_scan(View *view, const Process *process) {
  g_autofree char *recording = view_recording_words(view);
  g_autoptr(GPtrArray) processes = analysis_selected(view->analysis);
  g_autoptr(GString) again = g_string_new("heapledger snapshot");
  for (guint i = 0; i < processes->len; i++)
    g_string_append_printf(again, " %u", ((const Process *)processes->pdata[i])->pid);
  g_string_append_printf(again, " -o later && heapledger diff%s later", recording);
  print_step(again->str, "in a while: what grows");
  g_autofree char *attach = g_strdup_printf("heapledger attach --for 60s %u", process->pid);
  print_step(attach, "where new blocks are allocated");
}

void view_print_process_command(View *view, const Process *process, const char *command,
                                const char *options, const char *purpose) {
  bool needs_pid = process && view_has_many_processes(view);
  g_autofree char *all =
      needs_pid ? g_strdup_printf("--pid %s %s", process_selector(process).text, options)
                : g_strdup(options);
  view_print_command(view, command, g_strchomp(all), purpose);
}

void view_print_caveats(View *view) {
  const Analysis *analysis = view->analysis;
  if (!filter_is_default(analysis->filter)) {
    g_autofree char *filter = filter_describe(analysis->filter);
    print_paragraph(STYLE_DIM, "Counting %s.", filter);
  }
  if (analysis->sampled)
    print_paragraph(STYLE_DIM, "The recording was sampled, so its figures are estimates.");
  if (analysis->running)
    print_paragraph(STYLE_DIM, "The program is still running: this is what has happened so far.");
  if (analysis->incomplete)
    print_paragraph(STYLE_BAD,
                    "The recording is incomplete: events may be missing. The warnings say why.");
}

ShortText format_amount(Amount amount) {
  ShortText text;
  g_snprintf(text.text, sizeof text.text, "%s in %s", format_bytes(amount.bytes).text,
             format_plural(amount.blocks, "block").text);
  return text;
}

void view_print_other_heaps(View *view) {
  enum { SMALLEST_SHARE = 4 };
  const Analysis *analysis = view->analysis;
  if (filter_options(analysis->filter)->heap) return;
  uint64_t on_malloc = 0;
  uint64_t mapped = 0;
  uint64_t pooled = 0;
  for (Upid upid = 1; upid < analysis->processes->len; upid++) {
    const Process *process = analysis_process(analysis, upid);
    if (!process->selected) continue;
    on_malloc += process->figures.totals[ON_MALLOC].peak.amount.bytes;
    mapped += process->figures.totals[ON_MMAP].peak.amount.bytes;
    pooled += process->figures.totals[ON_POOLS].peak.amount.bytes;
  }
  if (mapped > on_malloc / SMALLEST_SHARE)
    print_paragraph(STYLE_PLAIN,
                    "Beside malloc, the program mapped up to %s itself: see --heap mmap.",
                    format_bytes(mapped).text);
  if (analysis->heaps->len > HEAP_FIRST_DECLARED && pooled > on_malloc / SMALLEST_SHARE)
    print_paragraph(STYLE_PLAIN, "The program's own heaps held up to %s: see --heap all.",
                    format_bytes(pooled).text);
}

#include "analysis/process.h"

#include "analysis/category_tree.h"
#include "base/address_ranges.h"
#include "base/text.h"

#include <string.h>

enum { TITLE_COLUMNS = 40 };

static char *join_command(const ImageHeader *header) {
  GString *command = g_string_new(NULL);
  for (char **argument = header->arguments; *argument; argument++) {
    g_autofree char *word = text_shell_word(*argument);
    g_string_append_printf(command, "%s%s", command->len ? " " : "", word);
  }
  return g_string_free(command, false);
}

/* One file can be several programs, as redis-server and busybox are. A process may also rewrite or
 * lack its first argument. */
static char *name_of(const ImageHeader *header) {
  const char *first = header->arguments[0] ?: "", *called = text_base_name(first);
  bool is_title = strstr(first, ": ") || strstr(first, " /") || strpbrk(called, " :");
  bool usable = *called && !is_title && *called != '-';
  if (is_title && header->flags & PROCESS_ALREADY_RUNNING) {
    g_autofree char *word = g_strndup(first, strcspn(first, " :")); /* It is all that is left. */
    if (g_ascii_isalnum(*text_base_name(word))) return g_utf8_make_valid(text_base_name(word), -1);
  }
  return g_utf8_make_valid(usable ? called : text_base_name(header->executable), -1);
}

static gboolean add_event_bytes(void *number, void *stream, void *total) {
  uint32_t id = GPOINTER_TO_UINT(number);
  if (stream_has_events(id)) *(uint64_t *)total += ((StreamIndex *)stream)->bytes;
  return false;
}

Process *process_new(Upid upid, const Image *image) {
  Process *process = g_new(Process, 1);
  *process = (Process){.upid = upid,
                       .pid = image->header.pid,
                       .image = image,
                       .name = name_of(&image->header),
                       .command = join_command(&image->header),
                       .modules = g_array_new(false, false, sizeof(LoadedModule)),
                       .suppressions = g_string_new(NULL),
                       .categories = g_array_new(false, false, sizeof(DeclaredCategory)),
                       .heaps = g_array_new(false, false, sizeof(uint32_t)),
                       .allocator_data = g_array_new(false, false, sizeof(AddressRange)),
                       .gaps = g_array_new(false, false, sizeof(Notice)),
                       .spawns = g_array_new(false, false, sizeof(Notice)),
                       .threads = g_array_new(false, false, sizeof(Utid)),
                       .spawned = g_array_new(false, false, sizeof(uint32_t)),
                       .forks = g_ptr_array_new()};
  g_tree_foreach(image->streams, add_event_bytes, &process->event_bytes);
  return process;
}

void process_free(Process *process) {
  if (!process) return;
  g_free(process->name);
  g_free(process->command);
  g_array_unref(process->modules);
  g_string_free(process->suppressions, true);
  g_array_unref(process->categories);
  g_array_unref(process->heaps);
  g_array_unref(process->allocator_data);
  g_array_unref(process->gaps);
  g_array_unref(process->spawns);
  g_array_unref(process->threads);
  g_array_unref(process->spawned);
  g_ptr_array_unref(process->forks);
  g_free(process);
}

ShortText process_title(const Process *process) {
  g_autofree char *name = text_fit(process->name, TITLE_COLUMNS);
  for (size_t columns = TITLE_COLUMNS; strlen(name) > TITLE_COLUMNS; columns--) {
    g_free(name);
    name = text_fit(process->name, columns);
  }
  ShortText title;
  g_snprintf(title.text, sizeof title.text, "%s (pid %u)", name, process->pid);
  return title;
}

ShortText process_ending(const Process *process) {
  static const char *const phrases[] = {[ENDING_EXIT] = "exited with status %u",
                                        [ENDING_EXEC] = "went on to exec another program",
                                        [ENDING_STOPPED] = "outlasted its recording",
                                        [ENDING_UNTRACED] = "could not be recorded",
                                        [ENDING_SUDDEN] = "ended suddenly",
                                        [ENDING_RUNNING] = "is still running",
                                        [ENDING_UNKNOWN] = "has a trace with no end",
                                        [ENDING_DETACHED] = "was detached",
                                        [ENDING_SCANNED] = "was only scanned, and ran on"};
  ShortText ending;
  g_snprintf(ending.text, sizeof ending.text, phrases[process->image->end.how],
             process->image->end.status);
  return ending;
}

bool process_can_reach(const Process *process, Point point) {
  if (!point_precedes(point, process_detail_start(process)) || (!point.step && !point.scans))
    return true;
  FOR_EACH_KEPT_STATE(state, process->image->folded)
    if (state->step == point.step && state->scans == point.scans) return true;
  return false;
}

Scan process_scan(const Process *process, unsigned number) {
  const GArray *scans = process->image->scans;
  return (Scan){number, number == scans->len, &g_array_index(scans, ScanInfo, number - 1)};
}

ShortText process_selector(const Process *process) {
  ShortText text;
  int length = g_snprintf(text.text, sizeof text.text, "%u", process->pid);
  if (process->shares_pid)
    g_snprintf(text.text + length, sizeof text.text - (size_t)length, ".%u", process->image_number);
  return text;
}

bool scan_follows_python_end(const Process *process, const ScanInfo *info) {
  const GArray *scans = process->image->scans;
  for (const ScanInfo *scan = (const void *)scans->data; scan < info; scan++)
    if (scan->trigger == SCAN_AT_PYTHON_END) return true;
  return false;
}

uint32_t process_python(const Process *process) {
  for (guint i = 0; i < process->gaps->len; i++) {
    const Notice *notice = &g_array_index(process->gaps, Notice, i);
    if (notice->kind == NOTICE_PYTHON) return notice->code;
  }
  return 0;
}

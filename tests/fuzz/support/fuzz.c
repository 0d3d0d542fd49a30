#include "fuzz.h"

#include "cli/commands.h"

#include <sys/stat.h>

static const char *const reports[] = {
    "summary",
    "summary --json",
    "top --by temporary",
    "top --by live --at peak --heap mmap",
    "categories",
    "leaks",
    "leaks --json",
    "growth",
    "fragmentation",
    "graph",
    "graph --retainers",
    "check --max-lost 0 --max-peak 0",
    "export --format perfetto -o exported",
    "export --format pprof -o exported",
    "export --format massif -o exported",
    "export --format sqlite -o exported",
    "sql SELECT(callsite_text(alloc_callsite_id)),live_at(id,'peak')FROM[allocation]",
    "html -o exported",
};

void fuzz_command(const char *line) {
  g_autofree char *whole = g_strconcat("heapledger ", line, NULL);
  g_auto(GStrv) words = g_strsplit(whole, " ", 0);
  guint count = g_strv_length(words);
  /* The CLI may reorder its arguments, and drop some. */
  g_autofree char **arguments = g_memdup2(words, (count + 1) * sizeof *words);
  cli_main((int)count, arguments);
}

void fuzz_report(const char *recording, size_t input_size) {
  /* The sysroot keeps the made-up paths of modules inside our own directory. */
  g_autofree char *line =
      g_strdup_printf("%s %s --sysroot .", reports[input_size % G_N_ELEMENTS(reports)], recording);
  fuzz_command(line);
}

size_t fuzz_report_count(void) { return G_N_ELEMENTS(reports); }

void fuzz_write(const char *path, const uint8_t *data, size_t size) {
  if (!g_file_set_contents_full(path, (const char *)data, (gssize)size, G_FILE_SET_CONTENTS_NONE,
                                S_IRUSR | S_IWUSR, NULL))
    g_error("cannot write %s", path);
}

#include "analysis/process.h"

#include "base/hash.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum { MAX_RSS_SAMPLES = 1024, FIRST_RSS_SPAN_NS = 1000, TITLE_COLUMNS = 40 };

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
  const char *called = text_base_name(header->arguments[0] ?: "");
  bool usable = *called && !strpbrk(called, " :") && *called != '-';
  return g_utf8_make_valid(usable ? called : text_base_name(header->executable), -1);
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
                       .rss_samples = g_array_new(false, false, sizeof(RssSample)),
                       .threads = g_array_new(false, false, sizeof(Utid)),
                       .forks = g_ptr_array_new()};
  return process;
}

void process_free(Process *process) {
  if (!process) return;
  g_free(process->name);
  g_free(process->command);
  g_array_unref(process->modules);
  g_string_free(process->suppressions, true);
  g_array_unref(process->rss_samples);
  g_array_unref(process->threads);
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
                                        [ENDING_UNKNOWN] = "has a trace with no end"};
  ShortText ending;
  g_snprintf(ending.text, sizeof ending.text, phrases[process->image->end.how],
             process->image->end.status);
  return ending;
}

/* Appends `sample` to the first `count` samples, unless the last is higher and in the same span. */
static guint keep_highest(Process *process, guint count, RssSample sample) {
  RssSample *samples = (RssSample *)(void *)process->rss_samples->data;
  uint64_t start = process->image->header.start_time;
  uint64_t span = process->rss_span_ns;
  bool same_span =
      count && (samples[count - 1].time - start) / span == (sample.time - start) / span;
  if (!same_span) count++;
  if (!same_span || sample.resident_bytes >= samples[count - 1].resident_bytes)
    samples[count - 1] = sample;
  return count;
}

void process_keep_rss(Process *process) {
  GArray *samples = process->rss_samples;
  if (!samples->len) process->rss_span_ns = FIRST_RSS_SPAN_NS;
  while (samples->len >= MAX_RSS_SAMPLES) {
    process->rss_span_ns *= 2;
    guint count = 0;
    for (guint i = 0; i < samples->len; i++)
      count = keep_highest(process, count, g_array_index(samples, RssSample, i));
    g_array_set_size(samples, count);
  }
  g_array_set_size(samples, samples->len + 1);
  g_array_set_size(samples, keep_highest(process, samples->len - 1, process->rss));
}

/* Rounding up at random, by the block's own number, keeps sums unbiased. */
Amount block_estimate(const Process *process, const Block *block) {
  static const double most = 0x1p62;
  if (block->heap != HEAP_MALLOC) return (Amount){block->size, 1};
  double interval = (double)process->image->header.sample_interval;
  double weight = -1 / expm1(-(double)MAX(block->size, 1U) / interval);
  double dither = (double)(hash_step(0, block->event) >> 32) * 0x1p-32;
  return (Amount){(uint64_t)fmin(weight * (double)block->size + dither, most),
                  (uint64_t)fmin(weight + dither, most)};
}

#include "read/trace_parts.h"

#include "common/format/container.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { SHARE_OF_DESCRIPTORS = 4 };

static _Atomic rlim_t pinned_count;

/* ---- Names ----------------------------------------------------------------------------------- */

char *segment_path(const char *trace_path, uint32_t segment) {
  if (!segment) return g_strdup(trace_path);
  int stem = (int)(strlen(trace_path) - strlen(TRACE_SUFFIX));
  return g_strdup_printf("%.*s" SEGMENT_MARK "%u" TRACE_SUFFIX, stem, trace_path, segment);
}

char *segment_trace_path(const char *path, uint32_t *segment) {
  const char *mark = strrchr(path, SEGMENT_MARK[0]);
  if (!mark || !g_ascii_isdigit(mark[1])) return NULL;
  char *end = NULL;
  *segment = (uint32_t)g_ascii_strtoull(mark + 1, &end, 10);
  if (!*segment || strcmp(end, TRACE_SUFFIX) != 0) return NULL;
  return g_strdup_printf("%.*s" TRACE_SUFFIX, (int)(mark - path), path);
}

char *segment_newest_path(const char *trace_path) {
  g_autofree char *directory = g_path_get_dirname(trace_path);
  g_autofree char *name = g_path_get_basename(trace_path);
  g_autoptr(GDir) entries = g_dir_open(directory, 0, NULL);
  uint32_t newest = 0, segment = 0;
  for (const char *entry; entries && (entry = g_dir_read_name(entries));) {
    g_autofree char *trace = segment_trace_path(entry, &segment);
    if (g_strcmp0(trace, name) == 0) newest = MAX(newest, segment);
  }
  return segment_path(trace_path, newest);
}

/* ---- Parts ----------------------------------------------------------------------------------- */

static void part_clear(void *data) {
  TracePart *part = data;
  g_free(part->path);
  if (part->pinned < 0) return;
  close(part->pinned);
  pinned_count--;
}

GArray *trace_parts_new(Folded *folded, FoldedPlace place) {
  GArray *parts = g_array_sized_new(false, false, sizeof(TracePart), 1);
  g_array_set_clear_func(parts, part_clear);
  if (folded)
    g_array_append_val(
        parts, ((TracePart){.bytes = place.bytes, .folded = folded, .place = place, .pinned = -1}));
  return parts;
}

static bool look_at(TracePart *part) {
  return stat(part->path, &part->status) == 0 && S_ISREG(part->status.st_mode);
}

/* A segment is complete once the next exists, so its size is taken after that was seen. Only the
 * first `stale` need another look. */
static void measure(GArray *parts, guint stale) {
  uint64_t position = 0;
  for (guint i = 0; parts->data && i < parts->len; i++) {
    TracePart *part = &g_array_index(parts, TracePart, i);
    if (part->path && (i >= stale || look_at(part)))
      part->bytes =
          (uint64_t)part->status.st_size - MIN(part->skipped, (uint64_t)part->status.st_size);
    part->position = position;
    position += part->bytes;
  }
}

void trace_parts_find(GArray *parts, const char *path, const FoldedImage *from) {
  if (from && from->flags & FOLDED_ALL_FILES) return;
  const TracePart *last = parts->len ? trace_part(parts, parts->len - 1) : NULL;
  TracePart next = {.pinned = -1};
  guint stale = parts->len;
  if (last && last->path) {
    next.segment = last->segment + 1;
  } else if (from) {
    next.segment = from->segment;
    next.skipped = from->position;
  }
  for (; !next.segment || g_str_has_suffix(path, TRACE_SUFFIX); next.segment++, next.skipped = 0) {
    g_autofree char *name = next.path = segment_path(path, next.segment);
    if (!look_at(&next)) break;
    stale = parts->len;
    g_array_append_val(parts, next);
    name = NULL;
  }
  measure(parts, stale);
}

void trace_parts_pin(GArray *parts) {
  struct rlimit limit = {0};
  getrlimit(RLIMIT_NOFILE, &limit);
  for (guint i = 0; i < parts->len && pinned_count < limit.rlim_cur / SHARE_OF_DESCRIPTORS; i++) {
    TracePart *part = &g_array_index(parts, TracePart, i);
    if (!part->path || part->pinned >= 0) continue;
    part->pinned = open(part->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    pinned_count += part->pinned >= 0;
  }
}

uint64_t trace_parts_bytes(const GArray *parts) {
  const TracePart *last = parts->len ? trace_part(parts, parts->len - 1) : &(TracePart){0};
  return last->position + last->bytes;
}

static int towards_position(const void *position, const void *candidate) {
  const TracePart *part = candidate;
  uint64_t wanted = *(const uint64_t *)position;
  return wanted < part->position ? -1 : wanted - part->position >= part->bytes;
}

const TracePart *trace_part_at(const GArray *parts, uint64_t position) {
  return bsearch(&position, parts->data, parts->len, sizeof(TracePart), towards_position);
}

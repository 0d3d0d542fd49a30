#include "replay/generated.h"

#include "base/hash.h"
#include "base/order.h"
#include "code/perf_names.h"

#include <string.h>

/* A line of the map that no later one overlaps. */
typedef struct {
  uint64_t start, end;
  char name[]; /* "" where no name is certain. */
} Line;

typedef struct {
  FrameId id;
  bool contested;
  char *name; /* Or NULL. */
} Generated;

struct GeneratedNames {
  Code *code;
  uint64_t image_id;
  GArray *frames;
  GTree *own, *inherited; /* Line */
  GHashTable *by_number;  /* Generated */
  char *last_name;
  RuntimeKind runtime;
};

static int by_start(const void *left, const void *right, void *unused) {
  (void)unused;
  return ORDER_OF(((const Line *)left)->start, ((const Line *)right)->start);
}

static int towards_overlap(const void *line, const void *wanted) {
  const Line *a = line;
  const Line *b = wanted;
  return b->end <= a->start ? -1 : b->start >= a->end;
}

static const Line *find_overlap(GTree *lines, uint64_t start, uint64_t end) {
  return g_tree_search(lines, towards_overlap, &(Line){start, end});
}

static void generated_free(void *data) {
  g_free(((Generated *)data)->name);
  g_free(data);
}

GeneratedNames *generated_names_new(Code *code, const Image *image, GArray *frames) {
  GeneratedNames *names = g_new(GeneratedNames, 1);
  *names = (GeneratedNames){.code = code,
                            .image_id = image->header.image_id,
                            .frames = frames,
                            .own = g_tree_new_full(by_start, NULL, g_free, NULL),
                            .inherited = g_tree_new_full(by_start, NULL, g_free, NULL),
                            .by_number = g_hash_table_new_full(NULL, NULL, NULL, generated_free)};
  return names;
}

void generated_names_free(GeneratedNames *names) {
  g_tree_unref(names->own);
  g_tree_unref(names->inherited);
  g_hash_table_unref(names->by_number);
  g_free(names->last_name);
  g_free(names);
}

/* A process's own line replaces the code that was there. An ancestor's may be from before the fork
 * or after it, so two that differ leave no name. */
static void add_line(GeneratedNames *names, Cursor *fields) {
  uint64_t start = field_number(fields);
  uint64_t bytes = field_number(fields);
  uint64_t end = start + MIN(bytes, UINT64_MAX - start);
  g_free(names->last_name);
  const char *name = names->last_name = field_string(fields);
  GTree *lines = field_number(fields) ? names->inherited : names->own;
  if (start == end) return;
  for (const Line *old; (old = find_overlap(lines, start, end)); g_tree_remove(lines, old)) {
    if (lines == names->own || (*name && strcmp(old->name, name) == 0)) continue;
    name = "";
    start = MIN(start, old->start);
    end = MAX(end, old->end);
  }
  size_t name_bytes = strlen(name) + 1;
  Line *line = g_malloc(sizeof *line + name_bytes);
  *line = (Line){start, end};
  memcpy(line->name, name, name_bytes);
  g_tree_insert(lines, line, line);
}

static void add_frame(GeneratedNames *names, Cursor *fields) {
  uint64_t address = field_number(fields);
  const Line *line = find_overlap(names->own, address - 1, address)
                         ?: find_overlap(names->inherited, address - 1, address);
  guint number = names->frames->len;
  Generated *frame = g_new(Generated, 1);
  *frame = (Generated){.id = code_intern_generated(names->code, hash_step(names->image_id, number)),
                       .name = line && *line->name ? g_strdup(line->name) : NULL};
  g_hash_table_insert(names->by_number, GUINT_TO_POINTER(number), frame);
  g_array_append_val(names->frames, frame->id);
}

static void cover_frame(GeneratedNames *names, Cursor *fields) {
  Generated *frame = g_hash_table_lookup(names->by_number, GSIZE_TO_POINTER(field_number(fields)));
  bool same_code = field_number(fields);
  if (!frame || !names->last_name) return;
  if (frame->name)
    frame->contested |= strcmp(frame->name, names->last_name) != 0;
  else if (same_code)
    frame->name = g_strdup(names->last_name);
}

bool generated_names_read(GeneratedNames *names, Record *record) {
  switch (record->type) {
  case RECORD_CODE_NAME: add_line(names, &record->payload); break;
  case RECORD_GENERATED_FRAME: add_frame(names, &record->payload); break;
  case RECORD_FRAME_COVERED: cover_frame(names, &record->payload); break;
  case RECORD_RUNTIME: names->runtime = (RuntimeKind)field_number(&record->payload); break;
  default: return false;
  }
  return true;
}

/* A few frames lack a name whatever the flags, since their code was freed. Node interprets its own
 * start, so some of those frames have names if any can. */
RuntimeKind generated_names_apply(const GeneratedNames *names) {
  guint named = 0;
  bool names_interpreted = false;
  GHashTableIter frames;
  g_hash_table_iter_init(&frames, names->by_number);
  for (void *value; g_hash_table_iter_next(&frames, NULL, &value);) {
    const Generated *frame = value;
    const char *name = frame->contested ? NULL : frame->name;
    code_name_generated(names->code, frame->id, perf_name_intern(names->code, name));
    named += name != NULL;
    names_interpreted |= name && perf_name_is_interpreted(name);
  }
  bool is_fine = names->runtime == RUNTIME_V8 ? names_interpreted
                                              : names->runtime == RUNTIME_JVM &&
                                                    named > g_hash_table_size(names->by_number) / 2;
  return is_fine ? RUNTIME_UNKNOWN : names->runtime;
}

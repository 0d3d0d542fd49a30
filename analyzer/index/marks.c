#include "index/marks.h"

enum { MOST_THINNABLE = 1024 };

Marks *marks_new(void) {
  Marks *marks = g_new(Marks, 1);
  *marks = (Marks){g_array_new(false, true, sizeof(MarkPoint)),
                   .count_by_name = g_hash_table_new(NULL, NULL), .stride = 1};
  return marks;
}

void marks_free(Marks *marks) {
  g_array_unref(marks->listed);
  g_hash_table_unref(marks->count_by_name);
  g_free(marks);
}

static MarkPoint *mark_at(const Marks *marks, guint index) {
  return &g_array_index(marks->listed, MarkPoint, index);
}

static uint64_t count_of(const Marks *marks, const char *name) {
  return GPOINTER_TO_SIZE(g_hash_table_lookup(marks->count_by_name, name));
}

static bool is_listed(const Marks *marks, uint64_t number) {
  return number <= UNTHINNED_MARKS || number % marks->stride == 0;
}

static void thin(Marks *marks) {
  guint kept = 0;
  marks->stride *= 2;
  for (guint i = 0; i < marks->listed->len; i++)
    if (is_listed(marks, mark_at(marks, i)->number)) *mark_at(marks, kept++) = *mark_at(marks, i);
  marks->thinnable -= marks->listed->len - kept;
  g_array_set_size(marks->listed, kept);
}

void marks_add(Marks *marks, const char *name, Point point) {
  MarkPoint mark = {name, count_of(marks, name) + 1, point};
  g_hash_table_insert(marks->count_by_name, (void *)name, GSIZE_TO_POINTER(mark.number));
  marks->count++;
  if (!is_listed(marks, mark.number)) return;
  g_array_append_val(marks->listed, mark);
  marks->thinnable += mark.number > UNTHINNED_MARKS;
  if (marks->thinnable > MOST_THINNABLE && marks->stride <= INT64_MAX) thin(marks);
}

const MarkPoint *marks_find(const Marks *marks, const char *name, uint64_t number) {
  for (guint i = number <= count_of(marks, name) ? marks->listed->len : 0; i-- > 0;)
    if (mark_at(marks, i)->name == name && mark_at(marks, i)->number <= number)
      return mark_at(marks, i);
  return NULL;
}

void marks_archive(Marks *marks, Analysis *analysis, Archive *archive) {
  ARCHIVE(archive, marks->count);
  ARCHIVE(archive, marks->stride);
  ARCHIVE(archive, marks->thinnable);
  uint32_t listed = archive_count(archive, marks->listed->len);
  archive_require(archive, marks->stride);
  for (guint i = 0; i < listed && !archive->failed; i++) {
    if (archive->loading) g_array_set_size(marks->listed, i + 1);
    MarkPoint *mark = mark_at(marks, i);
    analysis_archive_name(analysis, archive, &mark->name);
    ARCHIVE(archive, mark->number);
    archive_shaped(archive, &mark->point, point_shape());
    if (mark->number != 1) continue;
    uint64_t count = count_of(marks, mark->name);
    ARCHIVE(archive, count);
    g_hash_table_insert(marks->count_by_name, (void *)mark->name, GSIZE_TO_POINTER(count));
  }
}

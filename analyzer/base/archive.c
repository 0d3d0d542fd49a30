#include "base/archive.h"

#include <string.h>

/* One 32-bit column of a group of rows: its first value, a width, and then for each later row the
 * zigzag-coded difference from the one before, in that many bytes. It never spans two pieces. */
typedef uint32_t __attribute__((may_alias, aligned(1))) Word;
enum {
  COLUMN_HEAD_BYTES = sizeof(Word) + 1,
  MOST_COLUMN_BYTES = COLUMN_HEAD_BYTES + ARCHIVE_GROUP_ROWS * sizeof(Word),
  TRUSTED_BYTES = 16 << 20,
};

static size_t left(const Archive *archive) { return (size_t)(archive->end - archive->at); }

static bool turn_unless_left(Archive *archive, size_t bytes) {
  return !archive->failed &&
         (left(archive) >= bytes || archive_require(archive, archive->turn(archive)));
}

void archive_bytes(Archive *archive, void *bytes, size_t count) {
  uint8_t *own = bytes;
  for (size_t some; count && turn_unless_left(archive, 1); own += some, count -= some) {
    some = MIN(count, left(archive));
    memcpy(archive->loading ? own : archive->at, archive->loading ? archive->at : own, some);
    archive->at += some;
  }
  if (archive->loading && count) memset(own, 0, count);
}

uint32_t archive_count(Archive *archive, size_t count) {
  uint32_t stored = (uint32_t)count;
  ARCHIVE(archive, stored);
  if (!archive->loading) return archive_require(archive, stored == count) ? stored : 0;
  return archive_require(archive, stored / ARCHIVE_GROUP_ROWS <= archive->most_bytes) ? stored : 0;
}

void archive_text(Archive *archive, char **text) {
  size_t length = archive_count(archive, archive->loading ? 0 : strlen(*text));
  if (archive->loading && !archive_require(archive, length <= archive->most_bytes)) length = 0;
  if (archive->loading) {
    g_free(*text);
    *text = g_malloc0(length + 1);
  }
  archive_bytes(archive, *text, length);
}

static void save_column(Archive *archive, Word *column, size_t rows, size_t stride) {
  uint32_t steps[ARCHIVE_GROUP_ROWS];
  uint32_t all_bits = 0, last = *column;
#pragma GCC unroll 4
  for (size_t i = 1; i < rows; i++) {
    uint32_t step = column[i * stride] - last;
    last += step;
    all_bits |= steps[i] = step << 1 ^ -(step >> 31);
  }
  if (!turn_unless_left(archive, MOST_COLUMN_BYTES)) return;
  uint8_t *at = archive->at;
  unsigned width = all_bits ? (g_bit_storage(all_bits) + 7) / 8 : 0;
  *(Word *)at = *column;
  at[sizeof(Word)] = (uint8_t)width;
  at += COLUMN_HEAD_BYTES;
  size_t written = width ? rows : 0;
#pragma GCC unroll 4
  for (size_t i = 1; i < written; i++, at += width) *(Word *)at = steps[i];
  archive->at = at;
}

static void load_column(Archive *archive, Word *column, size_t rows, size_t stride) {
  static const uint8_t nothing[COLUMN_HEAD_BYTES + sizeof(Word)];
  bool has_head = turn_unless_left(archive, 1) && left(archive) >= COLUMN_HEAD_BYTES;
  size_t width = has_head ? archive->at[sizeof(Word)] : 0;
  size_t bytes = COLUMN_HEAD_BYTES + (rows - 1) * width;
  const uint8_t *at = nothing;
  if (archive_require(archive, width <= sizeof(Word) && bytes <= left(archive))) {
    at = archive->at;
    archive->at += bytes;
  } else {
    width = 0;
  }
  uint32_t mask = (uint32_t)((UINT64_C(1) << 8 * width) - 1);
  uint32_t value = *column = *(const Word *)at;
  at += COLUMN_HEAD_BYTES;
  if (!width) { /* As the high half of most numbers is. */
#pragma GCC unroll 4
    for (size_t i = 1; i < rows; i++) column[i * stride] = value;
    return;
  }
#pragma GCC unroll 4
  for (size_t i = 1; i < rows; i++, at += width) {
    uint32_t step = *(const Word *)at & mask;
    column[i * stride] = value += step >> 1 ^ -(step & 1);
  }
}

void archive_rows(Archive *archive, void *rows, size_t count, size_t row_bytes) {
  size_t stride = row_bytes / sizeof(Word);
  for (size_t first = 0; first < count; first += ARCHIVE_GROUP_ROWS)
    for (size_t column = 0; column < stride; column++)
      (archive->loading ? load_column
                        : save_column)(archive, (Word *)rows + first * stride + column,
                                       MIN(count - first, ARCHIVE_GROUP_ROWS), stride);
}

void archive_array(Archive *archive, GArray *rows) {
  uint32_t count = archive_count(archive, rows->len);
  size_t row_bytes = g_array_get_element_size(rows);
  uint64_t least_bytes =
      count / ARCHIVE_GROUP_ROWS * (row_bytes / sizeof(Word)) * COLUMN_HEAD_BYTES;
  if (archive->loading && !archive_require(archive, least_bytes <= archive->most_bytes)) count = 0;
  if (archive->loading) g_array_set_size(rows, count);
  archive_rows(archive, rows->data, count, row_bytes);
}

/* ---- Shapes ---------------------------------------------------------------------------------- */

#define FOR_EACH_FIELD(field, shape)                                                               \
  for (const SavedField *field = (shape)->fields; field < (shape)->fields + (shape)->count; field++)

/* NOLINTNEXTLINE(misc-no-recursion): as deep as structs are nested. */
void archive_shaped(Archive *archive, void *value, const SavedShape *shape) {
  FOR_EACH_FIELD(field, shape) {
    if (field->inner)
      archive_shaped(archive, (char *)value + field->offset, field->inner());
    else
      archive_bytes(archive, (char *)value + field->offset, field->bytes);
  }
}

static void archive_narrow_column(Archive *archive, char *first, size_t rows, size_t row_bytes,
                                  size_t bytes) {
  uint32_t wide[ARCHIVE_GROUP_ROWS] = {0};
  for (size_t i = 0; i < rows && !archive->loading; i++)
    memcpy(&wide[i], first + i * row_bytes, bytes);
  archive_rows(archive, wide, rows, sizeof *wide);
  for (size_t i = 0; i < rows && archive->loading; i++)
    memcpy(first + i * row_bytes, &wide[i], bytes);
}

/* NOLINTNEXTLINE(misc-no-recursion): as above. */
static void archive_group(Archive *archive, char *first, size_t rows, size_t row_bytes,
                          const SavedShape *shape) {
  FOR_EACH_FIELD(field, shape) {
    char *start = first + field->offset;
    if (field->inner)
      archive_group(archive, start, rows, row_bytes, field->inner());
    else if (field->bytes < sizeof(Word))
      archive_narrow_column(archive, start, rows, row_bytes, field->bytes);
    else
      for (Word *column = (Word *)start; column < (Word *)(start + field->bytes); column++)
        (archive->loading ? load_column : save_column)(archive, column, rows,
                                                       row_bytes / sizeof(Word));
  }
}

void archive_shaped_rows(Archive *archive, void *rows, size_t count, const SavedShape *shape) {
  for (size_t first = 0; first < count; first += ARCHIVE_GROUP_ROWS)
    archive_group(archive, (char *)rows + first * shape->row_bytes,
                  MIN(count - first, ARCHIVE_GROUP_ROWS), shape->row_bytes, shape);
}

/* These two grow as they load, so a count that is a lie takes little memory. */
void archive_shaped_array(Archive *archive, GArray *rows, const SavedShape *shape) {
  size_t count = archive_count(archive, rows->len);
  if (archive->loading) array_reserve(rows, MIN(count, TRUSTED_BYTES / shape->row_bytes));
  for (size_t first = 0; first < count && !archive->failed; first += ARCHIVE_GROUP_ROWS) {
    size_t some = MIN(count - first, ARCHIVE_GROUP_ROWS);
    if (archive->loading) g_array_set_size(rows, first + some);
    archive_shaped_rows(archive, rows->data + first * shape->row_bytes, some, shape);
  }
}

uint32_t archive_shaped_vector(Archive *archive, Vector *rows, size_t count,
                               const SavedShape *shape) {
  size_t stored = archive_count(archive, count), done = 0;
  for (size_t some; done < stored && !archive->failed; done += some) {
    some = MIN(stored - done, ARCHIVE_GROUP_ROWS);
    vector_reserve(rows, done + some, shape->row_bytes);
    archive_shaped_rows(archive, (char *)rows->items + done * shape->row_bytes, some, shape);
  }
  return done;
}

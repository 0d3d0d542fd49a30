/* Saves state and loads it again, with one function for both so that they cannot drift apart:
 *
 *   void pet_archive(Pet *pet, Archive *archive) {
 *     ARCHIVE(archive, pet->age);
 *     archive_text(archive, &pet->name);
 *     archive_require(archive, pet->age < OLDEST);
 *   }
 *
 * After a failure, loading gives zeros and `failed` stays set, so a caller checks once. What is
 * loaded is not trusted: require of each id that it is in range. Tables are stored by column, as
 * differences, so that what is alike in neighbouring rows takes next to no room.
 *
 * What a replay and its books save is also the user's data, once events are folded away
 * (docs/format-folded.md). There a struct goes by its SavedShape, and never as it lies in memory.
 */
#ifndef HEAPLEDGER_BASE_ARCHIVE_H
#define HEAPLEDGER_BASE_ARCHIVE_H

#include "base/vector.h"

#include <stdint.h>

/* The bytes pass through in pieces, each followed by ARCHIVE_SLACK accessible ones. */
enum { ARCHIVE_PIECE_BYTES = 256 << 10, ARCHIVE_SLACK = 8, ARCHIVE_GROUP_ROWS = 512 };

typedef struct Archive Archive;
struct Archive {
  bool loading, failed;
  uint8_t *at, *end;
  uint64_t most_bytes; /* When loading: no count can stand for more than the archive holds. */
  /* Hands on the piece that was written, or fetches the next one, and sets `at` and `end`. */
  bool (*turn)(Archive *archive);
};

/* Saves or loads `subject`. */
typedef void (*Archiver)(void *subject, Archive *archive);

/* Returns whether all is still well. */
static inline bool archive_require(Archive *archive, bool condition) {
  archive->failed |= !condition;
  return !archive->failed;
}

void archive_bytes(Archive *archive, void *bytes, size_t count);
#define ARCHIVE(archive, value) archive_bytes(archive, &(value), sizeof(value))

/* Saves `count` and returns it, or returns the one that was saved. */
uint32_t archive_count(Archive *archive, size_t count);

/* Loading replaces `*text` with a string from g_malloc. It is never NULL. */
void archive_text(Archive *archive, char **text);

/* `row_bytes` is a multiple of 4, and the rows hold no pointer. */
void archive_rows(Archive *archive, void *rows, size_t count, size_t row_bytes);
/* The same with their count. Loading resizes the array. */
void archive_array(Archive *archive, GArray *rows);

/* ---- Shapes: the fields of a struct, in the order in which they are saved -------------------- */

typedef struct SavedShape SavedShape;

typedef struct {
  uint32_t offset, bytes; /* 1, 2 or a multiple of 4. */
  const SavedShape *(*inner)(void);
} SavedField;

struct SavedShape {
  size_t row_bytes, count;
  const SavedField *fields;
};

/* `size` is there so that a field cannot be added to the struct and forgotten here. */
#define DEFINE_SHAPE(function, Type, size, ...)                                                    \
  const SavedShape *function(void) {                                                               \
    typedef Type Row;                                                                              \
    static const SavedField fields[] = {__VA_ARGS__};                                              \
    static const SavedShape shape = {sizeof(Row), G_N_ELEMENTS(fields), fields};                   \
    return &shape;                                                                                 \
  }                                                                                                \
  _Static_assert(sizeof(Type) == (size), "update this shape: see docs/format-folded.md")
#define SAVED_AS(member, shape)                                                                    \
  { offsetof(Row, member), sizeof((Row *)0)->member, shape }
#define SAVED(member) SAVED_AS(member, NULL)

/* As archive_bytes(), archive_rows() and archive_array(), also for a vector. Loading leaves alone
 * what is no field of the shape. */
void archive_shaped(Archive *archive, void *value, const SavedShape *shape);
void archive_shaped_rows(Archive *archive, void *rows, size_t count, const SavedShape *shape);
void archive_shaped_array(Archive *archive, GArray *rows, const SavedShape *shape);
uint32_t archive_shaped_vector(Archive *archive, Vector *rows, size_t count,
                               const SavedShape *shape);

#endif

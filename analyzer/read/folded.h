/* What stands for a recording's oldest events once they are folded away: the files of
 * docs/format-folded.md. Unlike the index, they are the user's data.
 *
 * Each fold writes a new main file, and only appends to that of the ended processes, or else takes
 * all that it needs of that into the main file. So:
 *  - The rename of the main file is the one step at which a fold takes effect. Both files are
 *    synced before it, and no trace is touched until after it.
 *  - A reader keeps the main file that it opened, and the traces that go with it: see below. */
#ifndef HEAPLEDGER_READ_FOLDED_H
#define HEAPLEDGER_READ_FOLDED_H

#include "base/archive.h"
#include "base/each.h"
#include "common/format/container.h"

#include <sys/stat.h>

#define ENDED_FILE_NAME "heapledger.ended"

typedef enum { FOLDED_MAIN, FOLDED_ENDED, FOLDED_FILES } FoldedFile;

/* Some bytes of a file's content, as it is before compression. */
typedef struct {
  uint64_t offset, bytes;
  uint32_t file; /* FoldedFile */
} FoldedPlace;

typedef enum {
  KEPT_AT_FOLD, /* Where the events that are left begin. It has the history so far too. */
  KEPT_AT_SCAN,
  KEPT_AT_FORK,
} KeptKind;

/* The whole state of a process at one point. */
typedef struct {
  uint32_t kind; /* KeptKind */
  uint32_t scans;
  uint64_t step, position, time;
  Cut cut;
  uint64_t child_id; /* The image that was forked here. */
  uint64_t weight;
  FoldedPlace place;
} KeptState;

typedef enum {
  FOLDED_ALL_FILES = 1,  /* None of the image's own files counts any more. */
  FOLDED_ALL_EVENTS = 2, /* It has ended, and none of its events is left. */
  FOLDED_CUT_OFF = 4,    /* Its state does without that of the process that forked it. */
} FoldedFlags;

typedef struct Folded Folded;

typedef struct {
  Folded *folded;
  uint64_t image_id;
  char *name;     /* Of its trace, from the recording's directory. */
  uint32_t flags; /* FoldedFlags */
  /* Its trace begins with `trace`, and goes on at this position of this segment. */
  FoldedPlace trace, buffers;
  uint32_t segment;
  uint32_t retired_spawns; /* How many of the children that it spawned are retired. */
  uint64_t position;
  GArray *states;    /* KeptState, in order. The last is KEPT_AT_FOLD. */
  GHashTable *forks; /* The `child_id` of each, once loaded. NULL if there is none. */
} FoldedImage;

FoldedImage *folded_image_new(uint64_t image_id, const char *name);
void folded_image_free(FoldedImage *image);

#define FOR_EACH_KEPT_STATE(state, image) FOR_EACH_IN(const KeptState, state, (image)->states)

static inline const KeptState *folded_last_state(const FoldedImage *image) {
  return &g_array_index(image->states, KeptState, image->states->len - 1);
}

bool folded_has_scan(const FoldedImage *image, uint32_t number);
bool folded_has_fork(const FoldedImage *image, uint64_t child_id);

/* All that is left of one program's retired processes: see index/retire.h. */
typedef struct {
  char *name;
  uint64_t processes, orphans; /* The second had no parent in the recording. */
  uint64_t allocations, allocated_bytes, live_bytes; /* Sums, on the malloc heap. */
  uint64_t peak_bytes, last_time;                    /* The highest of any. */
} RetiredProgram;

/* A copy of the fold's, or an empty array for NULL. */
GArray *folded_copy_retired(const Folded *folded);

#define FOR_EACH_RETIRED(program, programs) FOR_EACH_IN(RetiredProgram, program, programs)

struct Folded {
  char *directory;
  uint64_t id;         /* No two folds share one. */
  uint64_t generation; /* The first fold's is 1. */
  uint64_t ended_bytes;
  struct stat status; /* Of the main file. */
  FoldedPlace names;
  GPtrArray *images; /* FoldedImage * */
  GArray *retired;   /* RetiredProgram */
  struct FoldedReader *reader;
};

/* True, and NULL in `folded`, if nothing was ever folded there. */
bool folded_open(const char *directory, Folded **folded, GError **error);
void folded_free(Folded *folded);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Folded, folded_free)

/* Returns false. */
bool folded_refuse_damaged(const Folded *folded, GError **error);

/* Whether no later fold has taken effect. `folded` may be NULL. */
bool folded_is_current(const char *directory, const Folded *folded);

/* Any thread may call these. The first returns how many bytes it could read. */
size_t folded_read(Folded *folded, FoldedPlace place, uint64_t offset, void *bytes, size_t count);
bool folded_load(Folded *folded, FoldedPlace place, Archiver load, void *subject);

/* ---- Readers: a lock on the directory tells the keeper which generations are being read ------ */

/* Call it before folded_open(), and then narrow it. Closing the descriptor ends it. It may be -1.
 */
int folded_reading_begin(const char *directory);
void folded_reading_narrow(int reading, const Folded *folded);
bool folded_has_earlier_readers(const Folded *folded);

#endif

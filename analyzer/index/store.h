/* The file that holds a recording's index, as named parts.
 *
 * A part is never changed. New ones are appended, then a directory of those that count, and last
 * the header is pointed at that. So:
 *  - A reader takes no lock and never waits. It sees the directory that it opened, to the end.
 *  - A writer that is killed leaves the last directory in force.
 *  - One process writes at a time, under flock(). Any other keeps its new parts to itself, as does
 *    one that may not write or has no room. Saving a part therefore never fails.
 *  - Nothing is synced. Every piece has a checksum, and a part that fails it is simply absent.
 *  - A file that is mostly dead parts is rewritten, and the new one then takes its place.
 * The parts hold structs as they lie in memory, so a file made by any other build is empty. */
#ifndef HEAPLEDGER_INDEX_STORE_H
#define HEAPLEDGER_INDEX_STORE_H

#include "base/archive.h"

#include <sys/types.h>

#define INDEX_FILE_NAME "heapledger.index"

typedef struct {
  uint64_t image_id; /* 0 for what belongs to the whole recording. */
  uint64_t kind, number;
} PartName;

typedef enum {
  KEEP_IN_FILE,
  KEEP_FOR_NOW, /* Until the store is closed. It hides a part of that name in the file. */
} Keeping;

typedef struct Store Store;

/* With a NULL `directory` there is no file. A file is used only if it belongs to this user, to root
 * or to `owner`, to whom root gives a new one. */
Store *store_open(const char *directory, uid_t owner);
void store_close(Store *store);
/* Parts that would take the file much past this size are not saved. */
void store_limit(Store *store, uint64_t bytes);
/* Whether what is left of that should be kept for parts that cannot be done without. */
bool store_is_crowded(const Store *store);
/* From now on, this process goes on in a new file if another is writing the one that is there. */
void stores_insist(void);
/* Locks the file until the next commit. False only if another process stands in the way. */
bool store_reserve(Store *store);

/* False if it is absent or damaged. `subject` may then be half loaded. */
bool store_load(Store *store, PartName name, Archiver load, void *subject);
/* `save` may be called twice, and must not use the store. */
void store_save(Store *store, PartName name, Keeping keeping, Archiver save, void *subject);
bool store_has(const Store *store, PartName name);

void store_drop(Store *store, PartName name);
/* Drops the image's parts of every kind, or its oldest of one kind beyond `kept`. */
void store_drop_image(Store *store, uint64_t image_id);
void store_drop_oldest(Store *store, uint64_t image_id, uint64_t kind, size_t kept);
void store_drop_all(Store *store);

/* How many images have parts. */
size_t store_count_images(const Store *store);

/* Whether a commit has anything to write. */
bool store_is_changed(const Store *store);
/* Makes the changes so far count, and lets others write. */
void store_commit(Store *store);

/* Why changes do not reach the file, as a clause; or NULL. */
const char *store_obstacle(const Store *store);
uint64_t store_file_bytes(const Store *store);

#endif

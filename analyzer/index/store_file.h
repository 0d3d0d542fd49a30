/* The bytes of an index's file, for index/store.c: its header, its lock, and checksummed pieces. */
#ifndef HEAPLEDGER_INDEX_STORE_FILE_H
#define HEAPLEDGER_INDEX_STORE_FILE_H

#include "index/store.h"

typedef struct {
  uint64_t offset, bytes;
} Extent;

typedef enum { IN_FILE, IN_MEMORY, IN_TEMPORARY_FILE } Place;

/* A row of the directory. */
typedef struct {
  PartName name;
  Extent extent;
  uint64_t place; /* Place */
} Part;

/* Where pieces are appended: a file, or memory if it has no descriptor. */
typedef struct {
  int fd;
  uint64_t bytes;
  Vector memory;
} Shelf;

#define EMPTY_SHELF ((Shelf){.fd = -1})
void shelf_clear(Shelf *shelf);

/* False, with errno set and nothing left behind, if it could not be written. */
bool shelf_save(Shelf *shelf, Archiver save, void *subject, Extent *extent);
bool shelf_load(const Shelf *shelf, Extent extent, Archiver load, void *subject);
bool shelf_copy(Shelf *to, const Shelf *from, Extent *extent);

typedef struct {
  char *path, *new_path;
  uid_t owner;
  Shelf shelf;
  Extent directory; /* Zeros if there is none. */
  bool locked;
  bool is_new;     /* It is not published yet. */
  bool is_unnamed; /* Until then. Otherwise it is at `new_path`. */
} StoreFile;

/* It has no descriptor if there is no file that can be used. */
StoreFile store_file_open(const char *directory, uid_t owner);
void store_file_clear(StoreFile *file);

/* These set errno on failure. Locking fails with EWOULDBLOCK if another process writes, or has
 * written since the file was opened. */
bool store_file_lock(StoreFile *file);
/* Starts an empty file, locked, to take the place of `old`. */
bool store_file_create(StoreFile *file, const StoreFile *old);
/* Points the header at `directory`, and unlocks. */
bool store_file_publish(StoreFile *file, Extent directory);
/* Removes a new file, and unlocks unless parts were added. Its descriptor can still be read. */
void store_file_abandon(StoreFile *file);

#endif

#include "keeper/release.h"

#include "base/files.h"
#include "read/buffers.h"
#include "read/listing.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
  const FoldedImage *row;
  uint64_t header_bytes;
} Leftover;

static void remove_file(const char *path) {
  files_before_change();
  unlink(path);
}

/* -1 if it has another link, as `cp -al` makes: it is then another recording's too. */
static int open_to_shrink(const char *path, struct stat *status) {
  int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (fd < 0 || (fstat(fd, status) == 0 && S_ISREG(status->st_mode) && status->st_nlink == 1))
    return fd;
  close(fd);
  return -1;
}

/* Drops the bytes from `start` up to `end`, or with UINT64_MAX all the rest. */
static void shrink(const char *path, uint64_t start, uint64_t end) {
  struct stat status;
  int fd = start < end ? open_to_shrink(path, &status) : -1;
  if (fd < 0) return;
  files_before_change();
  if (end != UINT64_MAX)
    fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)start, (off_t)(end - start));
  else if ((uint64_t)status.st_size > start)
    (void)!ftruncate(fd, (off_t)start);
  close(fd);
}

/* By path, the traces that are still there of the fold's images. A later one may have the name. */
static GHashTable *find_leftovers(const Folded *folded, const GPtrArray *paths) {
  g_autoptr(GHashTable) rows = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) names = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  for (guint i = 0; i < folded->images->len; i++) {
    FoldedImage *row = folded->images->pdata[i];
    g_hash_table_insert(rows, GSIZE_TO_POINTER(row->image_id), row);
    g_hash_table_add(names, g_build_filename(folded->directory, row->name, NULL));
  }
  GHashTable *leftovers = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
  for (guint i = 0; i < paths->len; i++) {
    char *path = paths->pdata[i];
    g_autoptr(Image) image =
        g_hash_table_contains(names, path) ? image_open_header(path, NULL) : NULL;
    Leftover found = {image ? g_hash_table_lookup(rows, GSIZE_TO_POINTER(image->header.image_id))
                            : NULL,
                      image ? image->header_bytes : 0};
    if (found.row) g_hash_table_insert(leftovers, path, g_memdup2(&found, sizeof found));
  }
  return leftovers;
}

static void release_later_segment(const char *path, GHashTable *leftovers) {
  uint32_t segment = 0;
  g_autofree char *trace = segment_trace_path(path, &segment);
  const Leftover *leftover = trace ? g_hash_table_lookup(leftovers, trace) : NULL;
  if (!leftover) return;
  if (leftover->row->flags & FOLDED_ALL_FILES || segment < leftover->row->segment)
    remove_file(path);
  else if (segment == leftover->row->segment)
    shrink(path, 0, leftover->row->position);
}

/* It goes last, and keeps its header until then, so that no new image takes the name too soon. */
static void release_first_segment(const char *path, const Leftover *leftover) {
  const FoldedImage *row = leftover->row;
  if (!(row->flags & FOLDED_ALL_FILES)) {
    shrink(path, leftover->header_bytes, row->segment ? UINT64_MAX : row->position);
    return;
  }
  g_autofree char *buffers = buffers_path_of(path);
  if (access(buffers, F_OK) == 0) remove_file(buffers);
  remove_file(path);
}

void release_folded_files(const Folded *folded) {
  g_autoptr(GPtrArray) paths = listing_of(folded->directory, NULL);
  if (!paths) return;
  g_autofree char *ended = g_build_filename(folded->directory, ENDED_FILE_NAME, NULL);
  if (!folded->ended_bytes && access(ended, F_OK) == 0) remove_file(ended);
  g_autoptr(GHashTable) leftovers = find_leftovers(folded, paths);
  for (guint i = 0; i < paths->len; i++) release_later_segment(paths->pdata[i], leftovers);
  for (guint i = 0; i < paths->len; i++) {
    const Leftover *leftover = g_hash_table_lookup(leftovers, paths->pdata[i]);
    if (leftover) release_first_segment(paths->pdata[i], leftover);
  }
}

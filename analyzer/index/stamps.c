#include "index/stamps.h"

#include "index/parts.h"
#include "read/trace_file.h"

#include <libdeflate.h>
#include <string.h>

enum { READ_BYTES = 256 << 10 };

typedef struct {
  uint64_t device, inode, bytes;
  struct timespec modified, changed;
} FileIdentity;

typedef struct {
  FileIdentity file; /* Of its last part. */
  uint64_t parts, last_position;
  uint64_t covered_bytes;
  uint32_t checksum; /* CRC-32 of those. */
  uint32_t was_running;
} Stamp;

typedef struct {
  Stamp *stamp;
  GArray *tags;
} StampedTrace;

static void archive_trace(void *self, Archive *archive) {
  StampedTrace *trace = self;
  ARCHIVE(archive, *trace->stamp);
  archive_array(archive, trace->tags);
}

static PartName name_of(const Image *image) {
  return (PartName){image->header.image_id, PART_TRACE, 0};
}

static FileIdentity identity_of(const TracePart *part) {
  const struct stat *status = &part->status;
  return (FileIdentity){status->st_dev, status->st_ino, status->st_size, status->st_mtim,
                        status->st_ctim};
}

/* Extends the checksum up to `end`, or as far as the file goes. */
static void cover(Stamp *stamp, const Image *image, uint64_t end) {
  g_auto(TraceFile) file = IMAGE_FILE(image);
  g_autofree void *bytes = g_malloc(MIN(READ_BYTES, end));
  for (size_t got = 1; got && stamp->covered_bytes < end; stamp->covered_bytes += got) {
    got = trace_file_read(&file, stamp->covered_bytes, bytes,
                          MIN(READ_BYTES, end - stamp->covered_bytes));
    stamp->checksum = libdeflate_crc32(stamp->checksum, bytes, got);
  }
}

static bool has_only_grown(const Stamp *stamp, const Image *image) {
  const TracePart *last =
      stamp->parts - 1 < image->parts->len ? trace_part(image->parts, stamp->parts - 1) : NULL;
  if (!last || last->position != stamp->last_position) return false;
  FileIdentity now = identity_of(last);
  if (memcmp(&now, &stamp->file, sizeof now) == 0) return true;
  bool same_file = now.device == stamp->file.device && now.inode == stamp->file.inode;
  return stamp->was_running && same_file && now.bytes > stamp->file.bytes &&
         image->file_bytes >= stamp->covered_bytes;
}

/* A folded trace has no checksum, which every fold would have to take anew. */
static bool still_holds(const Stamp *stamp, const Image *image) {
  if (has_only_grown(stamp, image)) return true;
  if (image->folded) {
    g_array_set_size(image->tags, 0);
    return true;
  }
  Stamp again = {0};
  cover(&again, image, stamp->covered_bytes);
  return again.covered_bytes == stamp->covered_bytes && again.checksum == stamp->checksum;
}

GArray *stamps_check(Store *store, const Recording *recording) {
  const GPtrArray *images = recording->images;
  GArray *stamps = g_array_set_size(g_array_new(false, true, sizeof(Stamp)), images->len);
  size_t indexed = store_count_images(store);
  for (guint i = 0; i < images->len && indexed; i++) {
    const Image *image = images->pdata[i];
    StampedTrace trace = {&g_array_index(stamps, Stamp, i), image->tags};
    if (!store_has(store, name_of(image))) continue;
    if (!store_load(store, name_of(image), archive_trace, &trace) ||
        !still_holds(trace.stamp, image))
      break;
    indexed--;
  }
  if (!indexed) return stamps;

  store_drop_all(store);
  for (guint i = 0; i < images->len; i++) g_array_set_size(((Image *)images->pdata[i])->tags, 0);
  return g_array_set_size(g_array_set_size(stamps, 0), images->len);
}

void stamps_renew(Store *store, GArray *stamps, const Recording *recording, guint index) {
  const Image *image = recording->images->pdata[index];
  Stamp *stamp = &g_array_index(stamps, Stamp, index);
  Stamp before = *stamp;
  const TracePart *last = trace_part(image->parts, image->parts->len - 1);
  stamp->file = identity_of(last);
  stamp->parts = image->parts->len;
  stamp->last_position = last->position;
  stamp->was_running = image->end.how == ENDING_RUNNING;
  /* A chunk that is being written may yet be taken back. */
  if (!image->folded)
    cover(stamp, image, stamp->was_running ? image->intact_bytes : image->file_bytes);
  if (memcmp(stamp, &before, sizeof before) != 0 || !store_has(store, name_of(image)))
    store_save(store, name_of(image), KEEP_IN_FILE, archive_trace,
               &(StampedTrace){stamp, image->tags});
}

void stamps_blank(Store *store, const Image *image) {
  g_autoptr(GArray) tags = g_array_new(false, false, sizeof(ChunkTag));
  store_save(store, name_of(image), KEEP_IN_FILE, archive_trace,
             &(StampedTrace){&(Stamp){.parts = 0}, tags});
}

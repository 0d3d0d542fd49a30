#include "read/folded.h"

#include "base/error.h"
#include "common/format/container.h"
#include "read/folded_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

enum { CACHED_PIECES = 4 };

typedef struct {
  uint64_t position; /* In the file. */
  uint64_t offset;   /* In its content. */
  uint32_t raw_bytes;
} Piece;

typedef struct {
  const Piece *piece; /* Or NULL. */
  uint8_t raw[ARCHIVE_PIECE_BYTES];
} CachedPiece;

typedef struct FoldedReader {
  int fds[FOLDED_FILES];
  GArray *pieces[FOLDED_FILES]; /* Piece */
  bool is_whole[FOLDED_FILES];

  GMutex lock; /* Of all below. */
  ZSTD_DCtx *inflater;
  FoldedPiece packed;
  CachedPiece cache[CACHED_PIECES];
  unsigned oldest;
} Reader;

/* ---- Images ---------------------------------------------------------------------------------- */

FoldedImage *folded_image_new(uint64_t image_id, const char *name) {
  FoldedImage *image = g_new(FoldedImage, 1);
  *image = (FoldedImage){.image_id = image_id,
                         .name = g_strdup(name),
                         .states = g_array_sized_new(false, true, sizeof(KeptState), 1)};
  return image;
}

void folded_image_free(FoldedImage *image) {
  g_free(image->name);
  g_array_unref(image->states);
  g_clear_pointer(&image->forks, g_hash_table_unref);
  g_free(image);
}

bool folded_has_scan(const FoldedImage *image, uint32_t number) {
  FOR_EACH_KEPT_STATE(state, image)
    if (state->kind == KEPT_AT_SCAN && state->scans == number) return true;
  return number > folded_last_state(image)->scans;
}

bool folded_has_fork(const FoldedImage *image, uint64_t child_id) {
  return image->forks && g_hash_table_contains(image->forks, GSIZE_TO_POINTER(child_id));
}

static void note_fork(FoldedImage *image, uint64_t child_id) {
  if (!image->forks) image->forks = g_hash_table_new(NULL, NULL);
  g_hash_table_add(image->forks, GSIZE_TO_POINTER(child_id));
}

static DEFINE_SHAPE(place_shape, FoldedPlace, 24, SAVED(file), SAVED(offset), SAVED(bytes));

static DEFINE_SHAPE(state_shape, KeptState, 96, SAVED(kind), SAVED(scans), SAVED(step),
                    SAVED(position), SAVED(time), SAVED(cut.key), SAVED(cut.stream),
                    SAVED(cut.offset), SAVED(child_id), SAVED(weight),
                    SAVED_AS(place, place_shape));

static DEFINE_SHAPE(image_shape, FoldedImage, 112, SAVED(image_id), SAVED(flags),
                    SAVED_AS(trace, place_shape), SAVED_AS(buffers, place_shape), SAVED(segment),
                    SAVED(position), SAVED(retired_spawns));

static DEFINE_SHAPE(retired_shape, RetiredProgram, 64, SAVED(processes), SAVED(orphans),
                    SAVED(allocations), SAVED(allocated_bytes), SAVED(live_bytes),
                    SAVED(peak_bytes), SAVED(last_time));

static void clear_retired(void *program) { g_free(((RetiredProgram *)program)->name); }

GArray *folded_copy_retired(const Folded *folded) {
  GArray *copy = g_array_new(false, true, sizeof(RetiredProgram));
  g_array_set_clear_func(copy, clear_retired);
  if (folded) g_array_append_vals(copy, folded->retired->data, folded->retired->len);
  FOR_EACH_RETIRED(program, copy) program->name = g_strdup(program->name);
  return copy;
}

static void archive_retired(GArray *programs, Archive *archive) {
  uint32_t count = archive_count(archive, programs->len);
  for (guint i = 0; i < count && !archive->failed; i++) {
    if (archive->loading) g_array_set_size(programs, i + 1);
    RetiredProgram *program = &g_array_index(programs, RetiredProgram, i);
    archive_shaped(archive, program, retired_shape());
    archive_text(archive, &program->name);
    archive_require(archive, g_utf8_validate(program->name, -1, NULL));
  }
}

/* Files of that name get removed, so it must not lead out of the recording. */
static bool is_trace_name(const char *name) {
  for (const char *slash; (slash = strchr(name, '/')); name = slash + 1)
    if (!g_str_has_prefix(name, USER_DIRECTORY_PREFIX)) return false;
  return g_str_has_suffix(name, TRACE_SUFFIX);
}

static void archive_image(FoldedImage *image, Archive *archive) {
  archive_shaped(archive, image, image_shape());
  archive_text(archive, &image->name);
  uint32_t count = archive_count(archive, image->states->len);
  for (guint i = 0; i < count && !archive->failed; i++) {
    if (archive->loading) g_array_set_size(image->states, i + 1);
    KeptState *state = &g_array_index(image->states, KeptState, i);
    archive_shaped(archive, state, state_shape());
    archive_require(archive, (state->kind == KEPT_AT_FOLD) == (i + 1 == count));
    if (archive->loading && state->kind == KEPT_AT_FORK) note_fork(image, state->child_id);
  }
  archive_require(archive, count && is_trace_name(image->name));
}

void folded_archive_list(void *self, Archive *archive) {
  Folded *folded = self;
  archive_shaped(archive, &folded->names, place_shape());
  uint32_t count = archive_count(archive, folded->images->len);
  for (guint i = 0; i < count && !archive->failed; i++) {
    if (archive->loading) g_ptr_array_add(folded->images, folded_image_new(0, ""));
    FoldedImage *image = folded->images->pdata[i];
    if (archive->loading) image->folded = folded;
    archive_image(image, archive);
  }
  archive_retired(folded->retired, archive);
}

/* ---- Pieces ---------------------------------------------------------------------------------- */

static bool read_exactly(int fd, void *bytes, size_t count, uint64_t position) {
  return pread(fd, bytes, count, (off_t)position) == (ssize_t)count;
}

static bool is_sound(const FoldedPieceHead *head) {
  return head->raw_bytes - 1 < ARCHIVE_PIECE_BYTES && head->packed_bytes <= MOST_PACKED_BYTES;
}

static void find_pieces(Reader *reader, FoldedFile file, uint64_t position, uint64_t end) {
  uint64_t offset = 0;
  for (FoldedPieceHead head; position < end; position += sizeof head + head.packed_bytes) {
    if (!read_exactly(reader->fds[file], &head, sizeof head, position) || !is_sound(&head)) break;
    g_array_append_val(reader->pieces[file], ((Piece){position, offset, head.raw_bytes}));
    offset += head.raw_bytes;
  }
  reader->is_whole[file] = position == end;
}

static uint64_t end_of_pieces(const GArray *pieces) {
  const Piece *last = pieces->len ? &g_array_index(pieces, Piece, pieces->len - 1) : &(Piece){0};
  return last->offset + last->raw_bytes;
}

uint64_t folded_content_bytes(const Folded *folded, FoldedFile file) {
  return folded->reader->is_whole[file] ? end_of_pieces(folded->reader->pieces[file]) : 0;
}

static int towards_offset(const void *offset, const void *candidate) {
  const Piece *piece = candidate;
  uint64_t wanted = *(const uint64_t *)offset;
  return wanted < piece->offset ? -1 : wanted - piece->offset >= piece->raw_bytes;
}

/* NULL if it is damaged. */
static const uint8_t *inflate(Reader *reader, FoldedFile file, const Piece *piece) {
  for (CachedPiece *cached = reader->cache; cached < reader->cache + CACHED_PIECES; cached++)
    if (cached->piece == piece) return cached->raw;

  CachedPiece *cached = &reader->cache[reader->oldest++ % CACHED_PIECES];
  FoldedPiece *packed = &reader->packed;
  FoldedPieceHead *head = &packed->head;
  int fd = reader->fds[file];
  bool is_intact =
      reader->inflater && read_exactly(fd, head, sizeof *head, piece->position) && is_sound(head) &&
      read_exactly(fd, packed->packed, head->packed_bytes, piece->position + sizeof *head) &&
      head->checksum == folded_piece_checksum(packed) &&
      ZSTD_decompressDCtx(reader->inflater, cached->raw, piece->raw_bytes, packed->packed,
                          head->packed_bytes) == piece->raw_bytes;
  cached->piece = is_intact ? piece : NULL;
  return is_intact ? cached->raw : NULL;
}

static bool lies_in_a_file(const Reader *reader, FoldedPlace place) {
  uint64_t end = place.file < FOLDED_FILES ? end_of_pieces(reader->pieces[place.file]) : 0;
  return place.offset < end && place.bytes <= end - place.offset;
}

size_t folded_read_piece(Folded *folded, FoldedPlace place, uint64_t offset, void *bytes,
                         size_t count) {
  Reader *reader = folded->reader;
  if (!lies_in_a_file(reader, place) || offset >= place.bytes) return 0;
  const GArray *pieces = reader->pieces[place.file];
  uint64_t wanted = place.offset + offset;
  const Piece *piece = bsearch(&wanted, pieces->data, pieces->len, sizeof *piece, towards_offset);
  count = MIN(MIN(count, place.bytes - offset), piece->offset + piece->raw_bytes - wanted);
  g_mutex_lock(&reader->lock);
  const uint8_t *raw = inflate(reader, place.file, piece);
  if (raw) memcpy(bytes, raw + (wanted - piece->offset), count);
  g_mutex_unlock(&reader->lock);
  return raw ? count : 0;
}

size_t folded_read(Folded *folded, FoldedPlace place, uint64_t offset, void *bytes, size_t count) {
  size_t done = 0;
  for (size_t some = 1; some && done < count; done += some)
    some = folded_read_piece(folded, place, offset + done, (char *)bytes + done, count - done);
  return done;
}

typedef struct {
  Archive archive;
  Folded *folded;
  FoldedPlace place;
  uint64_t offset;
  uint8_t *raw;
} Loader;

static bool load_piece(Archive *archive) {
  Loader *loader = (Loader *)archive;
  size_t bytes = folded_read_piece(loader->folded, loader->place, loader->offset, loader->raw,
                                   ARCHIVE_PIECE_BYTES);
  loader->offset += bytes;
  archive->at = loader->raw;
  archive->end = loader->raw + bytes;
  return bytes > 0;
}

bool folded_load(Folded *folded, FoldedPlace place, Archiver load, void *subject) {
  if (!lies_in_a_file(folded->reader, place)) return false;
  g_autofree uint8_t *raw = g_malloc0(MIN(place.bytes, ARCHIVE_PIECE_BYTES) + ARCHIVE_SLACK);
  Loader loader = {
      {.loading = true, .at = raw, .end = raw, .most_bytes = place.bytes, .turn = load_piece},
      folded,
      place,
      .raw = raw};
  load(subject, &loader.archive);
  return !loader.archive.failed;
}

/* ---- Opening --------------------------------------------------------------------------------- */

static int open_file(const char *directory, const char *name) {
  g_autofree char *path = g_build_filename(directory, name, NULL);
  return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static Folded *folded_new(const char *directory, int main_fd) {
  Folded *folded = g_new(Folded, 1);
  *folded = (Folded){g_strdup(directory),
                     .images = g_ptr_array_new_with_free_func((GDestroyNotify)folded_image_free),
                     .retired = folded_copy_retired(NULL), .reader = g_new0(Reader, 1)};
  Reader *reader = folded->reader;
  reader->fds[FOLDED_MAIN] = main_fd;
  reader->fds[FOLDED_ENDED] = open_file(directory, ENDED_FILE_NAME);
  for (FoldedFile file = 0; file < FOLDED_FILES; file++)
    reader->pieces[file] = g_array_new(false, false, sizeof(Piece));
  reader->inflater = ZSTD_createDCtx();
  g_mutex_init(&reader->lock);
  fstat(main_fd, &folded->status);
  return folded;
}

bool folded_refuse_damaged(const Folded *folded, GError **error) {
  return fail(error, "'%s/%s' is damaged, and the events that follow it mean nothing without it",
              folded->directory, FOLDED_FILE_NAME);
}

static bool read_list(Folded *folded, GError **error) {
  Reader *reader = folded->reader;
  FoldedHeader header;
  bool has_header = read_exactly(reader->fds[FOLDED_MAIN], &header, sizeof header, 0) &&
                    memcmp(header.magic, FOLDED_MAGIC, sizeof header.magic) == 0;
  if (has_header && header.version != FOLDED_VERSION)
    return fail(error, "'%s/%s' has version %u, and this heapledger reads up to version %d",
                folded->directory, FOLDED_FILE_NAME, header.version, FOLDED_VERSION);
  if (has_header && header.checksum == folded_header_checksum(&header)) {
    folded->id = header.id;
    folded->generation = header.generation;
    folded->ended_bytes = header.ended_bytes;
    find_pieces(reader, FOLDED_MAIN, sizeof header, folded->status.st_size);
    find_pieces(reader, FOLDED_ENDED, 0, header.ended_bytes);
    FoldedPlace list = {header.list_offset, header.list_bytes, FOLDED_MAIN};
    if (folded_load(folded, list, folded_archive_list, folded)) return true;
  }
  return folded_refuse_damaged(folded, error);
}

bool folded_open(const char *directory, Folded **result, GError **error) {
  *result = NULL;
  int fd = open_file(directory, FOLDED_FILE_NAME);
  if (fd < 0)
    return errno == ENOENT || errno == ENOTDIR || access(directory, X_OK) != 0 ||
           fail(error, "cannot read '%s/%s': %s", directory, FOLDED_FILE_NAME, g_strerror(errno));
  g_autoptr(Folded) folded = folded_new(directory, fd);
  if (read_list(folded, error)) *result = g_steal_pointer(&folded);
  return *result != NULL;
}

void folded_free(Folded *folded) {
  Reader *reader = folded->reader;
  for (FoldedFile file = 0; file < FOLDED_FILES; file++) {
    if (reader->fds[file] >= 0) close(reader->fds[file]);
    g_array_unref(reader->pieces[file]);
  }
  ZSTD_freeDCtx(reader->inflater);
  g_mutex_clear(&reader->lock);
  g_free(reader);
  g_ptr_array_unref(folded->images);
  g_array_unref(folded->retired);
  g_free(folded->directory);
  g_free(folded);
}

bool folded_is_current(const char *directory, const Folded *folded) {
  g_autofree char *path = g_build_filename(directory, FOLDED_FILE_NAME, NULL);
  struct stat status;
  return stat(path, &status) == 0 ? folded && status.st_ino == folded->status.st_ino : !folded;
}

/* ---- Readers: byte N of the directory stands for generation N -------------------------------- */

int folded_reading_begin(const char *directory) {
  int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (fd >= 0) fcntl(fd, F_OFD_SETLK, &(struct flock){.l_type = F_RDLCK});
  return fd;
}

static struct flock earlier_generations(const Folded *folded, short type) {
  return (struct flock){.l_type = type, .l_len = (off_t)CLAMP(folded->generation, 1, INT32_MAX)};
}

void folded_reading_narrow(int reading, const Folded *folded) {
  if (reading < 0 || !folded) return;
  struct flock earlier = earlier_generations(folded, F_UNLCK);
  fcntl(reading, F_OFD_SETLK, &earlier);
}

bool folded_has_earlier_readers(const Folded *folded) {
  int fd = open(folded->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  struct flock earlier = earlier_generations(folded, F_WRLCK);
  bool is_locked = fd >= 0 && fcntl(fd, F_OFD_GETLK, &earlier) == 0 && earlier.l_type != F_UNLCK;
  if (fd >= 0) close(fd);
  return is_locked;
}

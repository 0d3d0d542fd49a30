#include "read/folded_writer.h"

#include "base/error.h"
#include "base/files.h"
#include "common/format/container.h"
#include "read/folded_layout.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define NEW_SUFFIX ".new"

/* The main file is written again and again, and the other once. */
static const int LEVELS[FOLDED_FILES] = {[FOLDED_MAIN] = 1, [FOLDED_ENDED] = 4};

typedef struct {
  Archive archive;
  FoldedWriter *writer;
  int fd;
  uint64_t position; /* In the file. */
  uint64_t offset;   /* In its content, of `raw`. */
  int level;
  uint8_t raw[ARCHIVE_PIECE_BYTES + ARCHIVE_SLACK];
} Output;

struct FoldedWriter {
  Folded *old;
  char *path;
  int directory;
  uid_t owner;
  FoldedHeader header;
  int failure; /* An errno, or 0. */
  bool is_unnamed, is_published, drops_ended;
  FoldedPlace last_old, last_carried; /* A scan's state may be the last one too. */
  Output outputs[FOLDED_FILES];
  ZSTD_CCtx *compressor;
  FoldedPiece piece;
  uint8_t copied[ARCHIVE_PIECE_BYTES];
};

static bool check(FoldedWriter *writer, bool succeeded) {
  if (!succeeded && !writer->failure) writer->failure = errno ?: EIO;
  return !writer->failure;
}

static bool check_data(FoldedWriter *writer, bool is_sound) {
  errno = EBADMSG;
  return check(writer, is_sound);
}

static uint64_t old_ended_bytes(const FoldedWriter *writer) {
  return writer->old ? writer->old->ended_bytes : 0;
}

/* ---- The files ------------------------------------------------------------------------------- */

static int create(const FoldedWriter *writer, const char *name) {
  files_before_change();
  unlinkat(writer->directory, name, 0);
  int fd =
      openat(writer->directory, name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (fd >= 0) give_to(fd, writer->owner);
  return fd;
}

static int create_main(FoldedWriter *writer) {
  int fd = unnamed_file_create(writer->directory, ".");
  if (fd < 0) return create(writer, FOLDED_FILE_NAME NEW_SUFFIX);
  writer->is_unnamed = true;
  give_to(fd, writer->owner);
  return fd;
}

static bool put_in_place(const FoldedWriter *writer, const char *from, const char *to) {
  files_before_change();
  return renameat(writer->directory, from, writer->directory, to) == 0;
}

static bool copy_start(FoldedWriter *writer, int from, int to, uint64_t bytes) {
  for (uint64_t done = 0, some; done < bytes; done += some) {
    some = MIN(bytes - done, sizeof writer->copied);
    if (pread(from, writer->copied, some, (off_t)done) != (ssize_t)some ||
        !write_at(to, writer->copied, some, done))
      return false;
  }
  return fdatasync(to) == 0;
}

/* With another link, as `cp -al` makes, the file is another recording's too. */
static int open_ended(FoldedWriter *writer) {
  if (!old_ended_bytes(writer)) return create(writer, ENDED_FILE_NAME);
  int fd = openat(writer->directory, ENDED_FILE_NAME, O_RDWR | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  struct stat status;
  if (fd < 0 || (fstat(fd, &status) == 0 && status.st_nlink == 1)) return fd;
  int own = create(writer, ENDED_FILE_NAME NEW_SUFFIX);
  check(writer, own >= 0 && copy_start(writer, fd, own, old_ended_bytes(writer)) &&
                    put_in_place(writer, ENDED_FILE_NAME NEW_SUFFIX, ENDED_FILE_NAME));
  close(fd);
  return own;
}

static bool write_piece(Archive *archive) {
  Output *output = (Output *)archive;
  FoldedWriter *writer = output->writer;
  FoldedPiece *piece = &writer->piece;
  size_t bytes = archive->at - output->raw;
  archive->at = output->raw;
  if (!bytes || writer->failure) return !writer->failure;
  if (output->fd < 0) output->fd = open_ended(writer);
  if (!check(writer, output->fd >= 0)) return false;
  piece->head.raw_bytes = bytes;
  size_t packed = ZSTD_compressCCtx(writer->compressor, piece->packed, sizeof piece->packed,
                                    output->raw, bytes, output->level);
  errno = ENOMEM;
  if (!check(writer, !ZSTD_isError(packed))) return false;
  piece->head.packed_bytes = packed;
  piece->head.checksum = folded_piece_checksum(piece);
  uint64_t position = output->position, size = sizeof piece->head + piece->head.packed_bytes;
  output->offset += bytes;
  output->position += size;
  return check(writer, write_at(output->fd, piece, size, position));
}

static void output_begin(FoldedWriter *writer, FoldedFile file, uint64_t position) {
  Output *output = &writer->outputs[file];
  output->archive =
      (Archive){.at = output->raw, .end = output->raw + ARCHIVE_PIECE_BYTES, .turn = write_piece};
  output->writer = writer;
  output->fd = -1;
  output->position = position;
  output->level = LEVELS[file];
}

FoldedWriter *folded_writer_new(const char *directory, Folded *old, uid_t owner) {
  FoldedWriter *writer = g_new0(FoldedWriter, 1);
  writer->old = old;
  writer->owner = owner;
  writer->path = g_strdup(directory);
  writer->directory = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  writer->header = (FoldedHeader){.version = FOLDED_VERSION,
                                  .id = (uint64_t)g_random_int() << 32 | g_random_int() | 1,
                                  .generation = old ? old->generation + 1 : 1};
  memcpy(writer->header.magic, FOLDED_MAGIC, sizeof writer->header.magic);
  writer->compressor = ZSTD_createCCtx();
  check(writer, writer->compressor);
  output_begin(writer, FOLDED_MAIN, sizeof writer->header);
  output_begin(writer, FOLDED_ENDED, old_ended_bytes(writer));
  if (old_ended_bytes(writer)) {
    writer->outputs[FOLDED_ENDED].offset = folded_content_bytes(old, FOLDED_ENDED);
    check_data(writer, writer->outputs[FOLDED_ENDED].offset);
  }
  writer->outputs[FOLDED_MAIN].fd = create_main(writer);
  check(writer, writer->outputs[FOLDED_MAIN].fd >= 0);
  return writer;
}

static void take_back(const FoldedWriter *writer) {
  int ended = writer->outputs[FOLDED_ENDED].fd;
  files_before_change();
  unlinkat(writer->directory, FOLDED_FILE_NAME NEW_SUFFIX, 0);
  if (ended >= 0) (void)!ftruncate(ended, (off_t)old_ended_bytes(writer));
}

void folded_writer_free(FoldedWriter *writer) {
  if (!writer->is_published) take_back(writer);
  for (Output *output = writer->outputs; output < writer->outputs + FOLDED_FILES; output++)
    if (output->fd >= 0) close(output->fd);
  ZSTD_freeCCtx(writer->compressor);
  if (writer->directory >= 0) close(writer->directory);
  g_free(writer->path);
  g_free(writer);
}

void folded_writer_drop_ended(FoldedWriter *writer) {
  writer->drops_ended = true;
  output_begin(writer, FOLDED_ENDED, 0);
}

uint64_t folded_writer_id(const FoldedWriter *writer) { return writer->header.id; }

/* ---- Their content --------------------------------------------------------------------------- */

static uint64_t offset_in(const Output *output) {
  return output->offset + (uint64_t)(output->archive.at - output->raw);
}

FoldedPlace folded_writer_save(FoldedWriter *writer, FoldedFile file, Archiver save,
                               void *subject) {
  if (writer->drops_ended) file = FOLDED_MAIN;
  Output *output = &writer->outputs[file];
  uint64_t start = offset_in(output);
  if (!writer->failure) save(subject, &output->archive);
  check_data(writer, !output->archive.failed);
  return (FoldedPlace){start, offset_in(output) - start, file};
}

typedef struct {
  FoldedWriter *writer;
  FoldedPlace place;
} Carried;

/* What lay in one piece stays in one, since no column of a table may span two. */
static void save_carried(void *self, Archive *archive) {
  const Carried *carried = self;
  FoldedWriter *writer = carried->writer;
  for (uint64_t done = 0, some; done < carried->place.bytes && !archive->failed; done += some) {
    some =
        folded_read_piece(writer->old, carried->place, done, writer->copied, sizeof writer->copied);
    bool fits = some <= (size_t)(archive->end - archive->at);
    archive_require(archive, some && (fits || write_piece(archive)));
    archive_bytes(archive, writer->copied, some);
  }
}

FoldedPlace folded_writer_carry(FoldedWriter *writer, FoldedFile file, FoldedPlace old) {
  if ((old.file == FOLDED_ENDED && !writer->drops_ended) || !old.bytes) return old;
  FoldedPlace last = writer->last_old;
  if (old.file != last.file || old.offset != last.offset || old.bytes != last.bytes)
    writer->last_carried = folded_writer_save(writer, file, save_carried, &(Carried){writer, old});
  writer->last_old = old;
  return writer->last_carried;
}

static bool explain(const FoldedWriter *writer, GError **error) {
  return !writer->failure ||
         fail(error, "cannot fold '%s': %s", writer->path,
              writer->failure == EBADMSG ? "it is damaged" : g_strerror(writer->failure));
}

bool folded_writer_finish(FoldedWriter *writer, Folded *list, GError **error) {
  Output *main = &writer->outputs[FOLDED_MAIN], *ended = &writer->outputs[FOLDED_ENDED];
  FoldedHeader *header = &writer->header;
  FoldedPlace place = folded_writer_save(writer, FOLDED_MAIN, folded_archive_list, list);
  if (!write_piece(&main->archive) || !write_piece(&ended->archive)) return explain(writer, error);
  header->ended_bytes = ended->position;
  header->list_offset = place.offset;
  header->list_bytes = place.bytes;
  header->checksum = folded_header_checksum(header);
  check(writer, write_at(main->fd, header, sizeof *header, 0) && fdatasync(main->fd) == 0 &&
                    (ended->fd < 0 || fdatasync(ended->fd) == 0));
  return explain(writer, error);
}

/* Some file systems cannot sync a directory, and need not. */
bool folded_writer_publish(FoldedWriter *writer, GError **error) {
  const char *way = FOLDED_FILE_NAME NEW_SUFFIX;
  int fd = writer->outputs[FOLDED_MAIN].fd;
  writer->is_published = check(
      writer, writer->is_unnamed ? unnamed_file_publish(fd, writer->directory, FOLDED_FILE_NAME)
                                 : put_in_place(writer, way, FOLDED_FILE_NAME));
  /* A link changes the file's own count of them, which must reach the disk too. */
  if (writer->is_published && writer->is_unnamed) fsync(fd);
  if (writer->is_published) fsync(writer->directory);
  return explain(writer, error);
}

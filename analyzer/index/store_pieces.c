/* A part is a run of pieces, each a head and an lz4 block. */
#include "index/store_file.h"

#include "base/chore.h"
#include "base/files.h"

#include <errno.h>
#include <libdeflate.h>
#include <lz4.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct {
  uint32_t checksum; /* CRC-32 of the rest of the head, and the block. */
  uint32_t raw_bytes, block_bytes;
} PieceHead;

enum {
  MOST_BLOCK_BYTES = LZ4_COMPRESSBOUND(ARCHIVE_PIECE_BYTES),
  LZ4_ACCELERATION = 8,
  LZ4_MAX_RATIO = 256,
  SMALL_PART_BYTES = 4096, /* Its head and its block are read together. */
  /* A recorder stops at half of this, and an index is never worth that. A small one always fits. */
  LEAST_FREE_BYTES = 256 << 20,
  SMALL_FILE_BYTES = 1 << 20,
};

typedef struct {
  Archive archive;
  Shelf *shelf;
  uint64_t offset, end; /* When loading. */
  uint8_t raw[ARCHIVE_PIECE_BYTES + ARCHIVE_SLACK];

  /* When saving a long part, one piece is written while the next is filled. */
  Chore *writer; /* While it is under way, it alone may touch the shelf and all below. */
  uint8_t other_raw[ARCHIVE_PIECE_BYTES + ARCHIVE_SLACK];
  const uint8_t *filled;
  int error;
  PieceHead head;
  char block[MOST_BLOCK_BYTES];
} Transfer;

void shelf_clear(Shelf *shelf) {
  if (shelf->fd >= 0) close(shelf->fd);
  vector_clear(&shelf->memory);
  *shelf = EMPTY_SHELF;
}

static bool has_room(const Shelf *shelf, size_t count) {
  struct statvfs disk;
  bool is_due = (shelf->bytes + count) / SMALL_FILE_BYTES != shelf->bytes / SMALL_FILE_BYTES;
  return !is_due || fstatvfs(shelf->fd, &disk) != 0 || !disk.f_blocks ||
         disk.f_bavail * disk.f_frsize >= LEAST_FREE_BYTES;
}

static bool append(Shelf *shelf, const void *bytes, size_t count) {
  errno = ENOSPC;
  if (shelf->fd < 0) {
    vector_reserve(&shelf->memory, shelf->bytes + count, 1);
    memcpy((char *)shelf->memory.items + shelf->bytes, bytes, count);
  } else if (!has_room(shelf, count) || !write_at(shelf->fd, bytes, count, shelf->bytes)) {
    return false;
  }
  shelf->bytes += count;
  return true;
}

static bool fetch(const Shelf *shelf, uint64_t offset, void *bytes, size_t count) {
  if (shelf->fd >= 0) return pread(shelf->fd, bytes, count, offset) == (ssize_t)count;
  memcpy(bytes, (const char *)shelf->memory.items + offset, count);
  return true;
}

static uint32_t checksum_of(const PieceHead *head) {
  return libdeflate_crc32(0, &head->raw_bytes,
                          sizeof *head - sizeof head->checksum + head->block_bytes);
}

static void write_filled(void *self) {
  Transfer *transfer = self;
  PieceHead *head = &transfer->head;
  head->block_bytes = LZ4_compress_fast((const char *)transfer->filled, transfer->block,
                                        head->raw_bytes, MOST_BLOCK_BYTES, LZ4_ACCELERATION);
  head->checksum = checksum_of(head);
  if (!append(transfer->shelf, head, sizeof *head + head->block_bytes))
    transfer->error = errno ?: EIO;
}

/* The writer must be idle. */
static bool take_filled(Transfer *transfer) {
  transfer->filled = transfer->archive.end - ARCHIVE_PIECE_BYTES;
  transfer->head.raw_bytes = transfer->archive.at - transfer->filled;
  return !transfer->error;
}

static bool write_piece(Archive *archive) {
  Transfer *transfer = (Transfer *)archive;
  if (!transfer->writer) transfer->writer = chore_new(write_filled);
  chore_wait(transfer->writer);
  if (!take_filled(transfer)) return false;
  archive->at = transfer->filled == transfer->raw ? transfer->other_raw : transfer->raw;
  archive->end = archive->at + ARCHIVE_PIECE_BYTES;
  chore_start(transfer->writer, transfer);
  return true;
}

static bool read_piece(Archive *archive) {
  Transfer *transfer = (Transfer *)archive;
  PieceHead *head = &transfer->head;
  uint64_t left = transfer->end - transfer->offset;
  bool at_once = left <= SMALL_PART_BYTES;
  if (left < sizeof *head ||
      !fetch(transfer->shelf, transfer->offset, head, at_once ? left : sizeof *head) ||
      head->block_bytes > MIN(left - sizeof *head, MOST_BLOCK_BYTES) ||
      !(at_once || fetch(transfer->shelf, transfer->offset + sizeof *head, transfer->block,
                         head->block_bytes)) ||
      head->checksum != checksum_of(head))
    return false;
  int bytes = LZ4_decompress_safe(transfer->block, (char *)transfer->raw, head->block_bytes,
                                  ARCHIVE_PIECE_BYTES);
  transfer->offset += sizeof *head + head->block_bytes;
  archive->at = transfer->raw;
  archive->end = transfer->raw + MAX(bytes, 0);
  return bytes > 0;
}

static bool take_back(Shelf *shelf, uint64_t bytes) {
  int cause = errno;
  shelf->bytes = bytes;
  if (shelf->fd >= 0 && ftruncate(shelf->fd, bytes) != 0) cause = errno;
  errno = cause;
  return false;
}

/* One is kept for the next part: most are small, and the C library would map it afresh for each. */
static Transfer *take_transfer(Shelf *shelf) {
  static Transfer transfer;
  transfer.shelf = shelf;
  return &transfer;
}

bool shelf_save(Shelf *shelf, Archiver save, void *subject, Extent *extent) {
  Transfer *transfer = take_transfer(shelf);
  Archive *archive = &transfer->archive;
  *archive = (Archive){
      .at = transfer->raw, .end = transfer->raw + ARCHIVE_PIECE_BYTES, .turn = write_piece};
  uint64_t offset = shelf->bytes;
  transfer->error = 0;
  save(subject, archive);
  g_clear_pointer(&transfer->writer, chore_free);
  if (!archive->failed && take_filled(transfer)) write_filled(transfer);
  if (transfer->error) errno = transfer->error;
  if (archive->failed || transfer->error) return take_back(shelf, offset);
  *extent = (Extent){offset, shelf->bytes - offset};
  return true;
}

bool shelf_load(const Shelf *shelf, Extent extent, Archiver load, void *subject) {
  Transfer *transfer = take_transfer((Shelf *)shelf);
  transfer->offset = extent.offset;
  transfer->end = extent.offset + extent.bytes;
  transfer->archive = (Archive){.loading = true,
                                .at = transfer->raw,
                                .end = transfer->raw,
                                .most_bytes = extent.bytes * LZ4_MAX_RATIO,
                                .turn = read_piece};
  load(subject, &transfer->archive);
  return !transfer->archive.failed;
}

bool shelf_copy(Shelf *to, const Shelf *from, Extent *extent) {
  uint8_t *bytes = take_transfer(to)->raw;
  uint64_t offset = to->bytes;
  for (uint64_t done = 0, some; done < extent->bytes; done += some) {
    some = MIN(extent->bytes - done, ARCHIVE_PIECE_BYTES);
    if (!fetch(from, extent->offset + done, bytes, some) || !append(to, bytes, some)) return false;
  }
  extent->offset = offset;
  return true;
}

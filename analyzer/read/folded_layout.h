/* What the reader and the writer of a fold's files share. */
#ifndef HEAPLEDGER_READ_FOLDED_LAYOUT_H
#define HEAPLEDGER_READ_FOLDED_LAYOUT_H

#include "read/folded.h"

#include <libdeflate.h>
#include <zstd.h>

#define FOLDED_MAGIC "hlfolded"
enum { FOLDED_VERSION = 1 };

/* The start of the main file. Pieces follow it, and are all that the other file has. */
typedef struct {
  char magic[8];
  uint32_t version;
  uint32_t checksum; /* CRC-32 of the rest. */
  uint64_t id, generation, ended_bytes;
  uint64_t list_offset, list_bytes;
} FoldedHeader;
_Static_assert(sizeof(FoldedHeader) == 56, "it has no padding");

/* It is followed by a zstd frame. */
typedef struct {
  uint32_t checksum; /* CRC-32 of the rest of the head, and the frame. */
  uint32_t raw_bytes, packed_bytes;
} FoldedPieceHead;

enum { MOST_PACKED_BYTES = ZSTD_COMPRESSBOUND(ARCHIVE_PIECE_BYTES) };

typedef struct {
  FoldedPieceHead head;
  uint8_t packed[MOST_PACKED_BYTES];
} FoldedPiece;

static inline uint32_t folded_header_checksum(const FoldedHeader *header) {
  return libdeflate_crc32(0, &header->id, sizeof *header - offsetof(FoldedHeader, id));
}

static inline uint32_t folded_piece_checksum(const FoldedPiece *piece) {
  size_t unchecked = sizeof piece->head.checksum;
  return libdeflate_crc32(0, (const char *)piece + unchecked,
                          sizeof piece->head - unchecked + piece->head.packed_bytes);
}

/* An Archiver of a Folded's `names`, `images` and `retired`. */
void folded_archive_list(void *folded, Archive *archive);

/* The bytes of a file's content so far, or 0 if some of its pieces cannot be found. */
uint64_t folded_content_bytes(const Folded *folded, FoldedFile file);

/* As folded_read(), up to the end of the piece that holds the first byte. */
size_t folded_read_piece(Folded *folded, FoldedPlace place, uint64_t offset, void *bytes,
                         size_t count);

#endif

/* Turns records into the frames of a trace. It keeps no state, so the analyzer links it too. */
#ifndef HEAPLEDGER_FILE_CHUNK_H
#define HEAPLEDGER_FILE_CHUNK_H

#include "common/format/container.h"

#include <lz4frame.h>

/* lz4 1.9.4's command reads 64 KiB at a time. If a block with a checksum does not fit in one read,
 * it reads past the end of the frame and loses the next. So no larger chunk is written. */
enum { WRITTEN_CHUNK_BYTES = BUFFER_DATA_BYTES };

/* Room for the tag and the frame of `raw` bytes, however badly they compress. */
#define CHUNK_BOUND(raw) ((raw) + (raw) / 128 + 256)

/* Bytes `offset` to `offset + bytes` of a stream. */
typedef struct {
  uint32_t stream;
  uint64_t offset;
  const void *records;
  size_t bytes;
} Chunk;

/* Each writes to `out`, which has CHUNK_BOUND(bytes), and returns the size, or 0 on failure. A
 * context allocates on its first use only. */
size_t frame_pack(LZ4F_cctx *context, uint8_t *out, const void *raw, size_t bytes);
size_t chunk_pack(LZ4F_cctx *context, uint8_t *out, const Chunk *chunk);
/* The same, but after a large chunk that hardly shrank, the next few are only stored. They are
 * counted in `left_to_store`, which is 0 at first. */
size_t chunk_pack_if_worthwhile(LZ4F_cctx *context, uint8_t *out, const Chunk *chunk,
                                unsigned *left_to_store);

#endif

#include "common/file/chunk.h"

#include <stdbool.h>
#include <string.h>

enum {
  LEVEL_FAST = -4,     /* Half the time of the default, for a tenth more bytes. */
  LEVEL_NONE = -16384, /* lz4 looks for a match in a few places, and then stores the block. */
};

static size_t pack(LZ4F_cctx *context, uint8_t *out, const void *raw, size_t bytes, int level) {
  size_t room = CHUNK_BOUND(bytes) - sizeof(ChunkTag);
  LZ4F_preferences_t preferences = {
      .frameInfo = {.blockMode = LZ4F_blockIndependent,
                    .blockChecksumFlag = LZ4F_blockChecksumEnabled},
      .compressionLevel = level,
      .autoFlush = 1, /* lz4 then needs no buffer of its own. */
  };
  size_t head = LZ4F_compressBegin(context, out, room, &preferences);
  if (LZ4F_isError(head)) return 0;
  size_t body = LZ4F_compressUpdate(context, out + head, room - head, raw, bytes, NULL);
  if (LZ4F_isError(body)) return 0;
  size_t tail = LZ4F_compressEnd(context, out + head + body, room - head - body, NULL);
  return LZ4F_isError(tail) ? 0 : head + body + tail;
}

size_t frame_pack(LZ4F_cctx *context, uint8_t *out, const void *raw, size_t bytes) {
  return pack(context, out, raw, bytes, LEVEL_FAST);
}

static size_t pack_with_tag(LZ4F_cctx *context, uint8_t *out, const Chunk *chunk, int level) {
  size_t frame_bytes = pack(context, out + sizeof(ChunkTag), chunk->records, chunk->bytes, level);
  if (!frame_bytes) return 0;
  ChunkTag tag = {.magic = TAG_MAGIC,
                  .tag_bytes = TAG_BYTES,
                  .stream = chunk->stream,
                  .raw_bytes = (uint32_t)chunk->bytes,
                  .offset = chunk->offset,
                  .frame_bytes = (uint32_t)frame_bytes};
  tag.check = tag_check(&tag);
  memcpy(out, &tag, sizeof tag);
  return sizeof tag + frame_bytes;
}

size_t chunk_pack(LZ4F_cctx *context, uint8_t *out, const Chunk *chunk) {
  return pack_with_tag(context, out, chunk, LEVEL_FAST);
}

size_t chunk_pack_if_worthwhile(LZ4F_cctx *context, uint8_t *out, const Chunk *chunk,
                                unsigned *left_to_store) {
  enum { LEAST_SAVED_PART = 4, STORED_IN_A_ROW = 15 };
  if (chunk->bytes < WRITTEN_CHUNK_BYTES / 2) return chunk_pack(context, out, chunk);
  if (*left_to_store) {
    --*left_to_store;
    return pack_with_tag(context, out, chunk, LEVEL_NONE);
  }
  size_t bytes = chunk_pack(context, out, chunk);
  if (bytes > chunk->bytes - chunk->bytes / LEAST_SAVED_PART) *left_to_store = STORED_IN_A_ROW;
  return bytes;
}

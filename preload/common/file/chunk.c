#include "common/file/chunk.h"

#include <stdbool.h>
#include <string.h>

static size_t pack(LZ4F_cctx *context, uint8_t *out, size_t room, const void *raw, size_t bytes) {
  LZ4F_preferences_t preferences = {
      .frameInfo = {.blockMode = LZ4F_blockIndependent,
                    .blockChecksumFlag = LZ4F_blockChecksumEnabled},
      .compressionLevel = -4, /* Half the time of the default, for a tenth more bytes. */
      .autoFlush = 1,         /* lz4 then needs no buffer of its own. */
  };
  size_t head = LZ4F_compressBegin(context, out, room, &preferences);
  if (LZ4F_isError(head)) return 0;
  size_t body = LZ4F_compressUpdate(context, out + head, room - head, raw, bytes, NULL);
  if (LZ4F_isError(body)) return 0;
  size_t tail = LZ4F_compressEnd(context, out + head + body, room - head - body, NULL);
  return LZ4F_isError(tail) ? 0 : head + body + tail;
}

size_t frame_pack(LZ4F_cctx *context, uint8_t *out, const void *raw, size_t bytes) {
  return pack(context, out, CHUNK_BOUND(bytes) - sizeof(ChunkTag), raw, bytes);
}

size_t chunk_pack(LZ4F_cctx *context, uint8_t *out, const Chunk *chunk) {
  size_t frame_bytes = frame_pack(context, out + sizeof(ChunkTag), chunk->records, chunk->bytes);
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

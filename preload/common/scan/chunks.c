#include "common/scan/chunks.h"

#include "common/scan/atlas.h"
#include "common/scan/free_list.h"
#include "common/scan/output.h"

enum { MOST_VARINT_BYTES = 10 };

typedef struct {
  Scanner *scan;
  uint64_t first; /* The block that the record under way starts with. */
  uint8_t *out;
} ChunkWriter;

static void flush(ChunkWriter *writer, uint64_t next) {
  Scanner *scan = writer->scan;
  if (writer->out != scan->encoded)
    scan_emit(scan, SCAN_RECORD_CHUNKS,
              FIELDS(NUMBER(writer->first),
                     BYTES(scan->encoded, (uint64_t)(writer->out - scan->encoded))));
  *writer = (ChunkWriter){scan, next, scan->encoded};
}

static void emit_heap(Scanner *scan, const Area *heap) {
  ChunkWriter writer = {scan, heap->range.start, scan->encoded};
  for (uint64_t block = heap->range.start, next; block < heap->range.end; block = next) {
    next = area_next_block(heap, block);
    if (writer.out > scan->encoded + PIECE_BYTES - MOST_VARINT_BYTES) flush(&writer, block);
    writer.out =
        put_varint(writer.out, (next - block) / GLIBC_ALIGNMENT << 1 | area_is_unused(heap, block));
  }
  flush(&writer, 0);
}

typedef struct {
  uint64_t mapping_start;
  AddressRange block;
} MappedChunk;

static MappedChunk read_mapped(Peek *memory, uint64_t block) {
  uint64_t chunk = block - GLIBC_HEADER_BYTES;
  uint64_t end = chunk + chunk_bytes_at(memory, block);
  if (end % SCAN_PAGE_BYTES) end += GLIBC_HEADER_BYTES;
  return (MappedChunk){chunk - (peek(memory, chunk) & ~UINT64_C(1)), {block, end}};
}

/* An aligned block leaves the mapping's first header in place, and any other header inside a block
 * is its data. Returns the last area that belongs to the block. */
static const Area *emit_mapped(Scanner *scan, const Area *area, const Area *end) {
  Peek memory = {.scan = scan};
  MappedChunk chunk = read_mapped(&memory, area->range.start);
  for (; area + 1 < end && area[1].kind != AREA_HEAP && area[1].range.start < chunk.block.end;
       area++) {
    MappedChunk inner = read_mapped(&memory, area[1].range.start);
    if (inner.mapping_start == chunk.mapping_start && inner.block.end == chunk.block.end)
      chunk = inner;
  }
  scan_emit(scan, SCAN_RECORD_MAPPED_CHUNK,
            FIELDS(NUMBER(chunk.block.start), NUMBER(chunk.block.end - chunk.block.start)));
  return area;
}

void chunks_emit(Scanner *scan) {
  const Atlas *atlas = &scan->atlas;
  const Area *end = atlas->areas + atlas->area_count;
  for (const Area *area = atlas->areas; area < end; area++) {
    if (area->kind == AREA_HEAP) emit_heap(scan, area);
    if (area->kind == AREA_BLOCK) area = emit_mapped(scan, area, end);
  }
  if (atlas->complete && !atlas->has_gaps) scan_emit(scan, SCAN_RECORD_ALL_CHUNKS, NULL, 0);
}

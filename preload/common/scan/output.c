#include "common/scan/output.h"

void scan_flush(Scanner *scan) {
  const ScanRequest *request = scan->request;
  if (!scan_failed(scan)) {
    Chunk chunk = {scan->outcome.stream, scan->stream_offset, scan->chunk, scan->chunk_bytes};
    size_t bytes =
        chunk_pack_if_worthwhile(request->compressor, scan->packed, &chunk, &scan->left_to_store);
    if (!bytes || !request->sink(request->context, scan->packed, bytes))
      scan->outcome.status = SCAN_SINK_FAILED;
  }
  scan->stream_offset += scan->chunk_bytes;
  scan->chunk_bytes = 0;
}

void scan_emit(Scanner *scan, unsigned type, const Field *fields, size_t count) {
  if (scan->chunk_bytes + record_bytes(type, fields, count) > sizeof scan->chunk) scan_flush(scan);
  uint8_t *end = put_record(scan->chunk + scan->chunk_bytes, type, fields, count);
  scan->chunk_bytes = (size_t)(end - scan->chunk);
}

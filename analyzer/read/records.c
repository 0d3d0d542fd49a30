#include "read/records.h"

#include "read/trace_file.h"

struct RecordReader {
  TraceFile file;
  StreamPieces pieces;
  Cursor piece;
};

RecordReader *record_reader_new(const Image *image, const StreamIndex *stream) {
  RecordReader *reader = g_new(RecordReader, 1);
  *reader = (RecordReader){.file = IMAGE_FILE(image), .pieces = {.index = stream}};
  return reader;
}

void record_reader_free(RecordReader *reader) {
  trace_file_close(&reader->file);
  stream_pieces_clear(&reader->pieces);
  g_free(reader);
}

bool record_reader_next(RecordReader *reader, Record *record) {
  if (reader->piece.failed) return false;
  while (!cursor_left(&reader->piece))
    if (!stream_pieces_next(&reader->pieces, &reader->file, &reader->piece)) return false;
  return cursor_record(&reader->piece, record);
}

bool record_reader_failed(const RecordReader *reader) {
  return reader->piece.failed || reader->pieces.damaged;
}

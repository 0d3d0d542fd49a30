/* Iterates over a stream that holds only general records: the definitions, or a scan. */
#ifndef HEAPLEDGER_READ_RECORDS_H
#define HEAPLEDGER_READ_RECORDS_H

#include "read/image.h"

typedef struct RecordReader RecordReader;

/* It holds one chunk at a time. `stream` may be NULL, which is an empty stream. */
RecordReader *record_reader_new(const Image *image, const StreamIndex *stream);
void record_reader_free(RecordReader *reader);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(RecordReader, record_reader_free)

/* False at the end, or at damage. The payload is valid until the next call. */
bool record_reader_next(RecordReader *reader, Record *record);

/* Whether it stopped at damage. A stream that simply lacks its last chunks may not show any. */
bool record_reader_failed(const RecordReader *reader);

#endif

/* Making room in a stream, and general records. False means that recording had to stop. */
#ifndef HEAPLEDGER_STREAM_PUT_H
#define HEAPLEDGER_STREAM_PUT_H

#include "stream/stream.h"

/* Makes room for `bytes` at the cursor. */
bool stream_reserve(Stream *stream, size_t bytes);
/* Publishes a general record, with the stream's present key and time. */
bool stream_put(Stream *stream, RecordType type, const Field *fields, size_t count);
/* Publishes a record in the definitions. Any thread may call it. */
bool definitions_put(RecordType type, const Field *fields, size_t count);
/* Says in the definitions that something was missed. */
void record_gap(GapKind kind, const char *detail);

#endif

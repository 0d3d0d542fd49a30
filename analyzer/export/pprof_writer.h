/* Streams a gzipped pprof profile. Protobuf joins messages that follow one another, so each sample,
 * location and string is written as a profile of its own, and none is kept in memory. */
#ifndef HEAPLEDGER_EXPORT_PPROF_WRITER_H
#define HEAPLEDGER_EXPORT_PPROF_WRITER_H

#include "code/code.h"
#include "export/pprof.pb-c.h"

#include <stdio.h>

typedef struct PprofWriter PprofWriter;

PprofWriter *pprof_writer_new(FILE *file, Code *code);

/* Ends the gzip stream, and frees the writer. */
void pprof_writer_finish(PprofWriter *writer);

void pprof_write(PprofWriter *writer, const Pprof__Profile *part);

/* Each returns the id of its argument, which it writes on first use. */
int64_t pprof_text(PprofWriter *writer, const char *text);
uint64_t pprof_mapping(PprofWriter *writer, const Module *module);
uint64_t pprof_location(PprofWriter *writer, FrameId frame);

/* A message of that type with the given fields, valid until the end of the block. */
#define PPROF(Type, name, ...)                                                                     \
  (&(Pprof__##Type){.base = PROTOBUF_C_MESSAGE_INIT(&pprof__##name##__descriptor), __VA_ARGS__})

#endif

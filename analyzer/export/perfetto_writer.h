/* Streams the packets of a Perfetto trace. */
#ifndef HEAPLEDGER_EXPORT_PERFETTO_WRITER_H
#define HEAPLEDGER_EXPORT_PERFETTO_WRITER_H

#include "export/perfetto.pb-c.h"

#include <glib.h>
#include <stdio.h>

/* The sequence of every packet but those of heap profiles. */
enum { PERFETTO_MAIN_SEQUENCE = 1 };

typedef struct {
  FILE *file;
  GByteArray *buffer;
  uint32_t last_sequence;
} PerfettoWriter;

/* Writes the trace's start, which says that times are on CLOCK_BOOTTIME. */
PerfettoWriter perfetto_writer_begin(FILE *file);
void perfetto_writer_clear(PerfettoWriter *writer);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfettoWriter, perfetto_writer_clear)

/* Returns the id of a new sequence, with nothing interned. */
uint32_t perfetto_begin_sequence(PerfettoWriter *writer);

void perfetto_write(PerfettoWriter *writer, Perfetto__TracePacket *packet);

/* A message of that type with the given fields, valid until the end of the block. */
#define PERFETTO(Type, name, ...)                                                                  \
  (&(Perfetto__##Type){.base = PROTOBUF_C_MESSAGE_INIT(&perfetto__##name##__descriptor),           \
                       __VA_ARGS__})

#define PERFETTO_PACKET(sequence, ...)                                                             \
  PERFETTO(TracePacket, trace_packet, .trusted_packet_sequence_id = (sequence), __VA_ARGS__)

/* Perfetto reads packets in order of time, whatever their order in the file. */
#define PERFETTO_PACKET_AT(time, ...)                                                              \
  PERFETTO_PACKET(PERFETTO_MAIN_SEQUENCE, .has_timestamp = 1, .timestamp = (time), __VA_ARGS__)

/* Returns a copy of a message that outlives the block. It is added to `owner`, which frees it. */
void *perfetto_keep(GPtrArray *owner, const void *message);

#endif

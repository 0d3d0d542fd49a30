#include "export/perfetto_writer.h"

enum { INCREMENTAL_STATE_CLEARED = 1 };

void perfetto_write(PerfettoWriter *writer, Perfetto__TracePacket *packet) {
  /* Protobuf joins messages that follow one another, so each packet is a trace of its own. */
  const Perfetto__Trace *trace = PERFETTO(Trace, trace, .n_packet = 1, .packet = &packet);
  g_byte_array_set_size(writer->buffer, perfetto__trace__get_packed_size(trace));
  fwrite(writer->buffer->data, 1, perfetto__trace__pack(trace, writer->buffer->data), writer->file);
}

uint32_t perfetto_begin_sequence(PerfettoWriter *writer) {
  writer->last_sequence++;
  perfetto_write(writer, PERFETTO_PACKET(writer->last_sequence, .has_sequence_flags = 1,
                                         .sequence_flags = INCREMENTAL_STATE_CLEARED));
  return writer->last_sequence;
}

/* Perfetto takes a heap profile's time to be on the coarse clock, and drops the profile unless it
 * can convert that. With all clocks equal, every time passes through as it is. */
PerfettoWriter perfetto_writer_begin(FILE *file) {
  PerfettoWriter writer = {.file = file, .buffer = g_byte_array_new()};
  Perfetto__Clock *clocks[] = {
      PERFETTO(Clock, clock, .clock_id = PERFETTO__BUILTIN_CLOCK__BOOTTIME),
      PERFETTO(Clock, clock, .clock_id = PERFETTO__BUILTIN_CLOCK__MONOTONIC),
      PERFETTO(Clock, clock, .clock_id = PERFETTO__BUILTIN_CLOCK__MONOTONIC_COARSE),
  };
  Perfetto__ClockSnapshot *snapshot =
      PERFETTO(ClockSnapshot, clock_snapshot, .n_clocks = G_N_ELEMENTS(clocks), .clocks = clocks,
               .primary_trace_clock = PERFETTO__BUILTIN_CLOCK__BOOTTIME);
  perfetto_write(&writer, PERFETTO_PACKET(PERFETTO_MAIN_SEQUENCE, .clock_snapshot = snapshot));
  perfetto_begin_sequence(&writer);
  return writer;
}

void perfetto_writer_clear(PerfettoWriter *writer) {
  g_clear_pointer(&writer->buffer, g_byte_array_unref);
}

void *perfetto_keep(GPtrArray *owner, const void *message) {
  void *copy = g_memdup2(message, ((const ProtobufCMessage *)message)->descriptor->sizeof_message);
  g_ptr_array_add(owner, copy);
  return copy;
}

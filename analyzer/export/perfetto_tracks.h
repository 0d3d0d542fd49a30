/* Perfetto's processes, threads, counters and slices. */
#ifndef HEAPLEDGER_EXPORT_PERFETTO_TRACKS_H
#define HEAPLEDGER_EXPORT_PERFETTO_TRACKS_H

#include "export/perfetto_writer.h"
#include "tables/counters.h"

typedef struct {
  PerfettoWriter *writer;
  Analysis *analysis;
  uint32_t *pids; /* By upid: what Perfetto is told. */
} PerfettoTracks;

/* Declares the selected processes and their threads. The analysis must have been replayed. */
PerfettoTracks perfetto_tracks_declare(PerfettoWriter *writer, Analysis *analysis);
void perfetto_tracks_clear(PerfettoTracks *tracks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfettoTracks, perfetto_tracks_clear)

/* Writes scopes and marks as they happen. */
Observer perfetto_slices_observer(PerfettoTracks *tracks);

void perfetto_write_counters(PerfettoTracks *tracks, const Counters *counters);

#endif

/* Perfetto's processes, threads, counters and slices. */
#ifndef HEAPLEDGER_EXPORT_PERFETTO_TRACKS_H
#define HEAPLEDGER_EXPORT_PERFETTO_TRACKS_H

#include "analysis/analysis.h"
#include "export/perfetto_writer.h"

typedef struct {
  PerfettoWriter *writer;
  Analysis *analysis;
  uint32_t *pids; /* By upid: what Perfetto is told. */
} PerfettoTracks;

/* Declares the selected processes and their threads. The index must be up to date. */
PerfettoTracks perfetto_tracks_declare(PerfettoWriter *writer, Analysis *analysis);
void perfetto_tracks_clear(PerfettoTracks *tracks);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PerfettoTracks, perfetto_tracks_clear)

/* Writes the counters, scopes and marks of each. */
void perfetto_tracks_write(PerfettoTracks *tracks);

#endif

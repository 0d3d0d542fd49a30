/* Writes a recording in another tool's format. Each format has a line in EXPORT_FORMATS. */
#ifndef HEAPLEDGER_EXPORT_EXPORT_H
#define HEAPLEDGER_EXPORT_EXPORT_H

#include "analysis/analysis.h"
#include "analysis/moment.h"
#include "base/output_file.h"
#include "index/measure.h"

typedef struct {
  Analysis *analysis;
  OutputFile *output; /* The caller commits it, and so finds any write error. */
  Moment at;          /* By default the end. */
  bool at_given;
  Measure by;
  bool full_names;
} Export;

typedef enum {
  EXPORT_BINARY = 1,     /* Never written to a terminal. */
  EXPORT_NEEDS_PATH = 2, /* It writes to output->temporary, an empty file, so not to a pipe. */
  EXPORT_TAKES_AT = 4,   /* An option that a format does not take is refused. */
  EXPORT_TAKES_BY = 8,
} ExportFlags;

typedef struct {
  const char *name;
  const char *viewer; /* A command that opens it, given the path, or the address of a web page. */
  unsigned flags;     /* ExportFlags */
  bool (*write)(const Export *export, GError **error);
} ExportFormat;

/* X(name) stands for `const ExportFormat name_format`. */
// clang-format off
#define EXPORT_FORMATS(X) \
  X(perfetto) \
  X(pprof) \
  X(massif) \
  X(folded) \
  X(sqlite) \
  /* End of the list */
// clang-format on

#define DECLARE_EXPORT_FORMAT(name) extern const ExportFormat name##_format;
EXPORT_FORMATS(DECLARE_EXPORT_FORMAT)

#endif

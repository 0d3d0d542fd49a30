/* Names a trace's frames of generated code by the lines of the perf map among its definitions.
 * A frame gets the right name or none. Private to this folder. */
#ifndef HEAPLEDGER_REPLAY_GENERATED_H
#define HEAPLEDGER_REPLAY_GENERATED_H

#include "analysis/process.h"
#include "read/records.h"

typedef struct GeneratedNames GeneratedNames;

/* `frames` has a FrameId for each frame of the trace so far. */
GeneratedNames *generated_names_new(Code *code, const Image *image, GArray *frames);
void generated_names_free(GeneratedNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GeneratedNames, generated_names_free)

/* Returns whether the record was of its kind. */
bool generated_names_read(GeneratedNames *names, Record *record);

/* Gives the frames their names as they are known by now. Returns the runtime that needs some flags
 * to name its frames, or RUNTIME_UNKNOWN. */
RuntimeKind generated_names_apply(const GeneratedNames *names);

#endif

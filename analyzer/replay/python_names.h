/* Turns a trace's definitions of Python code into frames. Private to this folder. */
#ifndef HEAPLEDGER_REPLAY_PYTHON_NAMES_H
#define HEAPLEDGER_REPLAY_PYTHON_NAMES_H

#include "analysis/process.h"
#include "read/records.h"

typedef struct PythonNames PythonNames;

/* `frames` has a FrameId for each frame of the trace so far. */
PythonNames *python_names_new(Code *code, GArray *frames);
void python_names_free(PythonNames *names);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PythonNames, python_names_free)

/* Returns whether the record was of its kind. */
bool python_names_read(PythonNames *names, Record *record);

/* What those records said of the interpreter: PythonTraits. */
uint32_t python_names_traits(const PythonNames *names);

#endif

/* The C++ objects that a scan found at the starts of blocks, and their vtables. */
#ifndef HEAPLEDGER_READ_SCAN_OBJECTS_H
#define HEAPLEDGER_READ_SCAN_OBJECTS_H

#include "common/format/scan.h"
#include "read/cursor.h"

#include <glib.h>

typedef struct {
  uint64_t address;
  char *mangled;                             /* The class's name, or "" without RTTI. */
  uint64_t functions[MOST_VTABLE_FUNCTIONS]; /* The first few. 0 ends them. */
  GArray *bases; /* uint64_t: where in an object its other base classes with vtables begin. */
} ScanVtable;

typedef struct {
  GArray *vtables; /* ScanVtable */
  GArray *pieces;  /* Private. */
} ScanObjects;

ScanObjects scan_objects_new(void);
void scan_objects_clear(ScanObjects *objects);

/* Each takes the payload of its record. False if that is damaged. */
bool scan_objects_read_vtable(ScanObjects *objects, Cursor *payload);
bool scan_objects_read(ScanObjects *objects, Cursor *payload);

/* `vtable` is an index in `vtables`. Not every such address is a live block's. */
typedef void (*ObjectVisitor)(void *self, uint64_t address, uint32_t vtable);
void scan_objects_visit(const ScanObjects *objects, ObjectVisitor visit, void *self);

#endif

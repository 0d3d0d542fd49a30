/* The frames that the page mentions, each written once. Only these are symbolized. */
#ifndef HEAPLEDGER_HTML_FRAME_TABLE_H
#define HEAPLEDGER_HTML_FRAME_TABLE_H

#include "base/json_out.h"
#include "code/code.h"

typedef struct FrameTable FrameTable;

FrameTable *frame_table_new(Code *code);
void frame_table_free(FrameTable *table);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FrameTable, frame_table_free)

/* The frame's place in the table, to which it is added if it is new. */
uint32_t frame_table_index(FrameTable *table, FrameId frame);

/* Writes the members "frames" and "strings". Call it once, after the last frame was added. */
void frame_table_write(FrameTable *table, JsonOut *out);

#endif

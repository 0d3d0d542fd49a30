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

/* The same for "strings". NULL is "". */
uint32_t frame_table_string(FrameTable *table, const char *text);

/* The name of its module, or else of its language; or NULL. */
const char *frame_table_module(const Frame *frame);

/* Writes [index, sum, index, sum, ...] for the sums that are not 0. */
void page_write_sums(const int64_t *sums, size_t count, JsonOut *out, const char *key);

/* Writes the members "frames" and "strings". Call it once, after the last frame was added. */
void frame_table_write(FrameTable *table, JsonOut *out);

#endif

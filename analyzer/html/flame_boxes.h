/* Turns a tree of return addresses into the boxes of a flame graph: a tree of functions, inlined
 * ones included. */
#ifndef HEAPLEDGER_HTML_FLAME_BOXES_H
#define HEAPLEDGER_HTML_FLAME_BOXES_H

#include "code/call_tree.h"
#include "html/frame_table.h"

/* Writes the members "boxes" and "lines". The `ends` of the tree that it returns give the box of
 * each node of `calls`. The caller frees it. */
CallTree *flame_boxes_write(const CallTree *calls, CallDirection direction, Code *code,
                            FrameTable *frames, JsonOut *out);

#endif

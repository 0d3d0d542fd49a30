/* The recorder's side of include/heapledger.h, which says what each call does. */
#ifndef HEAPLEDGER_API_CALLS_H
#define HEAPLEDGER_API_CALLS_H

#include <stddef.h>

void api_category_declare(unsigned code, unsigned parent, const char *name);
void api_category_push(unsigned code);
void api_category_pop(void);
void api_label_push(const char *label);
void api_label_pop(void);

unsigned api_heap_create(const char *name, unsigned parent, unsigned category);
void api_heap_destroy(unsigned heap);
void api_heap_backing(unsigned heap, const void *block);
void api_heap_allocate(unsigned heap, const void *block, size_t bytes);
void api_heap_free(unsigned heap, const void *block);
void api_heap_reset(unsigned heap);

void api_mark(const char *name);
void api_counter(const char *name, double value);
void api_scope_begin(const char *name);
void api_scope_end(void);

void api_start(void);
void api_stop(void);
void api_flush(void);
void api_snapshot(void);

#endif

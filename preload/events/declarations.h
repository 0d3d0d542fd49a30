/* The categories and heaps that the program has declared. They are kept so that a forked child's
 * trace can define them again. Any thread may call these, once the image has started. */
#ifndef HEAPLEDGER_EVENTS_DECLARATIONS_H
#define HEAPLEDGER_EVENTS_DECLARATIONS_H

#include <stdbool.h>
#include <stdint.h>

/* False if the code already means something else, or if the parent is not declared yet. */
bool declare_category(uint32_t code, uint32_t parent, const char *name);

/* Returns the heap's id, or 0. It is that of a retired heap with the same arguments if there is
 * one, so a pool for each request costs nothing once the request is over. */
uint32_t declare_heap(const char *name, uint32_t parent, uint32_t category);

/* False unless the heap was in use. */
bool retire_heap(uint32_t heap);

/* Takes no lock. A retired heap counts as declared. */
bool is_declared_heap(uint32_t heap);

/* In every new image, once it has begun its trace or given up. Only a forked one has any. */
void declarations_define_again(void);

#endif

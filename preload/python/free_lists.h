/* CPython keeps freed tuples, lists, dictionaries and floats for the next line that wants one, and
 * its allocator sees nothing of that. Where one line makes temporaries and another keeps what it
 * makes, only the first ever finds the list empty, and would be blamed for all that is kept.
 *
 * To give every such object back to the allocator would make many more events. So a few addresses,
 * the regulars, still go round through the lists, and all others are really freed. */
#ifndef HEAPLEDGER_PYTHON_FREE_LISTS_H
#define HEAPLEDGER_PYTHON_FREE_LISTS_H

/* Once for each interpreter. It wraps the destructors of those types. */
void free_lists_watch(void);
void free_lists_unwatch(void);

#endif

/* Each distinct string of the tables, once. Id 0 is the empty string. */
#ifndef HEAPLEDGER_TABLES_STRING_POOL_H
#define HEAPLEDGER_TABLES_STRING_POOL_H

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

typedef uint32_t StringId;
typedef struct StringPool StringPool;

StringPool *string_pool_new(void);
void string_pool_free(StringPool *pool);

/* `text` may be any bytes. What is kept is valid UTF-8. */
StringId string_pool_add(StringPool *pool, const char *text);
bool string_pool_find(const StringPool *pool, const char *text, StringId *id);

/* Lives as long as the pool. */
const char *string_pool_text(const StringPool *pool, StringId id);

#endif

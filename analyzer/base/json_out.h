/* Writes JSON as it is produced, so that a list of a million sites never sits in memory.
 *
 * `key` is the member's name inside an object, and NULL inside an array or at the top. Keys are
 * written as they are, so they must not be users' text. Values may be any bytes. */
#ifndef HEAPLEDGER_BASE_JSON_OUT_H
#define HEAPLEDGER_BASE_JSON_OUT_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum { JSON_OUT_MAX_DEPTH = 64 };

/* Start with (JsonOut){.file = stdout}. */
typedef struct {
  FILE *file;
  unsigned depth;
  bool needs_comma;
  char closers[JSON_OUT_MAX_DEPTH];
} JsonOut;

void json_out_object(JsonOut *out, const char *key);
void json_out_array(JsonOut *out, const char *key);
void json_out_close(JsonOut *out); /* The innermost open object or array. */

void json_out_unsigned(JsonOut *out, const char *key, uint64_t value);
void json_out_signed(JsonOut *out, const char *key, int64_t value);
void json_out_real(JsonOut *out, const char *key, double value); /* null unless finite */
void json_out_bool(JsonOut *out, const char *key, bool value);
void json_out_string(JsonOut *out, const char *key, const char *value); /* null for NULL */

/* Takes over `value`. NULL is null. */
void json_out_value(JsonOut *out, const char *key, json_t *value);

/* `encoded` is JSON already. */
void json_out_encoded(JsonOut *out, const char *key, const char *encoded);

/* Its text, which has no character that a terminal would obey. Release it with free(). */
char *json_encode(const json_t *value);

/* A jansson string from any bytes, or null for NULL. */
json_t *json_from_text(const char *text);

#endif

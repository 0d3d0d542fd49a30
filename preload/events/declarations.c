#include "events/declarations.h"

#include "common/os/sys.h"
#include "stream/closing.h"
#include "stream/put.h"

#include <string.h>

enum { NAME_BYTES = 240, BUCKETS = 1024, FIRST_CAPACITY = 16 };

typedef struct {
  uint32_t code; /* A category's own; a heap's category. */
  uint32_t parent;
  char name[NAME_BYTES];
} Meaning;

typedef struct {
  Meaning meaning;
  uint32_t next; /* In its bucket. Like the buckets, one more than an index, or 0. */
  bool retired;
} Declaration;

/* Buckets hold all categories by code, but only retired heaps, by meaning. Each change is a single
 * store, so the list is whole in a child that was forked in the middle of one. */
typedef struct {
  Declaration *_Atomic items;
  _Atomic uint32_t count, capacity;
  _Atomic uint32_t buckets[BUCKETS];
} List;

static Lock lock;
static List categories, heaps;

static Meaning meaning_of(uint32_t code, uint32_t parent, const char *name) {
  Meaning meaning = {.code = code, .parent = parent};
  memcpy(meaning.name, name, strnlen(name, NAME_BYTES - 1));
  return meaning;
}

static bool means(const Declaration *declaration, const Meaning *meaning) {
  return memcmp(&declaration->meaning, meaning, sizeof *meaning) == 0;
}

/* The recorder's usual memory does not outlive a fork. */
static bool grow(List *list) {
  Declaration *old = list->items;
  size_t old_bytes = list->capacity * sizeof *old;
  uint32_t capacity = old ? 2 * list->capacity : FIRST_CAPACITY;
  Declaration *items = sys_map_anonymous(capacity * sizeof *items);
  if (!items) return false;
  if (old) memcpy(items, old, old_bytes);
  list->items = items;
  list->capacity = capacity;
  if (old) sys(munmap, old, old_bytes);
  return true;
}

/* Returns one more than its index, or 0. */
static uint32_t append(List *list, const Meaning *meaning) {
  if (list->count == list->capacity && !grow(list)) {
    if (this_process.recording) image_stop((Trouble){.cause = STOP_NO_MEMORY});
    return 0;
  }
  list->items[list->count] = (Declaration){.meaning = *meaning};
  return ++list->count;
}

static void link_into(List *list, _Atomic uint32_t *bucket, uint32_t number) {
  list->items[number - 1].next = *bucket;
  *bucket = number;
}

static uint32_t heap_id(uint32_t number) { return HEAP_FIRST_DECLARED + number - 1; }

static void define_category(const Meaning *category) {
  if (!this_process.recording) return;
  definitions_put(RECORD_CATEGORY, FIELDS(NUMBER(category->code), NUMBER(category->parent),
                                          text_field(category->name)));
}

static void define_heap(uint32_t number) {
  const Meaning *heap = &heaps.items[number - 1].meaning;
  if (!this_process.recording) return;
  definitions_put(RECORD_HEAP, FIELDS(NUMBER(heap_id(number)), NUMBER(heap->parent),
                                      NUMBER(heap->code), text_field(heap->name)));
}

static const Declaration *find_category(uint32_t code) {
  for (uint32_t n = categories.buckets[code % BUCKETS]; n; n = categories.items[n - 1].next)
    if (categories.items[n - 1].meaning.code == code) return &categories.items[n - 1];
  return NULL;
}

static bool add_category(const Meaning *meaning) {
  const Declaration *known = find_category(meaning->code);
  if (known) return means(known, meaning);
  uint32_t number = append(&categories, meaning);
  if (!number) return false;
  link_into(&categories, &categories.buckets[meaning->code % BUCKETS], number);
  define_category(meaning);
  return !meaning->parent || find_category(meaning->parent);
}

bool declare_category(uint32_t code, uint32_t parent, const char *name) {
  Meaning meaning = meaning_of(code, parent, name);
  lock_take(&lock);
  bool declared = add_category(&meaning);
  lock_release(&lock);
  return declared;
}

static _Atomic uint32_t *retired_bucket(const Meaning *heap) {
  uint32_t hash = heap->code * 31 + heap->parent;
  for (const char *letter = heap->name; *letter; letter++) hash = hash * 31 + (uint8_t)*letter;
  return &heaps.buckets[hash % BUCKETS];
}

static uint32_t revive_heap(const Meaning *meaning) {
  _Atomic uint32_t *bucket = retired_bucket(meaning);
  Declaration *before = NULL;
  for (uint32_t number = *bucket; number; number = before->next) {
    Declaration *heap = &heaps.items[number - 1];
    if (means(heap, meaning)) {
      if (before)
        before->next = heap->next;
      else
        *bucket = heap->next;
      heap->retired = false;
      return number;
    }
    before = heap;
  }
  return 0;
}

uint32_t declare_heap(const char *name, uint32_t parent, uint32_t category) {
  Meaning meaning = meaning_of(category, parent, name);
  lock_take(&lock);
  uint32_t number = revive_heap(&meaning);
  if (!number && (number = append(&heaps, &meaning))) define_heap(number);
  lock_release(&lock);
  return number ? heap_id(number) : 0;
}

bool is_declared_heap(uint32_t heap) { return heap - HEAP_FIRST_DECLARED < heaps.count; }

bool retire_heap(uint32_t heap) {
  if (!is_declared_heap(heap)) return false;
  uint32_t number = heap - HEAP_FIRST_DECLARED + 1;
  lock_take(&lock);
  Declaration *declaration = &heaps.items[number - 1];
  bool was_in_use = !declaration->retired;
  declaration->retired = true;
  if (was_in_use) link_into(&heaps, retired_bucket(&declaration->meaning), number);
  lock_release(&lock);
  return was_in_use;
}

void declarations_define_again(void) {
  lock = (Lock){0};
  for (uint32_t i = 0; i < categories.count; i++) define_category(&categories.items[i].meaning);
  for (uint32_t number = 1; number <= heaps.count; number++) define_heap(number);
}

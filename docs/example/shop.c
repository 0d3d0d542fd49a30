/* A small shop with two common memory faults, for `scripts/run` to find.
 *
 * The leak: serve_request forgets its reply when a request is rejected.
 * The fragmentation: small products are allocated between large images that are soon freed, so a
 * little live memory keeps many pages resident. */
#include "images.h"

#include <stdio.h>
#include <stdlib.h>

/* Keeps the compiler from dropping allocations that this toy makes no real use of. */
#define USE(block) __asm__ volatile("" : : "r"(block) : "memory")

enum { PRODUCTS = 4000, REQUESTS = 50000, REJECT_EVERY = 100, REPLY_BYTES = 2048 };

typedef struct {
  char name[48];
  Image *thumbnail;
} Product;

static Product *catalog[PRODUCTS];

static Product *add_product(int number, const Image *photo) {
  Product *product = malloc(sizeof *product);
  snprintf(product->name, sizeof product->name, "product %d", number);
  product->thumbnail = image_shrink(photo);
  return product;
}

static void import_catalog(void) {
  Image *photos[PRODUCTS];
  for (int i = 0; i < PRODUCTS; i++) {
    photos[i] = image_decode(i);
    catalog[i] = add_product(i, photos[i]);
  }
  for (int i = 0; i < PRODUCTS; i++) image_free(photos[i]);
}

static char *format_reply(const Product *product) {
  char *reply = calloc(1, REPLY_BYTES);
  snprintf(reply, REPLY_BYTES, "%s is in stock", product->name);
  USE(reply);
  return reply;
}

static int serve_request(int number) {
  char *reply = format_reply(catalog[number % PRODUCTS]);
  if (number % REJECT_EVERY == 0) return 0; /* The leak. */
  free(reply);
  return 1;
}

int main(void) {
  import_catalog();
  int served = 0;
  for (int i = 0; i < REQUESTS; i++) served += serve_request(i);
  printf("The shop served %d of %d requests.\n", served, REQUESTS);
  return 0;
}

#include "images.h"

#include <stdlib.h>
#include <string.h>

enum { PHOTO_PIXELS = 160 * 120, THUMBNAIL_PIXELS = 16 * 12 };

struct Image {
  size_t count;
  unsigned char pixels[];
};

static Image *image_new(size_t count, int shade) {
  Image *image = malloc(sizeof *image + count);
  image->count = count;
  memset(image->pixels, shade, count);
  return image;
}

Image *image_decode(int shade) { return image_new(PHOTO_PIXELS, shade); }
Image *image_shrink(const Image *image) { return image_new(THUMBNAIL_PIXELS, image->pixels[0]); }
void image_free(Image *image) { free(image); }

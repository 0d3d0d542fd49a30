/* A shared library of the shop's, which gets a category of its own in the reports. */
#ifndef IMAGES_H
#define IMAGES_H

typedef struct Image Image;

Image *image_decode(int shade);
Image *image_shrink(const Image *image);
void image_free(Image *image);

#endif

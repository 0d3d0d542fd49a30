/* Tells whether a trace still begins with the bytes that were indexed. Private to this folder.
 *
 * A file whose size and times are as they were has not changed, and one that was still being
 * written has only grown. Any other, such as a copy, is read again and compared by its checksum. */
#ifndef HEAPLEDGER_INDEX_STAMPS_H
#define HEAPLEDGER_INDEX_STAMPS_H

#include "index/store.h"
#include "read/recording.h"

/* Returns a stamp for each image, in order, and gives each image the tags that are known of it.
 * If a trace that was indexed has changed or gone, it empties the store. */
GArray *stamps_check(Store *store, const Recording *recording);

/* Saves the stamp of the recording's image number `index` as it has now been read, if that is news.
 */
void stamps_renew(Store *store, GArray *stamps, const Recording *recording, guint index);

/* For a trace that is being folded, and whose parts in the store stay true. */
void stamps_blank(Store *store, const Image *image);

#endif

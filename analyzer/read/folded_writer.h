/* Writes the next generation of a fold's files. Until it is published, nothing has changed for any
 * reader. After a failure every call does nothing, and publishing says why. */
#ifndef HEAPLEDGER_READ_FOLDED_WRITER_H
#define HEAPLEDGER_READ_FOLDED_WRITER_H

#include "read/folded.h"

typedef struct FoldedWriter FoldedWriter;

/* Only the directory's keeper may have one. `old` is the present fold, or NULL. */
FoldedWriter *folded_writer_new(const char *directory, Folded *old, uid_t owner);
/* Takes back what was not published. */
void folded_writer_free(FoldedWriter *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(FoldedWriter, folded_writer_free)

/* Call it before anything is saved. All then goes in the main file, what is carried too, so that
 * the other can be removed. */
void folded_writer_drop_ended(FoldedWriter *writer);

/* The id that the fold will have. */
uint64_t folded_writer_id(const FoldedWriter *writer);

FoldedPlace folded_writer_save(FoldedWriter *writer, FoldedFile file, Archiver save, void *subject);
/* Where something of the old fold is in the new one. What is in FOLDED_ENDED stays there. */
FoldedPlace folded_writer_carry(FoldedWriter *writer, FoldedFile file, FoldedPlace old);

/* Writes the `names`, `images` and `retired` of `list`, and makes all of it durable. */
bool folded_writer_finish(FoldedWriter *writer, Folded *list, GError **error);
bool folded_writer_publish(FoldedWriter *writer, GError **error);

#endif

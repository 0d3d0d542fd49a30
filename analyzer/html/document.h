/* The page around the data: its markup, style and scripts, which are part of the program. */
#ifndef HEAPLEDGER_HTML_DOCUMENT_H
#define HEAPLEDGER_HTML_DOCUMENT_H

#include "base/error.h"

#include <stdio.h>

/* Writes what comes before the data, and returns the stream for its JSON. That may hold any text:
 * none of it can become markup. */
FILE *document_begin(FILE *file);

/* Closes `data`, and writes the rest. */
void document_end(FILE *file, FILE *data);

#endif

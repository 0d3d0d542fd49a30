/* The input of the `streams` target: a recording with no compression, lengths or checksums, so that
 * any mutation reaches the records. It is a series of pieces: PIECE_MARK, a kind, and content. */
#ifndef HEAPLEDGER_TESTS_PIECES_H
#define HEAPLEDGER_TESTS_PIECES_H

#define PIECE_MARK "\xf7PC\xf7"
enum { PIECE_MARK_BYTES = sizeof PIECE_MARK - 1 };

/* A kind is one of these, plus a number below PIECE_NUMBERS. */
enum {
  PIECE_NUMBERS = 0x20,
  PIECE_IMAGE = 0x00,        /* Starts a trace, with this as its first frame. */
  PIECE_CHUNK = 0x20,        /* The next chunk of the stream with that number. */
  PIECE_SCAN = 0x40,         /* The next chunk of the scan with that number. */
  PIECE_END = 0x60,          /* A chunk of STREAM_END. */
  PIECE_BUFFERS_HEAD = 0x80, /* The start of the buffers file. */
  PIECE_BUFFER = 0xa0,       /* The start of the buffer with that number. */
};

#endif

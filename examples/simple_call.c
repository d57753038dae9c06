/* Compresses an array losslessly through the C API, and restores it. */
#include <bitfold/bitfold.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { VALUE_COUNT = 10000 };

static void check(bitfold_status status) {
  if (status == BITFOLD_OK) return;
  fprintf(stderr, "%s\n", bitfold_last_error());
  exit(1);
}

int main(void) {
  static int32_t squares[VALUE_COUNT];
  static int32_t restored[VALUE_COUNT];
  for (int32_t i = 0; i < VALUE_COUNT; ++i) squares[i] = i * i;

  const bitfold_spec spec = {.type = BITFOLD_I32, .rank = 1, .shape = {VALUE_COUNT}};
  uint64_t capacity_bytes = 0;
  check(bitfold_max_frame_bytes(&spec, &capacity_bytes));
  void* frame = malloc(capacity_bytes);

  /* Null options and execution are the defaults. */
  uint64_t frame_bytes = 0;
  check(bitfold_compress(squares, &spec, frame, capacity_bytes, &frame_bytes, NULL, NULL));
  check(bitfold_decompress(frame, frame_bytes, restored, sizeof restored, NULL));
  free(frame);

  printf("%zu bytes became %zu\n", sizeof squares, (size_t)frame_bytes);
  return memcmp(squares, restored, sizeof squares) == 0 ? 0 : 1;
}

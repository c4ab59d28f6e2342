/* Writes a heap's events to a file, in the format of docs/recording.md. */
#ifndef TRICOLOR_RECORDING_RECORDER_H
#define TRICOLOR_RECORDING_RECORDER_H

#include <tricolor/heap.h>

#include <jansson.h>

struct recorder;

/* Takes ownership of `header`, whose members are added to the first event. Fails if `path` exists. */
[[nodiscard]] struct recorder *recorder_open(const char *path, struct tri_heap *heap, json_t *header,
                                             struct tri_error *error);

/* Adds an event of the category "run". Thread-safe. Takes ownership of `args`. */
void recorder_add_event(struct recorder *recorder, const char *name, uint64_t time_ns, json_t *args);

/* Stops the writer thread, which samples the heap. Must be called before the heap is destroyed. */
void recorder_detach(struct recorder *recorder);

/* Writes the remaining events and frees `recorder`. Must be called after the heap is destroyed. `run_error`
 * is the error message of a failed run, or null. Returns false if a write failed. */
[[nodiscard]] bool recorder_close(struct recorder *recorder, const char *run_error, struct tri_error *error);

#endif

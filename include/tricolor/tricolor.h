/* The embedding API. To write a collector, include collector.h instead. The headers under internal/ exist
 * for the inline fast paths, and a program must not call their functions.
 *
 * Unless its comment says otherwise, every function follows these conventions:
 *   - If it takes a mutator, or a root or scoped object of a mutator, only the thread that is using that
 *     mutator may call it, and not inside a blocking region.
 *   - If it takes no mutator, it is not a safepoint. mutator.h defines safepoints. */
#ifndef TRICOLOR_TRICOLOR_H
#define TRICOLOR_TRICOLOR_H

#include <tricolor/allocate.h>
#include <tricolor/heap.h>
#include <tricolor/histogram.h>
#include <tricolor/loaders.h>
#include <tricolor/platform.h>
#include <tricolor/references.h>
#include <tricolor/scoped.h>

#endif

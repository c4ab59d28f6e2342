/* liburcu is not instrumented, so its callers declare its happens-before edges to ThreadSanitizer. */
#ifndef TRICOLOR_PLATFORM_SANITIZER_H
#define TRICOLOR_PLATFORM_SANITIZER_H

/* `action` is `acquire` or `release`. A release pairs with later acquires of the same `address`. */
#ifdef TRI_THREAD_SANITIZER
#include <sanitizer/tsan_interface.h>
#define TRI_ANNOTATE_ORDER(action, address) __tsan_##action(address)
#else
#define TRI_ANNOTATE_ORDER(action, address) ((void)(address))
#endif

#endif

/* The ids and names of this process and its threads. */
#include "platform/process.h"

#include <tricolor/platform.h>

#include <unistd.h>

int tri_get_process_id(void) {
    return getpid();
}

static thread_local int cached_thread_id;

int tri_thread_id(void) {
    return cached_thread_id ? cached_thread_id : (cached_thread_id = gettid());
}

void tri_clear_cached_thread_id(void) {
    cached_thread_id = 0;
}

void tri_thread_name(char name[TRI_THREAD_NAME_BYTES]) {
    pthread_getname_np(pthread_self(), name, TRI_THREAD_NAME_BYTES);
}

#include "util/saved_errno.h"

#include <errno.h>

int tri_get_errno(void) {
    return errno;
}

void tri_restore_errno(const int *saved_errno) {
    errno = *saved_errno;
}

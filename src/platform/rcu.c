/* Read-copy-update from liburcu. Its bulletproof flavour needs no registration of the embedder's threads. */
#include "platform/rcu.h"

#include "platform/sanitizer.h"
#include "util/saved_errno.h"

#include <urcu/urcu-bp.h>

/* Only the address is used, as ThreadSanitizer's synchronization object. */
static char grace_period;

void tri_rcu_read_begin(void) {
    TRI_PRESERVE_ERRNO();
    urcu_bp_read_lock();
}

void tri_rcu_read_end(void) {
    TRI_ANNOTATE_ORDER(release, &grace_period);
    urcu_bp_read_unlock();
}

void tri_rcu_synchronize(void) {
    TRI_PRESERVE_ERRNO();
    urcu_bp_synchronize_rcu();
    TRI_ANNOTATE_ORDER(acquire, &grace_period);
}

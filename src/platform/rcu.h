/* Read-copy-update, for lists that are read without locks. Any thread may read. A read-side critical section
 * must be short and must not contain a safepoint. */
#ifndef TRICOLOR_PLATFORM_RCU_H
#define TRICOLOR_PLATFORM_RCU_H

void tri_rcu_read_begin(void);
void tri_rcu_read_end(void);

/* Waits for a grace period: until every read-side critical section that has begun has ended. That can take
 * milliseconds, so never call this in a pause or a handshake, or from a running mutator. */
void tri_rcu_synchronize(void);

#endif

/* During concurrent marking, log each overwritten reference and each referent loaded from a weak
 * reference. This header is compiled into the workloads; tricolor/barrier.h lists the other hooks. */
#define TRI_BARRIER_NAME "snapshot-barrier"
#define TRI_BEFORE_STORE(m, slot) tri_satb_keep_old_value(m, slot)
#define TRI_AFTER_WEAK_LOAD(m, value) tri_satb_keep(m, value)

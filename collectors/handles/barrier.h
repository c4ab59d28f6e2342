/* There is no read or write barrier, but every access resolves its reference through the handle table. */
#define TRI_BARRIER_NAME "handles"
#define TRI_HAS_HANDLES(m) true

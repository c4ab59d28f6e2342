#define TRI_BARRIER_NAME "none"

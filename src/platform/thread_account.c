#include "platform/thread_account.h"

struct tri_thread_account *tri_get_thread_account(void) {
    static thread_local struct tri_thread_account account;
    return &account;
}

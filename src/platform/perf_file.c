/* The directory is in /tmp, where another user may have created anything under its name. It is therefore
 * opened once, without following a link, and its owner and mode are checked. All later operations go through
 * that descriptor.
 *
 * A file in use is locked with flock, as a JVM locks its PerfData file. An unlocked file is stale: its
 * process was killed. */
#include "platform/perf_file.h"

#include "util/error.h"
#include "util/saved_errno.h"

#include <tricolor/platform.h>

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr size_t MAX_FILES = 256;
static constexpr size_t ID_BYTES = 16;
static constexpr size_t PASSWD_BYTES = 4096;

/* The data needed to remove each file. A signal handler reads it without a lock. */
static struct tri_perf_file_entry {
    bool is_in_use; /* Guarded by `entries_lock`. */
    /* 0 unless the file exists. The release store in create_file publishes `directory` and `id` to the
     * acquire load in remove_file. */
    pid_t owner_pid;
    int directory; /* An open descriptor. */
    char id[ID_BYTES];
} entries[MAX_FILES];

/* This lock also prevents one heap from removing, as stale, a file that another heap has created but not yet
 * locked with flock. */
static pthread_mutex_t entries_lock = PTHREAD_MUTEX_INITIALIZER;

/* A forked child has a copy of `entries`, but must not remove its parent's files. */
static void remove_file(const struct tri_perf_file_entry *entry) {
    if (__atomic_load_n(&entry->owner_pid, __ATOMIC_ACQUIRE) == getpid())
        unlinkat(entry->directory, entry->id, 0);
}

[[gnu::destructor]] void tri_remove_perf_data(void) {
    TRI_PRESERVE_ERRNO();
    for (size_t i = 0; i < MAX_FILES; i++)
        remove_file(&entries[i]);
}

/* Returns false if looking up the user's name runs out of memory. */
static bool format_directory_path(char path[PATH_MAX], const char *parent) {
    char buffer[PASSWD_BYTES];
    struct passwd user_record;
    struct passwd *user = nullptr;
    const int error_code = getpwuid_r(geteuid(), &user_record, buffer, sizeof buffer, &user);
    if (user)
        snprintf(path, PATH_MAX, "%s/hsperfdata_%s", parent, user->pw_name);
    else
        snprintf(path, PATH_MAX, "%s/hsperfdata_%u", parent, geteuid());
    return error_code != ENOMEM;
}

static bool fail_to_create(const char *directory_path, const char *cause, struct tri_error *error) {
    return tri_fail(error, TRI_BAD_INPUT, "cannot make a file in %s: %s", directory_path, cause);
}

static bool open_directory(const char *path, int *descriptor, struct tri_error *error) {
    if (mkdir(path, S_IRWXU) != 0 && errno != EEXIST)
        return fail_to_create(path, strerror(errno), error);
    *descriptor = open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (*descriptor < 0)
        return fail_to_create(path, errno == ENOTDIR ? "it is a link, or not a directory" : strerror(errno),
                              error);
    struct stat status;
    if (fstat(*descriptor, &status) == 0 && status.st_uid == geteuid() &&
        !(status.st_mode & (S_IWGRP | S_IWOTH)))
        return true;
    close(*descriptor);
    return fail_to_create(path, "another user owns it or may write to it", error);
}

static void remove_if_stale(const struct tri_perf_file_entry *entry) {
    const int old_descriptor =
        openat(entry->directory, entry->id, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (old_descriptor < 0 ? errno == ELOOP : flock(old_descriptor, LOCK_EX | LOCK_NB) == 0)
        unlinkat(entry->directory, entry->id, 0);
    if (old_descriptor >= 0)
        close(old_descriptor);
}

static bool create_file(struct tri_perf_file *file, int id) {
    struct tri_perf_file_entry *const entry = file->entry;
    file->id = id;
    snprintf(entry->id, sizeof entry->id, "%d", id);
    remove_if_stale(entry);
    file->descriptor =
        openat(entry->directory, entry->id, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file->descriptor < 0)
        return false;
    __atomic_store_n(&entry->owner_pid, getpid(), __ATOMIC_RELEASE);
    flock(file->descriptor, LOCK_EX);
    return true;
}

/* The disk blocks are allocated first, because otherwise a full disk would cause SIGBUS on a write. */
static bool map_file(struct tri_perf_file *file) {
    errno = posix_fallocate(file->descriptor, 0, TRI_PERF_FILE_BYTES);
    if (errno)
        return false;
    void *const memory =
        mmap(nullptr, TRI_PERF_FILE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, file->descriptor, 0);
    file->memory = memory == MAP_FAILED ? nullptr : memory;
    return file->memory;
}

static void release_file(struct tri_perf_file *file) {
    remove_file(file->entry);
    __atomic_store_n(&file->entry->owner_pid, 0, __ATOMIC_RELAXED);
    if (file->memory)
        munmap(file->memory, TRI_PERF_FILE_BYTES);
    if (file->descriptor >= 0)
        close(file->descriptor);
    close(file->entry->directory);
    file->entry->is_in_use = false;
}

static bool open_in_directory(struct tri_perf_file *file, const char *path, struct tri_error *error) {
    *file = (struct tri_perf_file){.entry = entries};
    while (file->entry->is_in_use)
        if (++file->entry == entries + MAX_FILES)
            return fail_to_create(path, "this process already has the maximum of 256 files", error);
    if (!open_directory(path, &file->entry->directory, error))
        return false;
    file->entry->is_in_use = true;
    if ((create_file(file, getpid()) || create_file(file, gettid())) && map_file(file))
        return true;
    fail_to_create(path, strerror(errno), error);
    release_file(file);
    return false;
}

bool tri_perf_file_open(struct tri_perf_file *file, const char *parent, struct tri_error *error) {
    tri_set_exit_cleanup(tri_remove_perf_data);
    char path[PATH_MAX];
    if (!format_directory_path(path, parent))
        return fail_to_create(parent, strerror(ENOMEM), error);
    pthread_mutex_lock(&entries_lock);
    const bool is_open = open_in_directory(file, path, error);
    pthread_mutex_unlock(&entries_lock);
    return is_open;
}

void tri_perf_file_close(struct tri_perf_file *file) {
    pthread_mutex_lock(&entries_lock);
    release_file(file);
    pthread_mutex_unlock(&entries_lock);
}

void tri_perf_file_lock_entries(void) {
    pthread_mutex_lock(&entries_lock);
}

void tri_perf_file_unlock_entries(void) {
    pthread_mutex_unlock(&entries_lock);
}

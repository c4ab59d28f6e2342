/* The file through which the JDK's tools read a process: PARENT/hsperfdata_USER/ID, mapped into memory. */
#ifndef TRICOLOR_PLATFORM_PERF_FILE_H
#define TRICOLOR_PLATFORM_PERF_FILE_H

#include <tricolor/base.h>

static constexpr size_t TRI_PERF_FILE_BYTES = 4096;

struct tri_perf_file {
    void *memory; /* The mapping, which is initially zeroed. */
    int id;       /* The file's name, which jstat takes as a process id. */
    int descriptor;
    struct tri_perf_file_entry *entry;
};

/* Creates and maps the file. Its id is the process id, or the calling thread's id if another heap uses the
 * process id. That thread must outlive the file, because a starting JVM removes the files whose id is not in
 * use. */
[[nodiscard]] bool tri_perf_file_open(struct tri_perf_file *file, const char *parent,
                                      struct tri_error *error);

/* Unmaps the file, and removes it unless the caller is a forked child of its creator. */
void tri_perf_file_close(struct tri_perf_file *file);

/* A fork holds the lock of the table of files, so that the child's copy is consistent. */
void tri_perf_file_lock_entries(void);
void tri_perf_file_unlock_entries(void);

#endif

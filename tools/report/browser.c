#include "browser.h"

#include "common/child.h"

#include <errno.h>
#include <ftw.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static constexpr unsigned BROWSER_TIMEOUT_S = 300;
static constexpr int MAX_OPEN_DIRECTORIES = 16;

static bool is_executable_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

/* As in a shell, a `name` that has a slash is a path. Empty entries of PATH are ignored. */
static bool find_program(struct path *program, const char *name) {
    *program = format_path("%s", name);
    if (strchr(name, '/'))
        return is_executable_file(name);
    for (const char *entry = getenv("PATH"); entry;) {
        const char *const colon = strchr(entry, ':');
        const size_t length = colon ? (size_t)(colon - entry) : strlen(entry);
        *program = format_path("%.*s/%s", (int)length, entry, name);
        if (length && is_executable_file(program->text))
            return true;
        entry = colon ? colon + 1 : nullptr;
    }
    return false;
}

bool browser_find(struct path *browser, struct tri_error *error) {
    const char *const setting = getenv("TRICOLOR_BROWSER");
    if (setting && *setting)
        return find_program(browser, setting) ||
               tri_fail(error, TRI_BAD_INPUT, "TRICOLOR_BROWSER is '%s', which is not an executable program",
                        setting);
    const char *const names[] = {"chromium", "chromium-browser", "google-chrome", "google-chrome-stable"};
    for (size_t i = 0; i < TRI_COUNT(names); i++)
        if (find_program(browser, names[i]))
            return true;
    return tri_fail(error, TRI_BAD_INPUT,
                    "--svg needs a browser, but PATH has no chromium or google-chrome; install one, or set "
                    "TRICOLOR_BROWSER to its path");
}

/* Percent-encodes every byte of the absolute `path` except its slashes. */
static void format_file_url(struct byte_buffer *url, const char *path) {
    FILE *const stream = open_byte_stream(url);
    fputs("file://", stream);
    for (; *path; path++)
        if (*path == '/')
            putc('/', stream);
        else
            fprintf(stream, "%%%02X", (unsigned char)*path);
    close_byte_stream(stream);
}

static const char *find_last_line(char *text) {
    for (size_t length = strlen(text); length && text[length - 1] == '\n'; length--)
        text[length - 1] = '\0';
    const char *const newline = strrchr(text, '\n');
    return newline ? newline + 1 : text;
}

static char *run_browser(const char *browser, const char *html, const char *temporary_directory,
                         struct tri_error *error) {
    const struct path page_path = format_path("%s/page.html", temporary_directory);
    const struct path profile_option = format_path("--user-data-dir=%s/profile", temporary_directory);
    SCOPED_BYTE_BUFFER(url);
    format_file_url(&url, page_path.text);
    const char *const arguments[] = {
        browser, "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        "--host-resolver-rules=MAP * ~NOTFOUND", profile_option.text, "--dump-dom", url.data,
        /* Chromium refuses to start as root with its sandbox. */
        geteuid() == 0 ? "--no-sandbox" : nullptr, nullptr};
    struct child_result child;
    if (!write_file_if_absent(page_path.text, html, strlen(html), error) ||
        !run_child_program(&child, browser, ".", arguments, BROWSER_TIMEOUT_S, error))
        return nullptr;
    if (child.timed_out)
        tri_fail(error, TRI_BAD_INPUT, "'%s' did not finish in %u s", browser, BROWSER_TIMEOUT_S);
    else if (child.exit_status != 0)
        tri_fail(error, TRI_BAD_INPUT, "'%s' failed with %s %d: %s", browser,
                 child.signal_number ? "signal" : "status",
                 child.signal_number ? child.signal_number : child.exit_status,
                 find_last_line(child.stderr_text));
    free(child.stderr_text);
    if (child.exit_status == 0)
        return child.stdout_text;
    free(child.stdout_text);
    return nullptr;
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    remove(path);
    return 0;
}

char *browser_dump_dom(const char *browser, const char *html, const char *parent_directory,
                       struct tri_error *error) {
    struct path absolute_parent = {};
    const bool is_resolved = realpath(parent_directory, absolute_parent.text);
    struct path temporary_directory = format_path("%s/.browser-XXXXXX", absolute_parent.text);
    if (!is_resolved || !mkdtemp(temporary_directory.text)) {
        tri_fail(error, TRI_BAD_INPUT, "cannot create a directory in '%s': %s", parent_directory,
                 strerror(errno));
        return nullptr;
    }
    char *const document = run_browser(browser, html, temporary_directory.text, error);
    nftw(temporary_directory.text, remove_entry, MAX_OPEN_DIRECTORIES, FTW_DEPTH | FTW_PHYS);
    return document;
}

#include "provenance.h"

#include <tricolor/object.h>
#include <tricolor/platform.h>

#include <link.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

json_t *make_json_string(const char *text) {
    json_t *string = json_string(text);
    char *const ascii = string ? nullptr : strdup(text);
    for (char *byte = ascii; byte && *byte; byte++)
        if (*byte & 0x80)
            *byte = '?';
    string = string ? string : json_string(ascii);
    free(ascii);
    return string;
}

/* Fills `id` if the PT_NOTE segment at `notes` has a build id. A note's name and descriptor are each padded
 * to the segment's alignment. */
static void read_build_id_note(const unsigned char *notes, const ElfW(Phdr) * segment, struct build_id *id) {
    const size_t alignment = tri_max(segment->p_align, sizeof(ElfW(Word)));
    ElfW(Nhdr) note;
    for (size_t offset = 0; offset + sizeof note <= segment->p_memsz;) {
        memcpy(&note, notes + offset, sizeof note);
        const size_t descriptor_offset = tri_round_up(offset + sizeof note + note.n_namesz, alignment);
        if (note.n_type == NT_GNU_BUILD_ID && note.n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(notes + offset + sizeof note, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0)
            for (size_t i = 0; i < tri_min(note.n_descsz, sizeof id->hex / 2); i++)
                snprintf(id->hex + 2 * i, sizeof "ff", "%02x", notes[descriptor_offset + i]);
        offset = tri_round_up(descriptor_offset + note.n_descsz, alignment);
    }
}

/* Ends the iteration of dl_iterate_phdr after the first object, which is the executable. */
static int find_build_id(struct dl_phdr_info *object, size_t, void *id) {
    for (const ElfW(Phdr) *segment = object->dlpi_phdr; segment < object->dlpi_phdr + object->dlpi_phnum;
         segment++)
        if (segment->p_type == PT_NOTE)
            read_build_id_note((const unsigned char *)(object->dlpi_addr + segment->p_vaddr), segment, id);
    return 1;
}

struct build_id get_build_id(void) {
    struct build_id id = {};
    dl_iterate_phdr(find_build_id, &id);
    return id;
}

json_t *describe_build_as_json(void) {
    const struct build_id id = get_build_id();
    return json_pack("{ss ss ss si ss}", "version", TRI_VERSION, "compiler", TRI_COMPILER, "type",
                     TRI_BUILD_TYPE, "slot_bits", (int)(8 * sizeof(tri_slot)), "id", id.hex);
}

/* Returns the value of the first "key: value" line with this `key`, or null if the file has none. */
static json_t *read_proc_field(const char *path, const char *key) {
    FILE *const file = fopen(path, "r");
    json_t *value = nullptr;
    char *line = nullptr;
    for (size_t size = 0; file && !value && getline(&line, &size, file) > 0;)
        if (strncmp(line, key, strlen(key)) == 0 && strchr(line, ':')) {
            const char *const rest = strchr(line, ':') + 1;
            *strchrnul(line, '\n') = '\0';
            value = make_json_string(rest + strspn(rest, " \t"));
        }
    free(line);
    if (file)
        fclose(file);
    return value;
}

/* The file lists every mode, with the current one in brackets: "always [madvise] never". Returns null if the
 * kernel has no transparent huge pages. */
static json_t *read_huge_page_mode(void) {
    FILE *const file = fopen("/sys/kernel/mm/transparent_hugepage/enabled", "r");
    if (!file)
        return nullptr;
    char line[128];
    const char *const bracket = fgets(line, sizeof line, file) ? strchr(line, '[') : nullptr;
    fclose(file);
    return bracket ? json_stringn(bracket + 1, strcspn(bracket + 1, "]")) : nullptr;
}

json_t *describe_machine_as_json(void) {
    const struct tri_machine machine = tri_machine();
    struct utsname system;
    uname(&system);
    return json_pack("{so? si so? so? sI ss so so so?}", "cpu_model",
                     read_proc_field("/proc/cpuinfo", "model name"), "cpus", (int)machine.cpus, "cpu_list",
                     read_proc_field("/proc/self/status", "Cpus_allowed_list"), "numa_nodes",
                     read_proc_field("/proc/self/status", "Mems_allowed_list"), "memory_mib",
                     (json_int_t)(machine.memory_bytes / TRI_MIB), "architecture", system.machine, "kernel",
                     make_json_string(system.release), "host", make_json_string(system.nodename),
                     "huge_pages", read_huge_page_mode());
}

static json_t *encode_flag_value(const struct tri_settings *settings, const struct tri_flag *flag) {
    switch (flag->type) {
    case TRI_FLAG_BOOL:
        return json_boolean(tri_flag_bool(settings, flag->name));
    case TRI_FLAG_REAL:
        return json_real(tri_flag_real(settings, flag->name));
    case TRI_FLAG_TEXT:
        return make_json_string(tri_flag_text(settings, flag->name));
    default:
        return json_integer(tri_flag_int(settings, flag->name));
    }
}

json_t *describe_flags_as_json(const struct tri_settings *settings) {
    json_t *const flags = json_object();
    const struct tri_flag *flag;
    for (size_t i = 0; (flag = tri_settings_get_flag(settings, i)); i++)
        json_object_set_new(flags, flag->name, encode_flag_value(settings, flag));
    return flags;
}

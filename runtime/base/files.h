/* Files, folders and the environment. */
#ifndef HK_BASE_FILES_H
#define HK_BASE_FILES_H

#include "base/list.h"

/* Appends the file's bytes. A file of more than `limit` bytes is an error. */
hk_status hk_file_read(const char *path, size_t limit, hk_text *content);

/* The same for a file that is open already. `path` is for messages. */
hk_status hk_file_read_open(int file, const char *path, size_t limit, hk_text *content);

/* Appends what changes when the file or folder is replaced or written to. */
void hk_file_append_stamp(const char *path, hk_text *stamp);

bool hk_is_file(const char *path);
bool hk_is_folder(const char *path);
bool hk_folder_has(const char *folder, const char *file);

/* New strings, or NULL if there is no memory. */
char *hk_path_folder(const char *path);
char *hk_path_absolute(const char *path);

const char *hk_path_name(const char *path);

/* Adds the paths that match `pattern` under `folder`, in which wildcards mean nothing. */
void hk_glob(const char *folder, const char *pattern, hk_list *paths);

/* NULL if the variable is unset or empty, or if the program runs with raised privileges. */
const char *hk_environment(const char *name);

#endif

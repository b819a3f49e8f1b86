/* The folders in which NVRTC and CUDA's headers may be. */
#ifndef HK_DRIVER_PLACES_H
#define HK_DRIVER_PLACES_H

#include "base/list.h"

/* The folders that may hold libnvrtc, best first, whether they exist or not. `sites` hold Python
 * packages, and come before those of the environment. */
void hk_library_places(const hk_list *sites, hk_list *places);

/* The folders where a library would be if `folder` holds it, or wheels, or a toolkit. */
void hk_library_places_under(const char *folder, hk_list *places);

/* The include folders for the NVRTC of that major version in `folder`: those installed with it,
 * then, for each part that they lack, the first of the same version beside one of `places`. */
void hk_header_places(const char *folder, int major, const hk_list *places, hk_list *includes);

#endif

// NVRTC has printf built in.
#pragma once

#define EOF (-1)

typedef struct __hk_file FILE;

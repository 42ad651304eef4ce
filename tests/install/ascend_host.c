/* An application that knows only Ascend's headers. It is built as C99 and as C++11. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#include "acl/acl.h"
#include "acl/acl_op_compiler.h"
#include "acl/ops/acl_cblas.h"
#include "hccl/hccl.h"

static int ComesFromMimalloc(const char* symbol) {
  Dl_info info;
  return dladdr(dlsym(RTLD_DEFAULT, symbol), &info) == 0 || strstr(info.dli_fname, "mimalloc") != NULL;
}

int main(int argc, char** argv) {
  void* block = NULL;
  uint32_t model = 0;
  HcclRootInfo root;
  void* heap;
  if (argc != 2 || aclInit(NULL) != ACL_SUCCESS || aclrtSetDevice(0) != ACL_SUCCESS) return 1;
  if (aclmdlLoadFromFile(argv[1], &model) != ACL_SUCCESS || HcclGetRootInfo(&root) != HCCL_SUCCESS) return 2;
  if (aclopCompile(NULL, 0, NULL, 0, NULL, NULL, ACL_ENGINE_SYS, ACL_COMPILE_SYS, NULL) !=
      ACL_ERROR_INVALID_PARAM)
    return 3;
  if (aclrtMalloc(&block, 100, ACL_MEM_MALLOC_HUGE_FIRST) != ACL_SUCCESS) return 4;

  heap = dlopen(MIMALLOC_LIBRARY, RTLD_NOW | RTLD_NOLOAD);
  if (heap == NULL || !((char (*)(const void*))dlsym(heap, "mi_is_in_heap_region"))(block)) return 5;
  if (ComesFromMimalloc("malloc") || ComesFromMimalloc("_Znwm")) return 6;

  ACL_APP_LOG(ACL_INFO, "quiet");
  ACL_APP_LOG(ACL_ERROR, "loud %d\033", 7);
  switch (aclFinalize()) {
    case ACL_SUCCESS:
      return 0;
    default:
      return 7;
  }
}

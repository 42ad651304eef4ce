// Linked into the programs only. mimalloc's own operator new ends the process when memory runs out; these
// throw, so that the user gets a message. Its operator delete frees what they return.

#include <mimalloc.h>

#include <new>

namespace {

void* OrThrow(void* memory) { return memory != nullptr ? memory : throw std::bad_alloc(); }

}  // namespace

void* operator new(std::size_t bytes) { return OrThrow(mi_malloc(bytes)); }
void* operator new[](std::size_t bytes) { return OrThrow(mi_malloc(bytes)); }

void* operator new(std::size_t bytes, std::align_val_t alignment) {
  return OrThrow(mi_malloc_aligned(bytes, static_cast<std::size_t>(alignment)));
}

void* operator new[](std::size_t bytes, std::align_val_t alignment) { return operator new(bytes, alignment); }

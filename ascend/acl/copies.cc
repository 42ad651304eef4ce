// Copying and filling memory, at once or on a stream.

#include <cstring>

#include "omlite/ascend/acl/memory.h"
#include "omlite/ascend/acl/streams.h"
#include "omlite/ascend/acl/trace.h"

namespace omlite::acl {
namespace {

/// What a copy moves. A plain one is one row.
struct Rows {
  size_t width = 0;
  size_t height = 1;
  size_t to_pitch = 0;
  size_t from_pitch = 0;

  static Rows One(size_t count, size_t dest_max) {
    if (count > dest_max)
      Fail(ACL_ERROR_INVALID_PARAM, "count is %zu, but destMax is only %zu", count, dest_max);
    return {count, 1, count, count};
  }

  /// From the first byte to the last.
  size_t Extent(size_t pitch) const {
    if (width > pitch)
      Fail(ACL_ERROR_INVALID_PARAM, "the width is %zu, but a pitch is only %zu", width, pitch);
    if (width == 0 || height == 0) return 0;
    if (height > SIZE_MAX / pitch)
      Fail(ACL_ERROR_INVALID_PARAM, "%zu rows of %zu bytes overflow", height, pitch);
    return ((height - 1) * pitch) + width;
  }
};

struct MemoryCopy {
  Rows rows;
  Region to;
  Region from;

  MemoryCopy(void* dst, const void* src, const Rows& given, aclrtMemcpyKind kind, bool check_kind)
      : rows(given),
        to(AnyRegion(dst, rows.Extent(rows.to_pitch), "dst")),
        from(AnyRegion(src, rows.Extent(rows.from_pitch), "src")) {
    if (static_cast<unsigned>(kind) > ACL_MEMCPY_DEFAULT)
      Fail(ACL_ERROR_INVALID_PARAM, "there is no kind %d", kind);
    constexpr const char* kKinds[] = {"HOST_TO_HOST", "HOST_TO_DEVICE", "DEVICE_TO_HOST", "DEVICE_TO_DEVICE"};
    const int real = (from.on_device() ? 2 : 0) + (to.on_device() ? 1 : 0);
    if (check_kind && !to.bytes.empty() && kind != ACL_MEMCPY_DEFAULT && kind != real)
      Fail(ACL_ERROR_INVALID_PARAM, "the kind is ACL_MEMCPY_%s, but the addresses are %s", kKinds[kind],
           kKinds[real]);
  }

  void operator()() const {
    to.CheckNotFreed();
    from.CheckNotFreed();
    for (size_t row = 0; !to.bytes.empty() && row < rows.height; ++row)
      std::memmove(&to.bytes[row * rows.to_pitch], &from.bytes[row * rows.from_pitch], rows.width);
  }
};

void CopyNow(void* dst, const void* src, const Rows& rows, aclrtMemcpyKind kind) {
  CurrentContext();
  const TraceSpan span("call", "aclrtMemcpy");
  MemoryCopy(dst, src, rows, kind, CurrentSettings()->check)();
}

void QueueCopy(void* dst, const void* src, const Rows& rows, aclrtMemcpyKind kind, aclrtStream handle) {
  const auto stream = DeviceStream::InCurrentContext(handle);
  const MemoryCopy copy(dst, src, rows, kind, true);
  if (copy.to.bytes.empty()) return;
  const bool pageable = !copy.to.block || !copy.from.block;
  if (pageable) stream->CheckNotHeldByCaller();
  stream->Enqueue("aclrtMemcpyAsync", copy);
  if (pageable) stream->WaitUntilIdle({});
}

struct MemoryFill {
  Region to;
  int32_t value;

  MemoryFill(void* pointer, size_t max_count, int32_t byte, size_t count) : value(byte) {
    if (count > max_count)
      Fail(ACL_ERROR_INVALID_PARAM, "count is %zu, but maxCount is only %zu", count, max_count);
    to = AnyRegion(pointer, count, "devPtr");
    if (count > 0 && !to.block)
      Fail(ACL_ERROR_INVALID_PARAM, "%p is not from aclrtMalloc or aclrtMallocHost", pointer);
  }

  void operator()() const {
    to.CheckNotFreed();
    if (!to.bytes.empty()) std::memset(to.bytes.data(), value, to.bytes.size());
  }
};

}  // namespace
}  // namespace omlite::acl

using namespace omlite;
using namespace omlite::acl;

extern "C" {

aclError aclrtMemcpy(void* dst, size_t dest_max, const void* src, size_t count, aclrtMemcpyKind kind) {
  return Guard(__func__, [&] { CopyNow(dst, src, Rows::One(count, dest_max), kind); });
}

aclError aclrtMemcpyAsync(void* dst, size_t dest_max, const void* src, size_t count, aclrtMemcpyKind kind,
                          aclrtStream stream) {
  return Guard(__func__, [&] { QueueCopy(dst, src, Rows::One(count, dest_max), kind, stream); });
}

aclError aclrtMemcpy2d(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width,
                       size_t height, aclrtMemcpyKind kind) {
  return Guard(__func__, [&] { CopyNow(dst, src, {width, height, dst_pitch, src_pitch}, kind); });
}

aclError aclrtMemcpy2dAsync(void* dst, size_t dst_pitch, const void* src, size_t src_pitch, size_t width,
                            size_t height, aclrtMemcpyKind kind, aclrtStream stream) {
  return Guard(__func__, [&] { QueueCopy(dst, src, {width, height, dst_pitch, src_pitch}, kind, stream); });
}

aclError aclrtMemset(void* pointer, size_t max_count, int32_t value, size_t count) {
  return Guard(__func__, [&] {
    CurrentContext();
    MemoryFill(pointer, max_count, value, count)();
  });
}

aclError aclrtMemsetAsync(void* pointer, size_t max_count, int32_t value, size_t count, aclrtStream stream) {
  return Guard(__func__, [&] {
    DeviceStream::InCurrentContext(stream)->Enqueue("aclrtMemsetAsync",
                                                    MemoryFill(pointer, max_count, value, count));
  });
}

}  // extern "C"

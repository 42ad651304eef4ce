#pragma once

// The application's descriptions of its data. Each serves one thread at a time.

#include "omlite/ascend/acl/memory.h"
#include "omlite/ascend/acl/operator_call.h"

namespace omlite::acl {

struct DataBuffer {
  static constexpr const char* kName = "data buffer";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  void* data = nullptr;
  size_t size = 0;
};

struct TensorDesc {
  static constexpr const char* kName = "tensor description";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  TensorSpec spec;
  std::string name;
  void* address = nullptr;
  bool stored_otherwise = false;          ///< Than `spec` says, which no operator supports.
  std::vector<aclTensorDesc*> following;  ///< If it is the first of an array, the others, which it owns.
};

/// Null if there are none.
aclTensorDesc* MakeTensorDescArray(const std::vector<TensorDesc>& tensors);

/// The type and shape of a dataset's buffer, from the application or from a run on any thread.
struct ResultSpec {
  std::mutex mutex;
  std::optional<TensorSpec> spec;
};

struct Dataset {
  static constexpr const char* kName = "dataset";
  static constexpr int kBadHandle = ACL_ERROR_INVALID_PARAM;

  struct Entry {
    aclDataBuffer* buffer = nullptr;
    std::shared_ptr<ResultSpec> result = std::make_shared<ResultSpec>();
    aclTensorDesc* desc = nullptr;  ///< Made when it is first asked for.
  };

  /// Fails if there is no such entry.
  Entry& At(size_t index);
  std::vector<const aclDataBuffer*> Buffers() const;
  /// The first byte of a buffer that only carries a choice, such as a gear. `name` is for a failure.
  Region Carrier(size_t index, const char* name);

  std::vector<Entry> entries;
};

}  // namespace omlite::acl

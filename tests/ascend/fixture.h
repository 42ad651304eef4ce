#pragma once

// An initialized AscendCL, and short ways to make its objects.

#include <acl/acl.h>
#include <doctest/doctest.h>

#include <cstdlib>
#include <initializer_list>
#include <string>
#include <vector>

#include "omlite/tests/support/scratch.h"

namespace omlite::test {

using Floats = std::vector<float>;
using Dims = std::vector<int64_t>;

constexpr int kBad = ACL_ERROR_INVALID_PARAM;
constexpr int kBadHandle = ACL_ERROR_RT_PARAM_INVALID;

/// Ends the test with the reason unless `code` is 0.
void Do(int code);
/// Checks that the last call left a reason that holds `words`.
void CheckReason(std::string_view words);
/// Checks a call's code and its reason.
void Refused(int code, int wanted, std::string_view words);

/// Device 0 is set while it lives. `settings` are names and values for the environment.
class Acl : public Scratch {
 public:
  explicit Acl(std::initializer_list<std::pair<const char*, std::string>> settings = {});
  ~Acl();

  /// The objects that these make last as long as the fixture.
  void* Upload(const void* bytes, size_t size);
  float* Upload(const Floats& values) {
    return static_cast<float*>(Upload(values.data(), values.size() * 4));
  }
  aclDataBuffer* Buffer(void* data, size_t size);
  aclDataBuffer* Buffer(const Floats& values) { return Buffer(Upload(values), values.size() * 4); }
  aclmdlDataset* Dataset(const std::vector<aclDataBuffer*>& buffers);

  /// Converts a graph in ONNX's text form to net.om, and returns that file's path.
  std::string Convert(const std::string& graph, std::vector<std::string> flags = {}) const;

 private:
  std::vector<const char*> settings_;
  std::vector<void*> blocks_;
  std::vector<aclDataBuffer*> buffers_;
  std::vector<aclmdlDataset*> datasets_;
};

/// A loaded model with its description.
struct Loaded {
  explicit Loaded(const std::string& path) {
    Do(aclmdlLoadFromFile(path.c_str(), &id));
    Do(aclmdlGetDesc(desc, id));
  }
  Loaded(const Loaded&) = delete;
  ~Loaded() { aclmdlDestroyDesc(desc); }

  Dims DimsBy(aclError (*get)(const aclmdlDesc*, size_t, aclmdlIODims*)) const {
    aclmdlIODims dims;
    Do(get(desc, 0, &dims));
    CHECK(get(desc, 9, &dims) == ACL_ERROR_INVALID_PARAM);
    CHECK(get(desc, 0, nullptr) == ACL_ERROR_INVALID_PARAM);
    return {dims.dims, dims.dims + dims.dimCount};
  }

  uint32_t id = 0;
  aclmdlDesc* desc = aclmdlCreateDesc();
};

/// Writes net.onnx.
void WriteOnnx(const Scratch& folder, const std::string& graph);
aclrtStream NewStream();
Floats Download(const void* device, size_t count);
Floats Download(const aclDataBuffer* buffer);

/// What the process writes there during `call`.
std::string StandardErrorOf(void (*call)());

/// Shell text for Scratch::Run that starts the program as two processes, on shared memory and loopback.
std::string UnderMpirun();

}  // namespace omlite::test

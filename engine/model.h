#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "omlite/base/export.h"
#include "omlite/base/result.h"
#include "omlite/models/tensor_info.h"

namespace omlite {

namespace om {
struct Contents;
}
namespace engine {
struct ModelData;
}

/// Both are the source model's own bytes: escape them before showing them. They belong to the model.
struct MetadataEntry {
  std::string_view key;
  std::string_view value;
};

/// A verified offline model. Immutable, so any number of threads and sessions may share it. Moving it
/// disturbs neither its sessions nor what it has handed out; a model that was moved from may only be assigned
/// or destroyed.
///
/// Loading checks the file's checksums, structure and legality, whatever its bytes are, and fails with kIo,
/// kDamagedFile, kIllegalProgram, kUnsupported, kNewerFormat, kLimitExceeded or kOutOfMemory.
class OMLITE_API Model {
 public:
  /// Reads the whole file, so nothing that happens to the file afterwards affects the model.
  static Result<Model> Open(std::string_view path);
  /// Uses the weights where they are, so `bytes` must outlive the model. They must start at a multiple of 8,
  /// and run fastest at a multiple of 64.
  static Result<Model> FromMemory(std::span<const std::byte> bytes);
  /// A temporary container would not outlive the model: keep it, or use FromCopy.
  template <template <typename...> typename Container, typename... Arguments>
  static Result<Model> FromMemory(Container<Arguments...>&& bytes) = delete;
  /// Keeps a copy of `bytes`, which may lie anywhere.
  static Result<Model> FromCopy(std::span<const std::byte> bytes);

  Model(Model&& other) noexcept;
  Model& operator=(Model&& other) noexcept;
  ~Model();

  /// The sets of input shapes that it was converted for; at least 1. Gears differ only in shapes.
  size_t gear_count() const;
  /// Empty if there is no such gear. An open axis is at its greatest.
  std::span<const TensorInfo> inputs(size_t gear = 0) const;
  std::span<const TensorInfo> outputs(size_t gear = 0) const;
  /// The tensors that a session keeps from one run to the next.
  std::span<const TensorInfo> states() const;
  /// The open dimensions that the inputs' shapes set, each once. Empty if all shapes are fixed or are gears.
  std::span<const DimensionInfo> dimensions() const;

  /// A session computes in exactly `arena_bytes() + threads * worker_bytes()` bytes, in any gear. The arena
  /// holds the state and all inputs and outputs too.
  size_t arena_bytes() const;
  size_t worker_bytes() const;
  size_t weight_bytes() const;
  /// The name of the profile that it was converted for: "host", "a2a3"...
  std::string_view profile() const;

  /// The ONNX model's `metadata_props`, such as labels or a sample rate.
  std::span<const MetadataEntry> metadata() const;
  std::optional<std::string_view> FindMetadata(std::string_view key) const;

  /// Its tasks and programs, for omlite's own tools. The type is not a stable interface.
  const om::Contents& contents() const;

 private:
  explicit Model(std::unique_ptr<engine::ModelData> data);

  std::unique_ptr<engine::ModelData> data_;
};

}  // namespace omlite

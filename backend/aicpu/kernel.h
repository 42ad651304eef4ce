#pragma once

// AI CPU kernels: plain C++ on dense tensors. They run what tiles do not suit, fold constants, and are
// the reference that tile programs are tested against.

#include <cstddef>
#include <cstdint>
#include <span>

#include "omlite/base/data_type.h"
#include "omlite/base/sizes.h"
#include "omlite/base/status.h"

namespace omlite::aicpu {

/// Stored in offline models: a number is never changed or reused.
enum class KernelId : uint16_t {
  kCopy = 1,
  kElementwise = 2,
  kMatMul = 3,
  kConv = 4,
  kPool = 5,
  kReduce = 6,
  kSoftmax = 7,
  kLayerNorm = 8,
  kConcat = 9,
  kGather = 10,
  kAccumulate = 11,
  kTopK = 12,
  kMaxPoolIndices = 13,
  kGatherElements = 14,
  kScatterElements = 15,
  kSample = 16,
  kRoiPool = 17,
  kDeterminant = 18,
  kTruePositions = 40,
  kUniqueRows = 41,
  kSuppressBoxes = 42,
  kCheckSize = 43,
  kIota = 44,
  kNumbers = 45,
  kRandom = 46,
  kResizeTaps = 47,
  kWalkTrees = 60,
  kCouplePairs = 61,
};

/// A dense, row-major tensor whose type and shape passed CheckedBytes.
struct TensorView {
  DataType dtype = DataType::kUndefined;
  std::span<const int64_t> shape;
  std::byte* data = nullptr;  ///< Aligned for the type. Null in `check`; never written for an input.

  int64_t count() const { return Product(shape); }
};

class Threads;

/// In files that we write, only a scatter has an output on its input. A kernel that needs scratch memory
/// takes it as a further output.
struct Call {
  std::span<const TensorView> inputs;
  std::span<const TensorView> outputs;
  std::span<const int64_t> ints;
  std::span<const double> floats;
  uint64_t entropy = 0;        ///< See random.h.
  Threads* threads = nullptr;  ///< Null if there is only the caller's. See threads.h.
};

struct Kernel {
  KernelId id;
  const char* name;
  /// Runs at load, or before each run of a task with open sizes, on a call that may come from a hostile file.
  /// After it passes, `run` stays inside the tensors whatever they hold, even if they overlap.
  Status (*check)(const Call& call);
  /// Allocates nothing. Fails only on the data, such as an index out of range.
  Status (*run)(const Call& call);
};

/// Null if there is no such kernel. One that a trimmed runtime leaves out has only its id and name.
const Kernel* FindKernel(KernelId id);

}  // namespace omlite::aicpu

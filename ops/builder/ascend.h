#pragma once

// The kernel builder in the words of Ascend C, for those who place each copy themselves. docs/kernels.md has
// an example. Each call appends instructions to the builder's program; nothing is computed yet.

#include <cstdint>

#include "omlite/ops/builder/kernel_builder.h"

namespace omlite::ops::ascend {

using ops::GlobalTensor;
/// A matrix in a local buffer. GlobalTensor::Matrix and Tile::Part give the matching parts of global memory.
using LocalTensor = Tile;

/// What a queue is for, which settles its buffer and its two pipes.
enum class TPosition : uint8_t {
  kVecIn,   ///< UB, from global memory to the Vector unit.
  kVecOut,  ///< UB, from the Vector unit to global memory.
  kA1,      ///< L1, for the Cube's left matrix.
  kB1,      ///< L1, for its right matrix, in panels.
  kA2,      ///< L0A.
  kB2,      ///< L0B.
  kCo1,     ///< L0C, from the Cube to wherever the profile's path leads.
};

/// Hands tiles from one pipe to the next, and writes all the flags for that. Each step calls the four members
/// in this order, in the same loop or branch; another order makes the build fail. Borrows the builder.
class TQue {
 public:
  /// `buffers` is 1, or 2 to let the producer fill one while the consumer reads the other.
  TQue(KernelBuilder& k, TPosition position, int64_t buffers = 2);

  LocalTensor AllocTensor(DataType dtype, const Scalar& rows, const Scalar& cols);
  void EnQue(const LocalTensor& tensor);
  LocalTensor DeQue();
  void FreeTensor(const LocalTensor& tensor);

 private:
  void Advance(int step, const char* name);

  KernelBuilder& k_;
  TPosition position_;
  Queue& queue_;
  LocalTensor queued_;
  int next_step_ = 0;
};

/// tload, tstore, textract or tmov, as the two locations call for.
void DataCopy(KernelBuilder& k, const Tile& dst, const Tile& src);

/// c = a x b, plus what c holds if `accumulates` is not 0. They come from queues at kCo1, kA2 and kB2.
void Mmad(KernelBuilder& k, const LocalTensor& c, const LocalTensor& a, const LocalTensor& b,
          const Scalar& accumulates = 0);

}  // namespace omlite::ops::ascend

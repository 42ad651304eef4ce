#pragma once

#include <cstdint>
#include <unordered_set>

#include "omlite/base/tensor.h"

namespace omlite::importer {

/// What one import has used of the limits on a whole model. A charge that passes one throws Refusal.
class Budget {
 public:
  /// `stored_bytes` is the size of the model's files.
  explicit Budget(int64_t stored_bytes);

  int64_t nodes() const { return nodes_; }
  void ChargeNodes(int64_t count);
  /// Refuses now if so many more nodes will pass the limit.
  void ExpectNodes(int64_t count);
  void ChargeOperator();
  /// For memory that is about to be filled with constants, names or lists of values.
  void ChargeBytes(int64_t bytes);
  /// Elements that several tensors share count once.
  void ChargeConstant(const Tensor& tensor);
  /// For a tensor whose bytes have been charged.
  void NoteConstant(const Tensor& tensor) { counted_.insert(tensor.bytes().data()); }
  void CheckNesting(int depth);

  /// Whether a limit was passed, so that no more nodes should be tried.
  bool exhausted() const { return exhausted_; }

 private:
  int64_t allowed_bytes_;
  int64_t nodes_ = 0;
  int64_t operators_ = 0;
  int64_t bytes_ = 0;
  std::unordered_set<const std::byte*> counted_;
  bool exhausted_ = false;
};

/// Refuses a depth of subgraphs and function calls that passes the limit.
void CheckNesting(int depth);
/// Refuses a constant that is too large to compute.
void CheckComputable(const TensorType& type);

}  // namespace omlite::importer

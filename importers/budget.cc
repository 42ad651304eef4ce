#include "omlite/importers/budget.h"

#include "omlite/base/limits.h"
#include "omlite/importers/refusal.h"

namespace omlite::importer {

Budget::Budget(int64_t stored_bytes) : allowed_bytes_(kMaxAddedBytes + (kMaxImportGrowth * stored_bytes)) {}

void Budget::ChargeNodes(int64_t count) {
  ExpectNodes(count);
  nodes_ += count;
}

void Budget::ExpectNodes(int64_t count) {
  if (nodes_ + count <= kMaxSourceNodes) return;
  exhausted_ = true;
  Refuse(Code::kLimitExceeded, "functions and loops expand past the limit of {} nodes", kMaxSourceNodes);
}

void Budget::ChargeOperator() {
  if (++operators_ <= kMaxGraphNodes) return;
  exhausted_ = true;
  Refuse(Code::kLimitExceeded, "the model expands past the limit of {} operators", kMaxGraphNodes);
}

void Budget::ChargeBytes(int64_t bytes) {
  bytes_ += bytes;
  if (bytes_ <= allowed_bytes_) return;
  exhausted_ = true;
  Refuse(Code::kLimitExceeded,
         "the model's constants and names expand past the limit of {} bytes plus {} times its size",
         kMaxAddedBytes, kMaxImportGrowth);
}

void Budget::ChargeConstant(const Tensor& tensor) {
  constexpr int64_t kWorthRemembering = 256;
  const int64_t bytes = tensor.type().bytes();
  if (bytes < kWorthRemembering || counted_.insert(tensor.bytes().data()).second) ChargeBytes(bytes);
}

void Budget::CheckNesting(int depth) {
  exhausted_ = exhausted_ || depth > kMaxSourceNesting;
  importer::CheckNesting(depth);
}

void CheckNesting(int depth) {
  if (depth <= kMaxSourceNesting) return;
  Refuse(Code::kLimitExceeded, "subgraphs and function calls nest deeper than the limit of {}",
         kMaxSourceNesting);
}

void CheckComputable(const TensorType& type) {
  if (CheckedBytes(type.dtype, type.shape).value_or(INT64_MAX) <= kMaxComputedBytes) return;
  Refuse(Code::kLimitExceeded, "it needs the constant {}, which passes the limit of {} computed bytes",
         ToString(type), kMaxComputedBytes);
}

}  // namespace omlite::importer

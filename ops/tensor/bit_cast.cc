#include "omlite/ops/tensor/bit_cast.h"

#include "omlite/ops/infer.h"
#include "omlite/ops/tensor/copy.h"

namespace omlite::ops {

Result<ValueTypes> BitCast::Infer(const ValueTypes& inputs) const {
  OMLITE_TRY(RequireInputs(inputs, 1));
  const DataType from = inputs[0].dtype;
  const bool whole_bytes = BitsOf(to) >= 8 && (BitsOf(from) >= 8 || from == DataType::kBool);
  if (SizeOf(from) != SizeOf(to) || !whole_bytes || to == DataType::kBool) {
    return Invalid("the bits of {} cannot be read as {}", Name(from), Name(to));
  }
  return OneOutput({to, inputs[0].shape});
}

CpuCall BitCast::OnCpu(const ValueTypes& inputs) const { return Copy{}.OnCpu(inputs); }

}  // namespace omlite::ops

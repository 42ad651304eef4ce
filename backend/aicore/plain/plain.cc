#include "omlite/backend/aicore/plain/parts.h"
#include "omlite/backend/isa/table.h"

namespace omlite::aicore::plain {

Status Execute(isa::Opcode opcode, const simd::Operands& operands, const simd::Target& target) {
  const isa::Family family = InfoOf(opcode).family;
  if (opcode == isa::Opcode::kTMatMul) {
    MultiplyNarrow(operands, target);
  } else if (opcode == isa::Opcode::kTStoreCvt) {
    StoreConverted(operands, target);
  } else if (family == isa::Family::kElementwise) {
    Elementwise(opcode, operands);
  } else if (family == isa::Family::kReduce) {
    Reduce(opcode, operands);
  } else {
    return Irregular(opcode, operands);
  }
  return Ok();
}

}  // namespace omlite::aicore::plain

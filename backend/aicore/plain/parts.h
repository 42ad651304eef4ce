#pragma once

// The parts of Execute, each in the file of its name.

#include "omlite/backend/aicore/plain/plain.h"

namespace omlite::aicore::plain {

void Elementwise(isa::Opcode opcode, const simd::Operands& operands);
void Reduce(isa::Opcode opcode, const simd::Operands& operands);
Status Irregular(isa::Opcode opcode, const simd::Operands& operands);

// In cube.cc.
void MultiplyNarrow(const simd::Operands& operands, const simd::Target& target);
void StoreConverted(const simd::Operands& operands, const simd::Target& target);

}  // namespace omlite::aicore::plain

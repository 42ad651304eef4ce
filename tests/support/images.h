#pragma once

// Offline models put together by hand, so that the reader and the runtime are tested apart from the compiler.

#include <string>
#include <vector>

#include "omlite/backend/aicpu/function.h"
#include "omlite/engine/runtime.h"
#include "omlite/models/writer.h"

namespace omlite::test {

/// Each gives a new tensor a place in the plan's arena.
om::CpuTensor AddInput(om::Plan& plan, std::string name, TensorType type);
om::CpuTensor AddOutput(om::Plan& plan, std::string name, TensorType type);
om::CpuTensor AddTemporary(om::Plan& plan, TensorType type);
om::CpuTensor AddWeights(om::Image& image, const Tensor& tensor);

/// An AI Core task with a block for each row: dst = a OP b, through a local buffer. All are f32 matrices.
om::Task CoreRows(om::Image& image, isa::Opcode opcode, const om::CpuTensor& dst, const om::CpuTensor& a,
                  const om::CpuTensor& b);
/// An AI Core task with a block for each index: row r of dst is row indices[r] of table.
om::Task CoreGather(om::Image& image, const om::CpuTensor& dst, const om::CpuTensor& table,
                    const om::CpuTensor& indices);
om::Task CpuMap(aicpu::Function function, const om::CpuTensor& dst, const std::vector<om::CpuTensor>& inputs);
om::Task CpuCopy(const om::CpuTensor& dst, const om::CpuTensor& source);

/// y = x + x on the AI Core, for f32[rows, 4], with a gear for each number of rows.
om::Image DoublingImage(const Ints& rows = {2});

/// Has every kind of task and region. Inputs: x f32[2,4], square bool[], limit i64[1]. Outputs:
/// - y: x * x if `square`, or else x + x;
/// - sums: 10 plus the sum of y over all runs, which is the state "sum";
/// - counted: i64[8] at most, sized by data: `limit` elements, of which a loop makes each equal to `limit`.
om::Image EverythingImage();

std::vector<std::byte> BytesOf(const om::Image& image);
Result<Model> Load(const om::Image& image);

/// An output's elements.
template <typename T>
std::vector<T> Copied(const Session& session, TensorId output) {
  const auto elements = session.Output<T>(output);
  return elements ? std::vector<T>(elements->begin(), elements->end()) : std::vector<T>();
}

}  // namespace omlite::test
